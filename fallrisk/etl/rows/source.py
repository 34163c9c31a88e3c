"""One of a site's tables, and the origin that its rows come from."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from fallrisk.errors import InputError, listing
from fallrisk.etl import sources
from fallrisk.etl.rows.scope import Scope
from fallrisk.etl.site import AnyTable, EventTable, Site, StayTable
from fallrisk.etl.sources import Request, read_files, standards
from fallrisk.progress import announce
from fallrisk.tables import DateOrder, ReadOptions, find_column, location


@dataclass(frozen=True)
class Source:
    site: Site
    table: AnyTable
    kind: str
    name: str
    scope: Scope
    # The rows that the scope needs, with roles in the place of columns.
    needed: Request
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
        facts = self.table.facts if isinstance(self.table, StayTable) else ()
        columns = [*self._own_roles.values(), *self.table.keep, *facts]
        request = replace(
            self.needed.translated(self._own_roles),
            columns=columns + [item for item in self._items if item != sources.ALL_OTHERS],
            every_column=sources.ALL_OTHERS in self._items,
        )
        announce(f"Reading {self.name}")
        count = 0
        for part in self._fetched(request):
            if all(find_column(part, column) is None for column in columns):
                # The first row may then be a patient's, so it is not shown.
                raise InputError(
                    f"{location(part)}: none of the columns {listing(columns)} is there. "
                    f"Check that it has a header row, and the names in {self.site.path.name}."
                )
            yield from sources.lengthened(part, self._items, columns) if self._items else [part]
            announce(f"Reading {self.name}: {(count := count + len(part)):,} rows")

    @property
    def _own_roles(self) -> dict[str, str]:
        return self.table.columns.model_dump(exclude_none=True)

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
            options = ReadOptions(encoding, table.sheet, skips_broken_rows=self.scope.skip_bad_rows)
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
            yield from read(connected, table.table or table.query or "", request, label)
