"""Reading a table whole or in parts, with the same result either way."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import pandas as pd

from fallrisk.compiled import in_threads
from fallrisk.errors import InputError, listing
from fallrisk.etl.notices import TableNote
from fallrisk.etl.rows.account import Account
from fallrisk.etl.rows.cells import Rows
from fallrisk.etl.rows.source import Source
from fallrisk.etl.sources import STANDING
from fallrisk.tables import (
    DateFormat,
    FormatEvidence,
    Provenance,
    location,
    normalize_text,
    provenance,
    settle_formats,
    shows_an_example,
    with_provenance,
)

Result = TypeVar("Result")


class _PartSummary(NamedTuple):
    """What is remembered of a part once its cells are gone."""

    account: Account
    rows: int
    wanted: int
    keep_cells: dict[str, set[str]]
    evidence: dict[str, FormatEvidence]

    def misread(self, formats: Mapping[str, DateFormat]) -> bool:
        return any(column.misread(formats[role]) for role, column in self.evidence.items())


def read_whole(source: Source, account: Account) -> Rows:
    """All the rows. As in `read_in_parts`, they are read again if a guess was wrong."""

    def read(formats: Mapping[str, DateFormat]) -> Rows:
        return Rows(source, _joined(list(source.parts())), Account(), formats)

    rows = read({})
    summary = _summary(rows)
    formats = _check_whole_table(source, [summary], of_the_whole := Account())
    if summary.misread(formats):
        rows = read(formats)
    if not shows_an_example(summary.evidence):
        rows.evidence.clear()  # or other tables would take their order from it
    account.absorb(rows.account)
    account.absorb(of_the_whole)
    rows.account = account
    return rows


def read_in_parts(source: Source, account: Account, work: Callable[[Rows], Result]) -> list[Result]:
    """What `work` makes of each part. It runs in threads, and may be given the parts twice.

    Each part guesses how its times are written. If the whole table shows a guess to be wrong, all
    is read again.
    """

    def read(formats: Mapping[str, DateFormat], frame: pd.DataFrame) -> tuple[Result, _PartSummary]:
        rows = Rows(source, frame, Account(), formats)
        return work(rows), _summary(rows)

    parts = list(in_threads(partial(read, {}), source.parts(), ahead=1))
    formats = _check_whole_table(source, [summary for _, summary in parts], account)
    if any(summary.misread(formats) for _, summary in parts):
        parts.clear()
        parts = list(in_threads(partial(read, formats), source.parts(), ahead=1))
    for _, summary in parts:
        account.absorb(summary.account)
    return [result for result, _ in parts]


def _summary(rows: Rows) -> _PartSummary:
    return _PartSummary(rows.account, len(rows), rows.wanted, rows.keep_cells, rows.evidence)


def _check_whole_table(
    source: Source, parts: Sequence[_PartSummary], account: Account
) -> dict[str, DateFormat]:
    """Check `keep` against the whole table, and settle how each column of times is written."""
    if source.is_filtered:
        account.note(TableNote.FILTERED())
    keep = {} if source.is_filtered and source.scope.is_short else source.table.keep
    is_emptied = any(part.rows for part in parts) and not any(part.wanted for part in parts)
    if source.kind == "fall reports" and source.table.view:
        # An export's records of a fall may all deny it, so only a code that matches nothing stops.
        is_emptied &= not all(any(p.keep_cells[n] for p in parts) for n in keep if n != STANDING)
    # A day's extract may rightly have no such row. A feed that should have is found to be silent.
    if keep and is_emptied and not source.scope.skip_bad_rows:
        raise InputError(
            f"{source.site.path}: `keep` leaves no row of {source.name}. Compare its values "
            f"for {listing(map(repr, keep))} with the cells there."
        )
    for name, values in keep.items():
        if unmatched := [v for v in values if not any(v in p.keep_cells[name] for p in parts)]:
            account.note(TableNote.KEEP_UNMATCHED(source.name, column=name, values=unmatched))
    columns = {
        role: FormatEvidence.joined([part.evidence[role] for part in parts])
        for role in parts[0].evidence
    }
    for role, (clocks, *_) in columns.items():
        if role != "born" and clocks.has_doubtful_midnights:
            account.note(TableNote.MANY_MIDNIGHTS(source.name, clocks.midnights, role=role))
    return settle_formats(columns, source.order_of_stays, vouching=source.kind == "stays")


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several files may order and spell their columns differently, but must have the same."""
    if len(parts) == 1:
        return parts[0]
    spelling = {normalize_text(name): name for part in reversed(parts) for name in part.columns}
    alike = [part.rename(columns=lambda name: spelling[normalize_text(name)]) for part in parts]
    frame = pd.concat(alike, keys=[location(part) for part in parts], join="inner")
    sources = list(map(provenance, parts))
    joined = Provenance(
        listing(dict.fromkeys(sources), 3),
        decimal_commas=any(source.decimal_commas for source in sources),
        empty_rows=sum(source.empty_rows for source in sources),
    )
    return with_provenance(frame, joined)
