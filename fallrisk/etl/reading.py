"""Reading a table whole or in parts, with the same result either way."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import pandas as pd

from fallrisk.compiled import in_threads
from fallrisk.errors import InputError, listing
from fallrisk.etl.account import Account
from fallrisk.etl.rows import Rows
from fallrisk.etl.source import Source
from fallrisk.garbage import uncollected
from fallrisk.tables import fold, place
from fallrisk.tables.times import Habits, Signs, habits_of

Result = TypeVar("Result")


class _Trace(NamedTuple):
    """What is remembered of a part once its cells are gone."""

    account: Account
    rows: int
    wanted: int
    keep_cells: dict[str, set[str]]
    signs: dict[str, Signs]


@uncollected()
def read_whole(source: Source, account: Account) -> Rows:
    rows = Rows(source, _joined(list(source.parts())), account, {})
    _conclude(source, [_trace(rows, account)], account)
    return rows


@uncollected()
def read_in_parts(source: Source, account: Account, work: Callable[[Rows], Result]) -> list[Result]:
    """What `work` makes of each part. It runs in threads, and may be given the parts twice.

    Each part guesses how its times are written. If the whole table shows a guess to be wrong, all
    is read again.
    """

    def read(habits: Mapping[str, Habits], frame: pd.DataFrame) -> tuple[Result, _Trace]:
        rows = Rows(source, frame, own := Account(), habits)
        return work(rows), _trace(rows, own)

    parts = list(in_threads(partial(read, {}), source.parts(), ahead=1))
    habits = _conclude(source, [trace for _, trace in parts], account)
    if any(signs.misread(habits[role]) for _, t in parts for role, signs in t.signs.items()):
        parts.clear()
        parts = list(in_threads(partial(read, habits), source.parts(), ahead=1))
    for _, trace in parts:
        account.absorb(trace.account)
    return [result for result, _ in parts]


def _trace(rows: Rows, account: Account) -> _Trace:
    return _Trace(account, len(rows), rows.wanted, rows.keep_cells, rows.signs)


def _conclude(source: Source, parts: Sequence[_Trace], account: Account) -> dict[str, Habits]:
    """Check `keep` against the whole table, and settle how each column of times is written."""
    if source.is_filtered:
        account.remark("The database was asked only for rows that bear on these days.")
    keep = {} if source.is_filtered and source.scope.is_brief else source.table.keep
    is_emptied = any(part.rows for part in parts) and not any(part.wanted for part in parts)
    # A day's extract may rightly have no such row. A feed that should have is found to be silent.
    if keep and is_emptied and not source.scope.is_forgiving:
        raise InputError(
            f"{source.site.path}: `keep` leaves no row of {source.name}. Compare its values "
            f"for {listing(map(repr, keep))} with the cells there."
        )
    for name, values in keep.items():
        if unmatched := [v for v in values if not any(v in p.keep_cells[name] for p in parts)]:
            account.remark(f"{source.name}: no {name} is {listing(unmatched)}.")
    return {role: habits_of([part.signs[role] for part in parts]) for role in parts[0].signs}


def _joined(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several files may order and spell their columns differently, but must have the same."""
    if len(parts) == 1:
        return parts[0]
    spelling = {fold(name): name for part in reversed(parts) for name in part.columns}
    alike = [part.rename(columns=lambda name: spelling[fold(name)]) for part in parts]
    frame = pd.concat(alike, keys=[place(part) for part in parts], join="inner")
    frame.attrs = {"source": listing(dict.fromkeys(map(place, parts)), 3)}
    frame.attrs["empty_rows"] = sum(part.attrs.get("empty_rows", 0) for part in parts)
    frame.attrs["broken_rows"] = [r for part in parts for r in part.attrs.get("broken_rows", ())]
    return frame
