"""Design matrices: learned from one table, stored as JSON, and applied to any other.

`learn_cases(table, formula)` gives the rows to fit, with their `Design`. `design.cases(later)`
gives other rows with their outcomes, and `design.encode(new)` rows that need have none.
"""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError, listing
from fallrisk.notices import Notice
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.formulas.formula import Formula, parse_formula
from fallrisk.regression.formulas.variables import Coding, learn_coding, read_variable
from fallrisk.regression.likelihood.logistic import independent_columns
from fallrisk.regression.notices import FitNote, RowNote
from fallrisk.tables import location

INTERCEPT = "Intercept"
MOST_COLUMNS = 500
MOST_CELLS = 250_000_000


@dataclass(frozen=True)
class Rows:
    """The rows of a table that a design can code."""

    matrix: Floats  # of the used rows only; the first column is the intercept
    used: Bools  # for each row of the table
    reasons: dict[str, Bools]  # the other rows, each under the first reason that applies

    @property
    def notices(self) -> list[Notice]:
        return [left_out(rows, reason) for reason, rows in self.reasons.items()]

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.notices))


@dataclass(frozen=True)
class Cases(Rows):
    """Rows with their outcomes. `trials` is 1 unless the outcome is `cbind(events, others)`."""

    design: "Design"
    events: Floats
    trials: Floats


class Design(BaseModel):
    """A formula with its levels, centring and knots. `model_dump_json` stores it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    formula: Formula
    codings: dict[str, Coding]
    redundant: tuple[str, ...] = ()  # columns left out, because the others determine them

    @property
    def names(self) -> list[str]:
        """The matrix's columns."""
        return [name for _, name, _ in self._layout()]

    @property
    def terms(self) -> dict[str, list[int]]:
        """The positions of each term's columns, the intercept's included."""
        positions: dict[str, list[int]] = {}
        for position, (term, _, _) in enumerate(self._layout()):
            positions.setdefault(":".join(term) or INTERCEPT, []).append(position)
        return positions

    @property
    def notes(self) -> list[str]:
        single = [name for name, coding in self.codings.items() if len(coding.levels) == 1]
        idle = [*single, *self.redundant]
        return [str(FitNote.REDUNDANT(names=idle))] if idle else []

    def encode(self, table: pd.DataFrame) -> Rows:
        """Code new rows. One with a blank, or a level that was never seen, is not used."""
        columns = Columns(table)
        return self._encode(columns, _blanks(columns, self.formula.covariate_columns))

    def cases(self, table: pd.DataFrame) -> Cases:
        """As `encode`, for rows that must have their outcome too."""
        return self._cases(Columns(table))

    def _cases(self, columns: Columns) -> Cases:
        events, trials = read_outcome(self.formula, columns)
        faults = _blanks(columns, self.formula.columns) | {"they count nobody": trials == 0}
        rows = self._encode(columns, faults)
        used = rows.used
        return Cases(rows.matrix, used, rows.reasons, self, events[used], trials[used])

    def _encode(self, columns: Columns, faults: dict[str, Bools]) -> Rows:
        layout, used = self._layout(), np.ones(len(columns.table), dtype=bool)
        if len(layout) * len(used) > MOST_CELLS:
            raise InputError(
                f"{len(used):,} rows of {len(layout)} coefficients exceed {MOST_CELLS:,} cells. "
                "Use fewer rows or terms."
            )
        coded, reasons = {}, {}
        for name, coding in self.codings.items():
            coded[name] = coding.encode(read_variable(name), columns)
            faults[f"{name} has a level that the model has not seen"] = np.isnan(coded[name][0])
        for reason, rows in faults.items():
            if (fresh := rows & used).any():
                reasons[reason] = fresh
                used &= ~fresh
        matrix, kept = np.ones((len(layout), used.sum())), slice(None) if used.all() else used
        for column, (term, _, picks) in zip(matrix, layout, strict=True):
            for name, pick in zip(term, picks, strict=True):
                column *= coded[name][pick][kept]
        return Rows(matrix.T, used, reasons)

    def _layout(self) -> list[tuple[tuple[str, ...], str, tuple[int, ...]]]:
        """For each column: its term, its name, and which column of each variable it multiplies."""
        present = {frozenset(term) for term in ((), *self.formula.terms)}
        layout: list[tuple[tuple[str, ...], str, tuple[int, ...]]] = [((), INTERCEPT, ())]
        for term in self.formula.terms:
            parts = []
            for name in term:
                # As in R, a reference level is left out only if a smaller term stands for it.
                all_levels = frozenset(term) - {name} not in present
                suffixes = self.codings[name].suffixes(read_variable(name), all_levels=all_levels)
                parts.append([(name + s, pick) for pick, s in enumerate(suffixes, -len(suffixes))])
            if len(layout) + math.prod(map(len, parts)) > MOST_COLUMNS:
                raise InputError(
                    f"The formula needs over {MOST_COLUMNS} coefficients. "
                    "Use fewer terms, or group their categories."
                )
            for choice in product(*parts):
                names, picks = zip(*choice, strict=True)
                layout.append((term, ":".join(names), picks))
        return [column for column in layout if column[1] not in self.redundant]


def learn_cases(table: pd.DataFrame, formula: Formula | str) -> Cases:
    """The rows to fit: those without a blank. Levels, centring and knots come from them."""
    formula = parse_formula(formula) if isinstance(formula, str) else formula
    columns = Columns(table)
    events, trials = read_outcome(formula, columns)
    complete = complete_rows(formula, columns, trials)
    if events[complete].sum() in (0, trials[complete].sum()):
        raise InputError(
            f"{location(table)}: {formula.outcome} is the same in all {complete.sum():,} complete "
            "rows. A model needs patients with the outcome and patients without it."
        )
    codings = {
        name: learn_coding(read_variable(name), columns, complete) for name in formula.variables
    }
    cases = Design(formula=formula, codings=codings)._cases(columns)
    if (independent := independent_columns(cases.matrix)).all():
        return cases
    redundant = tuple(np.array(cases.design.names)[~independent].tolist())
    design = Design(formula=formula, codings=codings, redundant=redundant)
    return replace(cases, design=design, matrix=cases.matrix[:, independent])


def read_outcome(formula: Formula, columns: Columns) -> tuple[Floats, Floats]:
    """Each row's events and trials. Its events are NaN where the outcome is blank."""
    parts = formula.outcome_parts
    if len(parts) == 1:
        return columns.yes_or_no(parts[0]), np.ones(len(columns.table))
    counts = np.array([columns.evaluate(part) for part in parts])
    faulty = np.logical_or(*((counts < 0) | (counts % 1 > 0)))
    columns.refuse(faulty, f"{formula.outcome} needs whole numbers from 0 up")
    return counts[0], counts.sum(axis=0)


def complete_rows(formula: Formula, columns: Columns, trials: Floats) -> Bools:
    blanks, table = _blanks(columns, formula.columns), columns.table
    complete: Bools = ~np.any(list(blanks.values()), axis=0) & (trials > 0)
    if not complete.any():
        faults = listing(f"{fault} in {rows.sum():,}" for fault, rows in blanks.items())
        raise InputError(f"{location(table)}: none of {len(table):,} rows is complete: {faults}.")
    return complete


def left_out(rows: Bools, reason: str) -> Notice:
    return RowNote.LEFT_OUT(count=rows.sum(), total=len(rows), reason=reason)


def _blanks(columns: Columns, names: list[str]) -> dict[str, Bools]:
    return {f"{name} is blank": columns.blank(name) for name in names}
