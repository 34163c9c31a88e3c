"""Which units and patients are compared. None is left out unless that is asked for."""

import ast
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.errors import InputError
from fallrisk.notices import Notice
from fallrisk.profiling.indicators.unit_table import TOTAL, find_totals, one_spelling
from fallrisk.profiling.notices import TableNote
from fallrisk.regression import Formula
from fallrisk.regression.formulas import (
    Cases,
    Columns,
    complete_rows,
    learn_cases,
    parse_expression,
    read_outcome,
)
from fallrisk.tables import find_column, location, normalize_text, number, provenance


@dataclass(frozen=True)
class Eligibility:
    """`transferred` and each of `exclude` is a yes-or-no column, or a test such as `age < 1`."""

    min_cases: int = 0
    max_missing: float = 1  # the share of a unit's cases that may lack their outcome
    transferred: str | None = None
    max_transferred: float = 1
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not (0 <= self.max_missing <= 1 and 0 <= self.max_transferred <= 1):
            raise InputError("Give a share between 0 and 1, such as 0.1 for 10%.")
        if self.max_transferred < 1 and not self.transferred:
            raise InputError("To limit transfers, name the column that marks those transferred.")


@dataclass(frozen=True)
class Selection:
    table: pd.DataFrame
    unit: Ints  # for each row, a position in `roster`, or -1
    eligible: Bools  # for each row
    roster: pd.DataFrame  # every `unit`, and the `reason` why it is left out, if it is
    notices: list[Notice]

    @property
    def assessable(self) -> pd.Series:
        return self.roster["unit"][self.roster["reason"].isna()]

    def cases(self, formula: Formula) -> Cases:
        if (count := len(self.assessable)) < 2:
            problem = f"{location(self.table)}: a comparison needs two units, and has {count}."
            raise InputError(" ".join([problem, *map(str, self.notices)]))
        return learn_cases(self.table[self.eligible], formula)

    def positions(self, cases: Cases) -> Ints:
        """For cases made from the eligible rows, each one's place among the assessable units."""
        return np.searchsorted(self.assessable.index, self.unit[self.eligible][cases.used])

    def without_units(self, failing: Bools, reason: str) -> Self:
        if not (fresh := failing & self.roster["reason"].isna().to_numpy()).any():
            return self
        rows = self.eligible & fresh[self.unit]
        units = list(self.roster["unit"][fresh])
        note = TableNote.UNITS_LEFT_OUT(
            count=len(units), total=len(fresh), rows=rows.sum(), reason=reason, units=units
        )
        return replace(
            self,
            eligible=self.eligible & ~rows,
            roster=self.roster.assign(reason=self.roster["reason"].mask(fresh, reason)),
            notices=[*self.notices, note],
        )

    def without_rows(self, failing: Bools, reason: str) -> Self:
        rows = self.eligible & failing
        note = TableNote.ROWS_LEFT_OUT(count=rows.sum(), total=len(rows), reason=reason)
        return replace(self, eligible=self.eligible & ~rows, notices=[*self.notices, note])


def apply_eligibility(
    table: pd.DataFrame, formula: Formula, unit: str, rules: Eligibility
) -> Selection:
    """Units are judged on all their rows, before any patient is left out."""
    columns = Columns(table)
    if columns.cells(unit).name in [columns.cells(name).name for name in formula.columns]:
        raise InputError(
            f"{unit!r} names the units, which the model adds. Take it out of the formula."
        )
    units, notes = _units(columns, unit)
    codes, names = units.codes.astype(np.int64), units.categories
    events, trials = read_outcome(formula, columns)
    complete = complete_rows(formula, columns, trials)
    roster = pd.DataFrame({"unit": names, "reason": None}, dtype="str")
    totals, remarks = find_totals(units, pd.DataFrame({"events": events, "cases": trials}))
    notes += remarks
    if empty := provenance(table).empty_rows:
        notes.append(TableNote.EMPTY_ROWS(count=empty))
    selection = Selection(table, codes, np.ones(len(table), dtype=bool), roster, notes)
    if (codes < 0).any():
        selection = selection.without_rows(codes < 0, f"{unit} is blank")

    def count(rows: Bools) -> Ints:
        return np.bincount(codes + 1, rows * np.nan_to_num(trials, nan=1), len(names) + 1)[1:]

    cases = count(selection.eligible)
    tests = {
        test: _holds(test, columns) for test in filter(None, (rules.transferred, *rules.exclude))
    }
    selection = selection.without_units(names.isin(totals), TOTAL)
    selection = selection.without_units(
        cases < rules.min_cases, f"fewer than {rules.min_cases} cases"
    )
    for rows, most, fault in (
        (tests.get(rules.transferred or ""), rules.max_transferred, "were transferred"),
        (np.isnan(events), rules.max_missing, "lack their outcome"),
    ):
        if rows is not None:
            failing = count(rows) / np.maximum(cases, 1) > most
            selection = selection.without_units(failing, f"over {100 * most:g}% of cases {fault}")
    for test, rows in tests.items():
        selection = selection.without_rows(rows, test)
    return selection.without_units(
        count(selection.eligible & complete) == 0, "no complete, eligible row"
    )


def _units(columns: Columns, unit: str) -> tuple[pd.Categorical, list[Notice]]:
    """Each row's unit, and notes. The units' order is the same in any table."""
    cells = columns.text(unit).remove_unused_categories()
    if not len(cells.categories):
        raise InputError(f"{location(columns.table)}: no row names its unit in {unit!r}.")
    units, notes = one_spelling(cells)

    def order(name: str) -> tuple[float, str]:
        text = normalize_text(name)
        return np.nan_to_num(number(text)), text

    return units.reorder_categories(sorted(units.categories, key=order)), notes


def _holds(test: str, columns: Columns) -> Bools:
    """A blank leaves the patient in."""
    is_column = find_column(columns.table, test) is not None
    expression = ast.Name(test) if is_column else parse_expression(test)
    return np.asarray(columns.yes_or_no(expression) == 1)
