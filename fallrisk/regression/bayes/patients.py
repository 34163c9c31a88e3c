"""A table of patients made ready: blanks filled, rows told apart by patient, and some held out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import NEVER
from fallrisk.errors import InputError
from fallrisk.notices import Notice
from fallrisk.regression.formulas.design import left_out
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.formulas.formula import Formula, parse_formula
from fallrisk.regression.notices import HoldoutNote, RowNote
from fallrisk.tables import Provenance, as_numbers, as_times, find_column, location, number


def patient_formula(formula: Formula | str) -> Formula:
    parsed = parse_formula(formula) if isinstance(formula, str) else formula
    if len(parsed.outcome_parts) > 1:
        raise InputError("A risk model needs a row for each case, and not cbind's counts.")
    return parsed


def patient_numbers(table: pd.DataFrame, column: str | None) -> Ints:
    """By `column`, or else by one named `patient`. A row with no id is a patient of its own."""
    alone = np.arange(len(table))
    if column is None and find_column(table, "patient") is None:
        return alone
    codes = Columns(table).text(column or "patient").codes
    return np.where(codes < 0, -1 - alone, codes)


def filled(table: pd.DataFrame, fill: Mapping[str, str]) -> pd.DataFrame:
    """The blanks of some columns replaced, as by a normal value or a category of their own."""
    columns, table = Columns(table), table.copy(deep=False)
    for name, value in fill.items():
        cells = columns.cells(name)
        if pd.api.types.is_numeric_dtype(cells.dtype) and np.isfinite(number(value)):
            table[cells.name] = cells.astype(float).fillna(number(value))
            continue
        text = columns.text(name)
        text = text.set_categories(list(dict.fromkeys([*text.categories, value]))).fillna(value)
        table[cells.name] = text if cells.dtype == "category" else text.astype("str")
    return table


def fill_notes(table: pd.DataFrame, fill: Mapping[str, str]) -> list[Notice]:
    counts = {name: Columns(table).blank(name).sum() for name in fill}
    return [RowNote.FILLED(name, n, value=fill[name]) for name, n in counts.items() if n]


@dataclass(frozen=True)
class Holdout:
    """The latest patients by the column `later`, or whole `groups` drawn at random.

    They make about `share` of the rows, unless `since` gives the first time to hold out. No
    patient is on both sides.
    """

    later: str | None = None
    since: str | None = None
    groups: str | None = None
    share: float = 0.2

    def __post_init__(self) -> None:
        if bool(self.later) == bool(self.groups) or (self.since and not self.later):
            raise InputError(
                "Hold out either later patients (--later, with --since if you like) "
                "or whole groups (--groups)."
            )
        if not 0 < self.share < 1:
            raise InputError("The share to hold out lies between 0 and 1, such as 0.2.")

    def split(
        self, table: pd.DataFrame, patient: Ints, seed: int
    ) -> tuple[Bools, Bools, list[Notice]]:
        """The rows to develop on, those to validate on, and what was done."""
        cells = Columns(table).cells(name := str(self.later or self.groups))
        own, since = self._times(cells) if self.later else (_drawn(table, name, seed), np.nan)
        # A patient's rows all go where the first of them does.
        order = pd.Series(own).groupby(patient).transform("min").to_numpy()
        known = ~np.isnan(order)
        if known.any() and not self.since:
            since = np.quantile(order[known], 1 - self.share, method="higher")
        earlier, held = order < since, order >= since
        if not (earlier.any() and (count := held.sum())):
            raise InputError(
                f"{location(table)}: {name} leaves {earlier.sum():,} rows to develop on and "
                f"{held.sum():,} to validate on. Choose another column, time or share."
            )
        if self.groups:
            drawn, groups = (len(np.unique(order[rows])) for rows in (held, known))
            notes = [HoldoutNote.GROUPS(name, count, total=len(table), drawn=drawn, groups=groups)]
        else:
            notes = [HoldoutNote.LATEST(name, count, total=len(table))]
        if moved := (earlier & (own >= since)).sum():
            notes.append(HoldoutNote.MOVED(count=moved))
        if not known.all():
            notes.append(left_out(~known, f"{name} is blank"))
        return earlier, held, notes

    def _times(self, cells: pd.Series) -> tuple[Floats, float]:
        """A column of numbers or of times, and `since` on the same scale."""
        since = pd.Series([self.since], name="--since", dtype="str")
        since.index.name = Provenance("The time to hold out from")
        if np.isfinite([number(str(cell)) for cell in cells.dropna()[:100]]).any():
            return as_numbers(cells), as_numbers(since)[0]
        zone = str(getattr(cells.dtype, "tz", "UTC"))
        times, [first] = (as_times(column, zone).start for column in (cells, since))
        return np.where(times < NEVER, times, np.nan), first


def _drawn(table: pd.DataFrame, name: str, seed: int) -> Floats:
    """Each row's group's place in a random order, which the order of the rows does not affect."""
    groups = Columns(table).text(name)
    places = np.random.default_rng(seed).permutation(len(groups.categories))
    alphabetical = np.argsort(np.argsort(groups.categories))
    return np.asarray(np.append(places[alphabetical], np.nan)[groups.codes])
