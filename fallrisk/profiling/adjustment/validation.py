"""How well one period's comparison of units foretells a later period's."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError
from fallrisk.metrics import Resamples, poisson_interval, ranking_measures, scoring_rules
from fallrisk.profiling.adjustment.eligibility import Eligibility, Selection, apply_eligibility
from fallrisk.profiling.adjustment.models import FLAGS, Adjustment, fit_models, unit_sums
from fallrisk.profiling.notices import ComparisonNote
from fallrisk.progress import within
from fallrisk.regression.formulas import Cases, parse_formula
from fallrisk.tables import normalize_text

# Case mix alone shows whether knowing a unit's past helps at all.
STANDARD, MULTILEVEL, CASE_MIX = "standard", "multilevel", "case mix only"
ALL_UNITS, WITH_EVENTS = "all", "with events in both periods"
_FLAG_COLUMNS = {STANDARD: "oe_flag", MULTILEVEL: "shrunken_oe_flag"}


@dataclass(frozen=True)
class Validation:
    measures: pd.DataFrame  # for each set of units and model; tests are against the multilevel
    forecasts: pd.DataFrame  # each unit's later events, and each model's forecast of them
    flags: pd.DataFrame  # units by their earlier and later flag
    stability: pd.DataFrame
    notes: list[str]


def validate_adjustment(
    earlier: pd.DataFrame,
    later: pd.DataFrame,
    formula: str,
    *,
    unit: str,
    eligibility: Eligibility | None = None,
) -> Validation:
    """Fit the earlier patients of the units that are eligible in both, and predict the later."""
    parsed = parse_formula(formula)
    first, second = (
        apply_eligibility(table, parsed, unit, eligibility or Eligibility())
        for table in (earlier, later)
    )
    first, second = _shared(first, second), _shared(second, first)
    with within("Earlier period"):
        before = fit_models(first, first.cases(parsed))
    with within("Later period"):
        after = fit_models(second, second.cases(parsed))

    cases = before.design.cases(later[second.eligible])
    if not cases.used.any():
        raise InputError(" ".join(["No later patient can be predicted.", *cases.notes]))
    units, past = second.positions(cases), before.assessed.reset_index(drop=True)
    case_mix = expit(cases.matrix @ before.fit.standard.coefficients)
    risks = {
        STANDARD: case_mix * past["oe"].to_numpy()[units],
        MULTILEVEL: expit(cases.matrix @ before.fit.coefficients + before.fit.effects[units]),
        CASE_MIX: case_mix,
    }
    parts = {"cases": cases.trials, "observed": cases.events}
    parts |= {model: cases.trials * risk for model, risk in risks.items()}
    forecasts = past[["unit"]].assign(
        **{name: unit_sums(units, part, len(past)) for name, part in parts.items()}
    )
    fewest_events = np.minimum(
        past["observed"].to_numpy(dtype=int), forecasts["observed"].to_numpy()
    )
    sets = {ALL_UNITS: forecasts["cases"].to_numpy() > 0, WITH_EVENTS: fewest_events > 0}
    measures = [
        {"units": name, "count": chosen.sum(), "model": model}
        | _unit_measures(forecasts[chosen], model)
        | _patient_measures(cases, risk, chosen[units])
        for name, chosen in sets.items()
        for model, risk in risks.items()
        if chosen.any()
    ]
    notes = [f"Validation, earlier period: {note}" for note in before.notes]
    notes += [
        f"Validation, later period: {note}" for note in dict.fromkeys(after.notes + cases.notes)
    ]
    odd = {ComparisonNote.OVER_ONE: risks[STANDARD] > 1, ComparisonNote.ZERO: risks[STANDARD] == 0}
    for kind, rows in odd.items():
        if count := cases.trials[rows].sum():
            notes.append(str(kind(count=round(count))))
    return Validation(pd.DataFrame(measures), forecasts, *_stability(before, after), notes)


def _shared(selection: Selection, other: Selection) -> Selection:
    names = selection.roster["unit"].map(normalize_text)
    alone = ~names.isin(other.assessable.map(normalize_text)).to_numpy()
    return selection.without_units(alone, "not assessable in the other period")


def _unit_measures(forecasts: pd.DataFrame, model: str) -> dict[str, float]:
    observed, cases = forecasts["observed"].to_numpy(), forecasts["cases"].to_numpy()
    both = forecasts[[model, MULTILEVEL]].to_numpy().T
    errors = np.abs(observed - both) / cases
    lower, upper = poisson_interval(observed)
    covered = (lower <= both) & (both <= upper)
    return {
        "mae": errors[0].mean(),
        "rmse": np.sqrt((errors[0] ** 2).mean()),
        "coverage": covered[0].mean(),
        "mae_p": _paired_p(errors),
        "rmse_p": _paired_p(errors**2),
        "coverage_p": _mcnemar_p(covered),
    }


def _mcnemar_p(pairs: Bools) -> float:
    if not len(discordant := pairs[0][pairs[0] != pairs[1]]):
        return np.nan
    return float(stats.binomtest(int(discordant.sum()), len(discordant)).pvalue)


def _paired_p(pairs: Floats) -> float:
    if np.ptp(pairs[0] - pairs[1]) < 1e-12:
        return np.nan
    return float(stats.ttest_rel(pairs[0], pairs[1]).pvalue)


def _patient_measures(cases: Cases, risk: Floats, chosen: Bools) -> dict[str, float]:
    # Each row counts twice: weighted by its events, and by its patients without one.
    weights = np.concatenate([chosen * cases.events, chosen * (cases.trials - cases.events)])
    happened, risk = np.repeat([True, False], len(risk)), np.tile(risk, 2)
    patients = Resamples.of(np.zeros(len(risk))).weighted(weights)
    return {
        "brier": scoring_rules(happened, risk, patients)["brier"][0],
        "auroc": ranking_measures(happened, risk, patients)["auroc"][0],
    }


def _stability(before: Adjustment, after: Adjustment) -> tuple[pd.DataFrame, pd.DataFrame]:
    tables, stability = [], []
    for model, column in _FLAG_COLUMNS.items():
        first, second = (period.assessed[column].to_numpy() for period in (before, after))
        tables += [
            {"model": model, "earlier": flag}
            | {f"later_{then}": ((first == flag) & (second == then)).sum() for then in FLAGS[:3]}
            for flag in FLAGS[:3]
        ]
        earlier, later = (first != "none").sum(), (second != "none").sum()
        both = ((first == second) & (first != "none")).sum()
        stability.append(
            {"model": model, "earlier": earlier, "later": later, "both": both}
            | {"sensitivity": both / (later or np.nan), "recurrence": both / (earlier or np.nan)}
        )
    return pd.DataFrame(tables), pd.DataFrame(stability)
