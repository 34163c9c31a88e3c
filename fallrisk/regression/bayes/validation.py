"""Forecasts against the outcomes of patients that they were not fitted to."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import betaincinv, chdtrc

from fallrisk import metrics
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.errors import InputError, listing
from fallrisk.progress import announce
from fallrisk.regression.bayes.analysis import Analysis, merged, stacked
from fallrisk.regression.bayes.model import RiskModel
from fallrisk.regression.bayes.patients import patient_formula, patient_numbers
from fallrisk.regression.formulas.design import left_out, read_outcome
from fallrisk.regression.formulas.expressions import Columns
from fallrisk.regression.notices import HoldoutNote
from fallrisk.tables import as_numbers, location, normalize_text

_RESAMPLES, _GROUPS, _ROC_POINTS = 500, 10, 200
_PAIR_COLUMNS = ["first", "second", "auc_difference", "lower", "upper", "p"]


def validate(
    table: pd.DataFrame,
    models: Mapping[str, RiskModel] | None = None,
    scores: Sequence[str] = (),
    *,
    outcome: str | None = None,
    patient: str | None = None,
) -> Analysis:
    """Validate models, and the columns `scores` that hold other predictions, on the same rows."""
    models = models or {}
    outcomes = [outcome] if outcome else [m.design.formula.outcome for m in models.values()]
    if not (models or scores) or not outcomes:
        raise InputError("Give a model to validate, or a score and its outcome.")
    events = read_outcome(patient_formula(f"{one_outcome(outcomes)} ~ 1"), Columns(table))[0]
    risks, notes = forecasts(table, models, scores)
    return assess(table, events, risks, list(risks), patient_numbers(table, patient), notes)


def one_outcome(outcomes: Sequence[str]) -> str:
    if len(set(map(normalize_text, outcomes))) > 1:
        several = listing(dict.fromkeys(outcomes))
        raise InputError(f"Compare models of one outcome, not of {several}.")
    return outcomes[0]


def forecasts(
    table: pd.DataFrame, models: Mapping[str, RiskModel], scores: Sequence[str]
) -> tuple[dict[str, Floats], list[str]]:
    """Each one's risks, with NaN for none, and notes on why."""
    risks, notes = {}, {}
    for name, model in models.items():
        announce(f"Predicting with {name}")
        predicted, notes[name] = model.forecast(table, intervals=False)
        risks[name] = predicted["risk"].to_numpy()
    for name in scores:
        if name in risks:
            raise InputError(f"Two forecasts are named {name!r}. Rename one.")
        risks[name] = read_score(table, name)
        if (blank := np.isnan(risks[name])).any():
            notes[name] = [left_out(blank, "it is blank")]
    return risks, [f"Validating {note}" for note in merged(notes)]


def read_score(table: pd.DataFrame, name: str) -> Floats:
    columns = Columns(table)
    risk = as_numbers(columns.cells(name))
    columns.refuse((risk < 0) | (risk > 1), f"{name} must be a probability, from 0 to 1")
    return risk


def assess(
    table: pd.DataFrame,
    events: Floats,
    risks: Mapping[str, Floats],
    paired: Collection[str],
    patient: Ints,
    notes: list[str],
) -> Analysis:
    """Every forecast on the same rows: those that have them all, and an outcome."""
    announce("Validating")
    used = ~np.isnan(np.sum([events, *risks.values()], axis=0))
    if not used.any():
        raise InputError(
            f"{location(table)}: none of the {len(used):,} rows to validate on has an outcome and "
            f"every forecast. {' '.join(notes)}"
        )
    found = []
    if not used.all():
        unknown = np.isnan(events).sum()
        found.append(HoldoutNote.INCOMPLETE(count=(~used).sum(), total=len(used), unknown=unknown))
    happened, resamples = events[used] == 1, metrics.Resamples.of(patient[used], _RESAMPLES)
    risks = {name: risk[used] for name, risk in risks.items()}
    areas = {n: metrics.DeLong.of(happened, risk, resamples.patient) for n, risk in risks.items()}
    if (rarer := min(happened.sum(), (~happened).sum())) < (needed := metrics.events_needed()):
        lacking = "the AUC is undefined" if rarer < 2 else "the measures are rough"
        found.append(HoldoutNote.FEW_EVENTS(count=rarer, consequence=lacking, needed=needed))
    measures = [
        {"model": name, **_measures(happened, risk, areas[name], resamples)}
        for name, risk in risks.items()
    ]
    gaps = {(a, b): areas[a] - areas[b] for a, b in combinations(paired, 2)}
    pairs = [(*names, gap.estimate, *gap.interval, gap.p) for names, gap in gaps.items()]
    tables = {
        "validation": pd.DataFrame(measures),
        "pairs": pd.DataFrame(pairs, columns=_PAIR_COLUMNS),
        "calibration": stacked({name: _calibration(happened, r) for name, r in risks.items()}),
        "roc": stacked({name: _roc(happened, risks[name]) for name in paired}),
    }
    notes = [*notes, *map(str, found)]
    return Analysis({name: table for name, table in tables.items() if len(table)}, notes)


def _measures(
    happened: Bools, risk: Floats, area: metrics.DeLong, resamples: metrics.Resamples
) -> dict[str, float]:
    risk = metrics.clip_risk(risk)
    observed, expected = int(happened.sum()), float(risk.sum())
    lower, upper = (float(limit) / expected for limit in metrics.poisson_interval(observed))
    if len(resamples.times) < len(risk):  # a patient's events may come together
        _, low, high = metrics.interval(resamples.total(happened) / resamples.total(risk))
        lower, upper = np.fmin(lower, low), np.fmax(upper, high)
    statistic, p = metrics.hosmer_lemeshow(happened, risk, _GROUPS)
    groups = int(metrics.quantile_bins(risk, _GROUPS).max()) + 1
    slope = metrics.CalibrationFits(happened, risk, resamples).slope()
    intervals = {
        "auc": (area.estimate, *np.clip(area.interval, 0, 1)),
        "brier": metrics.interval(metrics.scoring_rules(happened, risk, resamples)["brier"]),
        "smr": (observed / expected, lower, upper),
        "slope": metrics.interval(slope if groups > 1 else slope * np.nan),
    }
    measures = {"rows": len(risk), "observed": observed, "expected": expected}
    for name, values in intervals.items():
        measures |= zip((name, f"{name}_lower", f"{name}_upper"), values, strict=True)
    return measures | {
        "brier_of_constant": float(happened.var()),
        "hosmer_lemeshow": statistic,
        "groups": groups,
        "p": p,
        "p_less_2_df": float(chdtrc(groups - 2, statistic)) if groups > 2 else np.nan,
    }


def _calibration(happened: Bools, risk: Floats) -> pd.DataFrame:
    group = metrics.quantile_bins(risk, _GROUPS)
    rows, events, expected = (np.bincount(group, weights) for weights in (None, happened, risk))
    # Clopper and Pearson's limits.
    lower = np.where(events > 0, betaincinv(events, rows - events + 1, 0.025), 0)
    upper = np.where(events < rows, betaincinv(events + 1, rows - events, 0.975), 1)
    rates = {"forecast": expected / rows, "observed": events / rows, "lower": lower, "upper": upper}
    return pd.DataFrame({"rows": rows, "events": events.astype(int), **rates})


def _roc(happened: Bools, risk: Floats) -> pd.DataFrame:
    group = metrics.quantile_bins(-risk, _ROC_POINTS)
    events, others = (np.append(0, np.bincount(group, w).cumsum()) for w in (happened, ~happened))
    caught, alarmed = metrics.ratio(events, events[-1]), metrics.ratio(others, others[-1])
    return pd.DataFrame({"false_positive_rate": alarmed, "sensitivity": caught})
