"""One of a site's tables, and the origin that its rows come from."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from fallrisk.confidential import PublicError
from fallrisk.errors import InputError, listing
from fallrisk.etl import sources
from fallrisk.etl.rows.account import Account
from fallrisk.etl.rows.scope import Scope
from fallrisk.etl.rows.skipped import ANYBODY, ID_ROLES, Attribution, SkipNote, Skipped
from fallrisk.etl.site import AnyTable, EventTable, Site, StayTable
from fallrisk.etl.sources import Request, read_files, standards
from fallrisk.progress import announce
from fallrisk.tables import (
    DateOrder,
    Fault,
    Provenance,
    ReadOptions,
    find_column,
    location,
    skip_rest_or_refuse,
    skipping_faults,
    with_provenance,
)


@dataclass(frozen=True)
class Source:
    site: Site
    table: AnyTable
    kind: str
    name: str
    scope: Scope
    # The rows that the scope needs, with roles in the place of columns.
    needed: Request
    # Filled before the last part is given, so that some part is sure to account for it.
    _skipped: deque[Skipped] = field(default_factory=deque, init=False, compare=False)
    # The order of the dates in `stays`, which a column with little evidence of its own must share.
    order_of_stays: DateOrder | None = None

    @cached_property
    def roles(self) -> dict[str, str]:
        return self._own_roles | (sources.WIDE_ROLES if self._items else {})

    @property
    def date_order(self) -> DateOrder | None:
        return self.table.dates or self.site.settings.dates

    @property
    def is_filtered(self) -> bool:
        """Whether rows that are not needed may never arrive."""
        asks = self.needed.among or self.needed.since or self.needed.until
        return bool(asks) and self.site.settings.is_in_database(self.table)

    def parts(self) -> Iterator[pd.DataFrame]:
        """The rows, a part at a time. A wide table's come as a row for each entry."""
        return self._past_faults() if self.scope.skip_bad_rows else self._parts()

    def take_skipped(self) -> list[Skipped]:
        """What the reading skipped, once it has ended. Each is given only once."""
        taken = []
        with suppress(IndexError):  # parts are worked on in threads, and `popleft` is atomic
            while True:
                taken.append(self._skipped.popleft())
        return taken

    def distrust_or_refuse(self, account: Account, message: str) -> None:
        """For a source that is faulty throughout. Where bad rows are skipped, it marks everyone.

        There is no list without the stays, so those are always refused.
        """
        if self._lists_stays or not self.scope.skip_bad_rows:
            raise InputError(message) from None
        account.note(SkipNote.THROUGHOUT(self.name))  # the message may quote a cell
        account.note_unreadable(self.name, ANYBODY, ())

    def _past_faults(self) -> Iterator[pd.DataFrame]:
        faults = self._attribution()
        parts = self._parts()
        last, rows = None, 0
        while True:
            with skipping_faults(faults.add):
                part = self._next_or_none(parts)
            if part is None:
                break
            faults.learn_ids(part)
            if last is not None:
                yield last
            last = part
            rows += len(part)
        # A day may rightly have no fall or transfer, and a database no row for these stays.
        needs_rows = isinstance(self.table, EventTable) and not self.is_filtered
        if needs_rows and last is not None and not rows and not faults.has_any:
            faults.add(Fault(f"{location(last)}: it has no rows. Check the export.", rows=0))
        self._skipped.extend(faults.skipped())
        yield self._no_rows() if last is None else last

    def _attribution(self) -> Attribution:
        columns = {role: self._own_roles[role] for role in ID_ROLES if role in self._own_roles}
        if self.table.view:
            raw, listing_columns = sources.ID_COLUMNS, sources.LISTING_COLUMNS
        else:
            raw = {role: (column,) for role, column in columns.items()}
            listing_columns = (*raw.get("stay", ()), *self.table.keep)
        return Attribution(
            columns, raw, self.needed.among, listing_columns if self._lists_stays else ()
        )

    def _next_or_none(self, parts: Iterator[pd.DataFrame]) -> pd.DataFrame | None:
        """Any source but the list of patients may fail, and is then read no further."""
        try:
            return next(parts, None)
        except InputError as error:
            if self._lists_stays:
                raise
            skip_rest_or_refuse(error)
            return None

    def _no_rows(self) -> pd.DataFrame:
        names = dict.fromkeys([*self.roles.values(), *self.table.keep])
        return with_provenance(
            pd.DataFrame(columns=list(names), dtype="str"), Provenance(self.name)
        )

    def _parts(self) -> Iterator[pd.DataFrame]:
        facts = self.table.facts if isinstance(self.table, StayTable) else ()
        columns = [*self._own_roles.values(), *self.table.keep, *facts]
        items = [item for item in self._items if item != sources.ALL_OTHERS]
        request = replace(
            self.needed.translated(self._own_roles),
            columns=columns + items,
            every_column=sources.ALL_OTHERS in self._items,
        )
        announce(f"Reading {self.name}")
        count = 0
        for part in self._fetched(request):
            if all(find_column(part, column) is None for column in columns):
                # The first row may then be a patient's, so it is not shown.
                raise PublicError(
                    f"{location(part)}: none of the columns {listing(columns)} is there. "
                    f"Check that it has a header row, and the names in {self.site.path.name}."
                )
            absent = [c for c in (*columns, *items) if find_column(part, c) is None]
            if absent and self.scope.skip_bad_rows and not self._lists_stays:
                # Raised here, it costs only this source. Later, it would stop the run.
                raise PublicError(f"{location(part)}: there is no column {listing(absent)}.")
            yield from sources.lengthened(part, self._items, columns) if self._items else [part]
            announce(f"Reading {self.name}: {(count := count + len(part)):,} rows")

    @property
    def _own_roles(self) -> dict[str, str]:
        return self.table.columns.model_dump(exclude_none=True)

    @property
    def _lists_stays(self) -> bool:
        return isinstance(self.table, StayTable)

    @property
    def _items(self) -> tuple[str, ...]:
        return self.table.wide if isinstance(self.table, EventTable) else ()

    def _fetched(self, request: Request) -> Iterator[pd.DataFrame]:
        table, settings, folder = self.table, self.site.settings, self.site.path.parent
        encoding, secret = table.encoding or settings.encoding, table.database or settings.database
        address = secret.get_secret_value() if secret else None
        what = f"table {table.table}" if table.table else f"the query for {self.name}"
        label = f"{self.site.path}, " + (f"view {table.view}" if table.view else what)
        if table.file:
            options = ReadOptions(encoding, table.sheet, keeps_damaged_rows=self._lists_stays)
            yield from read_files(table.file, request, options)
            return
        if table.view and settings.export:
            origin = standards.Origin(
                settings.export, address, folder, encoding, label, self.date_order
            )
            yield from standards.views(settings.export.standard)[table.view].read(origin, request)
            return

        if table.query and table.files:
            yield from sources.read_query_over_files(table.files, table.query, encoding, label)
            return
        if not address:
            raise InputError(
                f"{label}: no `database` is set. Name a SQLite file or a server's URL."
            )
        read = sources.read_database_table if table.table else sources.read_database_query
        with sources.read_only_connection(address, folder, label) as connected:
            name = table.table or table.query or ""
            yield from read(connected, name, request, label, keeps_damaged_rows=self._lists_stays)
