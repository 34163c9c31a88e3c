"""The standard and the random-intercept model, and what each says of every unit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from fallrisk.arrays import Floats, Ints
from fallrisk.metrics import poisson_interval
from fallrisk.profiling.adjustment.eligibility import Eligibility, Selection, apply_eligibility
from fallrisk.profiling.adjustment.fixed_effects import fixed_effects
from fallrisk.profiling.cards.funnels import POSITIONS, Funnel
from fallrisk.profiling.cards.report_cards import BETTER, NOT_ASSESSABLE, UNCLEAR, WORSE
from fallrisk.profiling.indicators.families import GAMMA
from fallrisk.profiling.notices import ComparisonNote
from fallrisk.progress import announce
from fallrisk.regression.formulas import Cases, Design, parse_formula
from fallrisk.regression.likelihood import LogisticFit, RandomInterceptFit, fit_random_intercept
from fallrisk.tables import categorical

FLAGS = ("low", "none", "high", "not computable")
_Z = float(ndtri(0.975))
_FEW_UNITS = 10


@dataclass(frozen=True)
class Adjustment:
    """`units` has every unit. One that is left out has only its `reason`."""

    units: pd.DataFrame
    design: Design
    fit: RandomInterceptFit
    unit_level_terms: list[str]  # those that are the same for all of a unit's patients
    notes: list[str]
    higher_is_better: bool = False

    def verdicts(self, flag: str) -> pd.Series:
        """A column of flags, in the words of the report cards."""
        high, low = (BETTER, WORSE) if self.higher_is_better else (WORSE, BETTER)
        words = {"high": high, "low": low, "none": UNCLEAR}
        return self.units[flag].astype("str").map(words).fillna(NOT_ASSESSABLE)

    @property
    def assessed(self) -> pd.DataFrame:
        return self.units[self.units["reason"].isna()]

    @property
    def coefficients(self) -> pd.DataFrame:
        """Of the random-intercept model."""
        return self._coefficients(self.fit)

    @property
    def standard_coefficients(self) -> pd.DataFrame:
        return self._coefficients(self.fit.standard)

    def _coefficients(self, fit: RandomInterceptFit | LogisticFit) -> pd.DataFrame:
        estimate, se = fit.coefficients, fit.se
        with np.errstate(over="ignore"):  # the ratio for a whole unit of a tiny scale
            ratio, lower, upper = np.exp([estimate, estimate - _Z * se, estimate + _Z * se])
        return pd.DataFrame(
            {
                "term": self.design.names,
                "estimate": estimate,
                "se": se,
                "odds_ratio": ratio,
                "odds_ratio_lower": lower,
                "odds_ratio_upper": upper,
                "p": 2 * ndtr(-np.abs(estimate / se)),
                "separated": self.fit.standard.separated,
            }
        )


def adjust(
    table: pd.DataFrame,
    formula: str,
    *,
    unit: str,
    eligibility: Eligibility | None = None,
    higher_is_better: bool = False,
) -> Adjustment:
    """Compare the units of a table of patients, allowing for the formula's covariates."""
    parsed = parse_formula(formula)
    selection = apply_eligibility(table, parsed, unit, eligibility or Eligibility())
    cases = selection.cases(parsed)
    adjustment = fit_models(selection, cases)
    announce("Comparing each unit with the others")
    effect, se = fixed_effects(cases, selection.positions(cases), adjustment.fit.standard)
    flags = _flags(effect - _Z * se, effect + _Z * se, 0)
    columns = {"fixed_effect": effect, "fixed_effect_se": se, "fixed_effect_flag": flags}
    units = adjustment.units.join(pd.DataFrame(columns, index=selection.assessable.index))
    notes = adjustment.notes.copy()
    if len(lacking := selection.assessable[np.isnan(effect)]):
        notes.append(str(ComparisonNote.NO_FIXED_EFFECT(count=len(lacking), units=list(lacking))))
    adjustment = replace(adjustment, units=units, notes=notes, higher_is_better=higher_is_better)
    units.insert(1, "verdict", adjustment.verdicts("shrunken_oe_flag"))
    units["reason"] = units.pop("reason")
    return adjustment


def fit_models(selection: Selection, cases: Cases) -> Adjustment:
    """All but the fixed effects, which need a refit for each unit."""
    announce("Fitting the models")
    units, assessable = selection.positions(cases), selection.assessable
    fit = fit_random_intercept(cases.matrix, cases.events, cases.trials, units)
    columns = _standard(cases, units, fit.standard) | _shrunken(cases, units, fit)
    results = pd.DataFrame(columns, index=assessable.index)
    roster = selection.roster.join(results.astype({"cases": "Int64", "observed": "Int64"}))
    notes = [*map(str, selection.notices), *cases.notes, *cases.design.notes]
    notes += fit.standard.notes(cases.design.names)
    if len(assessable) < _FEW_UNITS:
        notes.append(str(ComparisonNote.FEW_UNITS(count=len(assessable))))
    return Adjustment(roster, cases.design, fit, _unit_level_terms(cases, units), notes)


def unit_sums(units: Ints, values: Floats, count: int = 0) -> Floats:
    return np.asarray(np.bincount(units, values, count), dtype=float)


def _standard(cases: Cases, units: Ints, fit: LogisticFit) -> dict[str, Any]:
    risk = expit(cases.matrix @ fit.coefficients)
    parts = cases.trials, cases.events, cases.trials * risk, cases.trials * risk * (1 - risk)
    size, observed, expected, variance = (unit_sums(units, part) for part in parts)
    lower, upper = poisson_interval(observed)
    reach, funnel = _Z * np.sqrt(variance), Funnel(GAMMA, 1)
    wide = funnel.widened(observed, expected)
    return {
        "cases": size,
        "observed": observed,
        "expected": expected,
        "variance": variance,
        "observed_rate": observed / size,
        "expected_rate": expected / size,
        "oe": observed / expected,
        **_judged("oe", lower / expected, upper / expected),
        "funnel": categorical(funnel.positions(observed, expected), POSITIONS),
        "funnel_overdispersed": categorical(wide.positions(observed, expected), POSITIONS),
        "z": (observed - expected) / np.sqrt(variance),
        **_judged("normal", (observed - reach).clip(0) / expected, (observed + reach) / expected),
    }


def _shrunken(cases: Cases, units: Ints, fit: RandomInterceptFit) -> dict[str, Any]:
    observed = unit_sums(units, cases.events)
    fixed, reach = cases.matrix @ fit.coefficients, _Z * fit.effect_sd
    typical, predicted, lower, upper = (
        unit_sums(units, cases.trials * expit(fixed + effects[units]))
        for effects in (0 * reach, fit.effects, fit.effects - reach, fit.effects + reach)
    )
    return {
        "effect": fit.effects,
        "effect_sd": fit.effect_sd,
        "reliability": fit.reliability,
        "expected_typical": typical,
        "predicted": predicted,
        "shrunken_events": fit.reliability * observed + (1 - fit.reliability) * typical,
        "shrunken_oe": predicted / typical,
        **_judged("shrunken_oe", lower / typical, upper / typical),
    }


def _judged(name: str, lower: Floats, upper: Floats) -> dict[str, Any]:
    flags = _flags(lower, upper, 1)
    return {f"{name}_lower": lower, f"{name}_upper": upper, f"{name}_flag": flags}


def _flags(lower: Floats, upper: Floats, null: float) -> pd.Categorical:
    codes = np.select([upper < null, lower > null, np.isnan(lower)], [0, 2, 3], 1)
    return categorical(codes, FLAGS)


def _unit_level_terms(cases: Cases, units: Ints) -> list[str]:
    example = np.unique(units, return_index=True)[1][units]
    constant = np.array([(column == column[example]).all() for column in cases.matrix.T])
    return [term for term, at in cases.design.terms.items() if constant[at].all()][1:]
