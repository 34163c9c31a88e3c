"""A table as the models see it: its blanks filled as asked, and its rows told apart by patient."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.errors import InputError
from fallrisk.notices import Notice
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.formulas.formula import Formula, parse_formula
from fallrisk.regression.notices import RowNote
from fallrisk.tables import find_column, number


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
