"""Univariable screening: each term alone against the outcome."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.errors import InputError, suggestion
from fallrisk.notices import Notice
from fallrisk.progress import announce
from fallrisk.regression.bayes.criteria import dic, p_of_columns
from fallrisk.regression.bayes.fitting import Settings, covariate_fill, fit_cases
from fallrisk.regression.bayes.patients import fill_notes, filled, patient_formula
from fallrisk.regression.bayes.priors import OneSided, one_sided
from fallrisk.regression.formulas.design import Cases, learn_cases, read_outcome
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.formulas.formula import Formula
from fallrisk.regression.mcmc.sampler import naming
from fallrisk.tables import normalize_text

MOST_P, LEVEL = 0.25, 0.75
# Where fewer events were expected, seeing none has a chance of over 5%.
_LEAST_EXPECTED = 3
_COLUMNS = [
    *("term", "coefficient", "rows", "events", "mean", "sd", "lower_75", "upper_75"),
    *("odds_ratio", "p", "dic", "kept", "verdict"),
]


class Verdict(StrEnum):
    PASSED = "passed"
    FORCED = "forced"
    CONSTANT = "nothing to compare"
    HIGH_P = f"p is {MOST_P} or more"
    INCLUDES_ZERO = "the interval includes zero"
    SMALL_CATEGORY = "rests on a small category with one outcome"


class Screening(NamedTuple):
    table: pd.DataFrame
    kept: Formula
    notices: list[Notice]


def screen(
    table: pd.DataFrame,
    formula: Formula | str,
    forced: Collection[str] = (),
    settings: Settings | None = None,
) -> pd.DataFrame:
    """A row for each coefficient of each term, fitted to the rows that have that term.

    A term is kept if it is forced, or if its likelihood ratio has p < 0.25 and one of its 75%
    intervals excludes zero. `attrs` has `notes`, and the `formula` of the kept terms.
    """
    found = screen_terms(table, patient_formula(formula), forced, settings or Settings())
    found.table.attrs = {"formula": str(found.kept), "notes": list(map(str, found.notices))}
    return found.table


def screen_terms(
    table: pd.DataFrame, formula: Formula, forced: Collection[str], settings: Settings
) -> Screening:
    if not formula.terms or any(len(term) > 1 for term in formula.terms):
        raise InputError("Screening takes single variables, like 'died ~ age + sex'.")
    for name in forced:
        if normalize_text(name) not in map(normalize_text, formula.variables):
            raise InputError(f"{name!r} is not screened. {suggestion(name, formula.variables)}")
    fill = covariate_fill(formula, settings)
    notes, table = fill_notes(table, fill), filled(table, fill)
    columns, parts, kept = Columns(table), [], []
    outcome = read_outcome(formula, columns)[0]
    notes += learn_cases(table, Formula(formula.outcome, ())).notices
    for term in formula.variables:
        announce(f"Screening {term}")
        alone = Formula(formula.outcome, ((term,),))
        blank = np.any([columns.blank(name) for name in alone.covariate_columns], axis=0)
        known = ~blank & ~np.isnan(outcome)
        with naming(term):
            found, verdict, one_outcome = _judged(table[known], alone, settings)
        if verdict != Verdict.CONSTANT and normalize_text(term) in map(normalize_text, forced):
            verdict = Verdict.FORCED
        if keep := verdict in (Verdict.PASSED, Verdict.FORCED):
            kept.append((term,))
        counts = {"rows": known.sum(), "events": int(outcome[known].sum())}
        parts.append(found.assign(term=term, kept=keep, verdict=verdict.value, **counts))
        notes += [category.notice for category in one_outcome]
    result = pd.concat(parts, ignore_index=True).reindex(columns=_COLUMNS)
    return Screening(result, Formula(formula.outcome, tuple(kept)), notes)


def _judged(
    table: pd.DataFrame, formula: Formula, settings: Settings
) -> tuple[pd.DataFrame, Verdict, list[OneSided]]:
    if (cases := _varying(table, formula)) is None:
        return pd.DataFrame({"coefficient": formula.variables}), Verdict.CONSTANT, []
    found, verdict = _by_the_rule(cases, settings)
    empty = one_sided(cases)
    # A small category with no events passes the rule on the strength of the prior alone.
    thin = [category.members for category in empty if category.expected < _LEAST_EXPECTED]
    if verdict == Verdict.PASSED and thin:
        rest = _varying(table[~np.any(thin, axis=0)], formula)
        if rest is None or _by_the_rule(rest, settings)[1] != Verdict.PASSED:
            verdict = Verdict.SMALL_CATEGORY
    return found, verdict, empty


def _varying(table: pd.DataFrame, formula: Formula) -> Cases | None:
    """The cases of complete rows, if they differ both in the term and in the outcome."""
    if len(np.unique(read_outcome(formula, Columns(table))[0])) < 2:
        return None
    cases = learn_cases(table, formula)
    return cases if cases.matrix.shape[1] > 1 else None


def _by_the_rule(cases: Cases, settings: Settings) -> tuple[pd.DataFrame, Verdict]:
    model = fit_cases(cases, settings)
    found = model.coefficients(LEVEL)[1:].rename(columns={"lower": "lower_75", "upper": "upper_75"})
    p = p_of_columns(cases.matrix, cases.events, list(found.index))
    found = found.assign(p=p, dic=dic(cases, model.draws)["dic"])
    if p >= MOST_P:
        return found, Verdict.HIGH_P
    return found, Verdict.PASSED if found["excludes_zero"].any() else Verdict.INCLUDES_ZERO
