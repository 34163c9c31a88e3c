"""Calibration, discrimination and the alert rate, over time. They describe, and raise no alarm."""

import pandas as pd

from fallrisk.metrics import (
    CalibrationFits,
    Resamples,
    interval,
    poisson_interval,
    ranking_measures,
)

_RESAMPLES, _FEWEST_FALLS = 400, 10
_ESTIMATES = ("observed_over_expected", "auroc", "slope")
COLUMNS = [
    *("period", "scores", "alert_rate", "judged", "falls", "expected", "caught"),
    *(name + end for name in _ESTIMATES for end in ("", "_lower", "_upper")),
]


def by_month(scores: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """A row for each month, and a last one for all."""
    month = outcomes["day"].dt.to_period("M")
    periods = [
        (str(name), shown, outcomes[month == name])
        for name, shown in scores.groupby(scores["day"].dt.to_period("M"))
    ]
    periods += [("all", scores, outcomes)] if periods else []
    rows = [
        {"period": name, "scores": len(shown), "alert_rate": shown["alert"].mean()}
        | _measures(judged)
        for name, shown, judged in periods
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _measures(outcomes: pd.DataFrame) -> dict[str, float]:
    falls, expected = outcomes["falls"].sum(), outcomes["expected"].sum()
    row, estimates = {"judged": len(outcomes), "falls": falls, "expected": expected}, {}
    if expected:
        lower, upper = map(float, poisson_interval(falls))
        estimates["observed_over_expected"] = falls / expected, lower / expected, upper / expected
    if falls >= _FEWEST_FALLS:
        outcomes = outcomes.sort_values("patient")  # which is much quicker to resample
        fell, risk = outcomes["fell"].to_numpy(), outcomes["risk"].to_numpy()
        resamples = Resamples.of(outcomes["patient"], _RESAMPLES)
        estimates["auroc"] = interval(ranking_measures(fell, risk, resamples)["auroc"])
        estimates["slope"] = interval(CalibrationFits(fell, risk, resamples).slope())
        row["caught"] = outcomes.loc[outcomes["alert"], "falls"].sum() / falls
    for name, values in estimates.items():
        row |= zip((name, f"{name}_lower", f"{name}_upper"), values, strict=True)
    return row
