"""A table of units' figures, checked and brought to one row a unit, period and indicator."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.errors import InputError, listing
from fallrisk.notices import Notice
from fallrisk.profiling.indicators.families import MEAN, PROPORTION, Measure
from fallrisk.profiling.notices import TableNote
from fallrisk.tables import (
    as_numbers,
    as_text,
    categorical,
    location,
    normalize_text,
    required_column,
)

LARGEST = 1e9
SMALLEST_VOLUME = 1e-9
KEYS = ("indicator", "group", "period")
_LABELS = ("unit", *KEYS)
_WHOLE = ("events", "cases", "respondents")
TOTAL = "a total, and no unit"
_TOTALS = ("total", "totals", "grand total")
_ROUNDING = 0.99


def read_unit_table(
    table: pd.DataFrame, measure: Measure, columns: Mapping[str, str | None]
) -> tuple[pd.DataFrame, list[Notice]]:
    """Each row's labels and numbers, and the `reason` why it cannot be assessed, if any.

    `columns` gives the table's name for each of ours that it has.
    """
    cells = {
        role: required_column(table, name) for role, name in columns.items() if name is not None
    }
    if len({cell.name for cell in cells.values()}) < len(cells):
        raise InputError(
            f"{location(table)}: one column is named for two purposes. Name each once."
        )
    rows = pd.DataFrame(
        {role: (as_text if role in _LABELS else as_numbers)(cell) for role, cell in cells.items()}
    )
    labels = [role for role in _LABELS if role in rows]
    units, notes = one_spelling(pd.Categorical(rows["unit"]))
    totals, remarks = find_totals(units, rows.filter(["events", measure.volume]))
    rows["unit"], notes = units, notes + remarks
    is_total = rows["unit"].isin(totals).to_numpy()
    for role, cell in cells.items():
        for wrong, fault in _faults(rows, role, measure):
            _refuse(cell, wrong & ~is_total, fault)
    if totals:
        reason = f"{TOTAL} ({listing(totals)})"
        notes.append(TableNote.ROWS_LEFT_OUT(count=is_total.sum(), total=len(rows), reason=reason))
    repeated = rows.duplicated(labels).to_numpy() & ~is_total
    rows = rows[~is_total]
    if repeated.any():
        if "events" not in rows or {"target", "confirmed"} & set(rows):
            _refuse(cells["unit"], repeated, "repeats an earlier unit. Keep one row for each")
        rows = _added(rows, labels, notes)
    if "period" in rows:
        periods = _in_order(list(rows["period"].unique()), notes)
        rows["period"] = rows["period"].cat.set_categories(periods, ordered=True)
    rows = rows.reset_index(drop=True)
    rows["reason"] = _reasons(rows, measure, notes)
    if rows["reason"].notna().all():
        raise InputError(
            f"{location(table)}: no row has figures to assess. Check the columns named."
        )
    return rows, notes


def peer_groups(rows: pd.DataFrame) -> Iterator[tuple[dict[str, str], Ints]]:
    """The labels and positions of each set of assessable rows that are compared together."""
    keys, usable = [key for key in KEYS if key in rows], np.flatnonzero(rows["reason"].isna())
    if not keys:
        yield {}, usable
        return
    for labels, members in rows[keys].iloc[usable].groupby(keys):
        yield dict(zip(keys, map(str, labels), strict=True)), members.index.to_numpy()


def _refuse(cells: pd.Series, wrong: Bools, fault: str) -> None:
    if wrong.any():
        raise InputError(
            f"{location(cells, cells.index[int(wrong.argmax())])}: the cell in {cells.name!r} "
            f"{fault}."
        )


def _faults(rows: pd.DataFrame, role: str, measure: Measure) -> list[tuple[Bools, str]]:
    if role in _LABELS:
        return [(rows[role].isna().to_numpy(), f"is empty. Give each row its {role}")]
    values = rows[role].to_numpy()
    faults = [(abs(values) > LARGEST, f"is over {LARGEST:,.0f}. Check it")]
    if role != "mean":
        faults.append((values < 0, "is negative. Leave it empty if it is not known"))
    if role in _WHOLE:
        faults.append((values > np.floor(values), "is not a whole number. Give a count"))
    if role == "confirmed":
        faults.append(((values > 0) & (values != 1), "is neither 0 nor 1"))
    if role == "events" and measure is PROPORTION:
        faults.append((values > rows["cases"].to_numpy(), "is more than the cases. Check both"))
    return faults


def _added(rows: pd.DataFrame, labels: list[str], notes: list[Notice]) -> pd.DataFrame:
    numbers = [role for role in rows if role not in labels]
    partial = rows[numbers].isna().any(axis=1)
    rows.loc[partial, numbers] = np.nan  # days whose events are unknown would lower the rate
    added = rows.groupby(labels, sort=False, observed=True).sum(min_count=1).reset_index()
    kind = TableNote.ADDED_IN_PART if partial.any() else TableNote.ADDED
    notes.append(kind(count=len(rows), sums=len(added), partial=partial.sum()))
    return added


def _in_order(periods: list[str], notes: list[Notice]) -> list[str]:
    """By their numbers, the year first, where that leaves no doubt. Else as the table has them."""
    numbers = {period: re.findall(r"\d+", period) for period in periods}
    alike = len({re.sub(r"\d+", "#", normalize_text(period)) for period in periods}) == 1
    if alike and all(len(found) < 2 or len(found[0]) == 4 for found in numbers.values()):
        return sorted(periods, key=lambda period: [*map(int, numbers[period])])
    if alike and all(len(found) == 2 and len(found[1]) == 4 for found in numbers.values()):
        return sorted(periods, key=lambda period: [*map(int, numbers[period][::-1])])
    if len(periods) > 1:
        notes.append(TableNote.PERIOD_ORDER(periods=periods))
    return periods


def _reasons(rows: pd.DataFrame, measure: Measure, notes: list[Notice]) -> pd.Categorical:
    needed = ["mean" if measure is MEAN else "events", measure.volume]
    faults = {
        "a figure is missing": rows[needed].isna().any(axis=1),
        f"it has 0 {measure.volume}": rows[measure.volume] < SMALLEST_VOLUME,
    }
    codes = np.select(list(faults.values()), range(len(faults)), -1)
    for code, reason in enumerate(faults):
        if len(units := rows["unit"][codes == code]):
            names = list(units.unique())
            notes.append(TableNote.NOT_ASSESSABLE(count=len(units), units=names, reason=reason))
    return categorical(codes, faults)


def one_spelling(names: pd.Categorical) -> tuple[pd.Categorical, list[Notice]]:
    """Letter case and spacing make no new unit. The first spelling stands for the others."""
    spellings = names.categories
    merged = pd.factorize(spellings.map(normalize_text))[0]
    is_first = ~pd.Index(merged).duplicated()
    if is_first.all():
        return names, []
    note = TableNote.SPELLINGS(units=list(spellings[is_first][np.unique(merged[~is_first])]))
    return categorical(np.append(merged, -1)[names.codes], spellings[is_first]), [note]


def find_totals(names: pd.Categorical, counts: pd.DataFrame) -> tuple[list[str], list[Notice]]:
    """The names that say `Total` and whose counts are large enough for it, and a note of others."""
    named = [name for name in names.categories if normalize_text(name) in _TOTALS]
    if not named or (others := counts[~names.isin(named)]).empty:
        return [], []
    least = _ROUNDING * others.sum()
    units = [name for name in named if (counts[names == name].sum(min_count=1) < least).any()]
    notes = [TableNote.NOT_A_TOTAL(unit=name) for name in units]
    return [name for name in named if name not in units], notes
