"""Curves as tables, in steps coarse enough that none shows a few patients."""

from collections.abc import Iterator

import numpy as np

from fallrisk import metrics
from fallrisk.arrays import Floats, Ints
from fallrisk.evaluation.measures import Measured, Outcomes, Row, estimated
from fallrisk.privacy import is_shareable

_STEPS = 200


def _safe_bins(values: Floats, bins: int, outcomes: Outcomes) -> Ints:
    """Bins of about equal size, joined from the top down until each holds enough fallers."""
    fine = metrics.quantile_bins(values, bins)
    if outcomes.min_patients == 1:
        return fine
    fallers, their_bins = outcomes.resamples.patient[outcomes.fell], fine[outcomes.fell]
    joined, closed, gathered = np.zeros(fine.max() + 1, dtype=int), 0, set[int]()
    for n in reversed(range(len(joined))):
        joined[n] = closed
        gathered.update(fallers[their_bins == n].tolist())
        if is_shareable(len(gathered), outcomes.min_patients):
            closed, gathered = closed + 1, set()
    last = max(closed - 1, 0)  # what is left at the bottom joins the bin above
    return np.asarray(last - np.minimum(joined, last))[fine]


def ranking_curve(measured: Measured, outcomes: Outcomes) -> Iterator[Row]:
    """Points of the ROC and precision-recall curves, from the highest ranks down."""
    group = _safe_bins(measured.forecast.rank, _STEPS, outcomes)
    caught, false = (np.bincount(group, w)[::-1].cumsum() for w in (outcomes.fell, ~outcomes.fell))
    for true_alerts, false_alerts in zip(caught, false, strict=True):
        yield measured.key | {
            "false_positive_rate": false_alerts / false[-1],
            "sensitivity": true_alerts / caught[-1],
            "precision": true_alerts / (true_alerts + false_alerts),
        }


def calibration_bins(measured: Measured, outcomes: Outcomes) -> Iterator[Row]:
    risk = measured.forecast.risk
    group = _safe_bins(risk, 10, outcomes)
    cases, events, expected = (
        outcomes.resamples.sums(values, group, group.max() + 1)
        for values in (1, outcomes.fell, risk)
    )
    for n, observed in enumerate(metrics.ratio(events, cases)):
        counts = {"windows": cases[n, 0], "with_fall": events[n, 0]}
        forecast = {"forecast": expected[n, 0] / cases[n, 0]}
        yield measured.key | counts | forecast | estimated(observed)


def smooth_calibration(measured: Measured) -> Iterator[Row]:
    low, high = np.quantile(measured.forecast.risk, [0.01, 0.99])
    forecasts = np.geomspace(low, high, 30)
    for forecast, observed in zip(forecasts, measured.fits.smooth(forecasts), strict=True):
        yield measured.key | {"forecast": forecast} | estimated(observed)


def decision_curve(measured: Measured, outcomes: Outcomes) -> Iterator[Row]:
    """Net benefit for each window, beside that of alerting on everyone."""
    risk, rate = measured.forecast.risk, outcomes.fell.mean()
    group = _safe_bins(risk, _STEPS, outcomes)
    coarse = (np.bincount(group, risk) / np.bincount(group))[group]
    thresholds = np.geomspace(rate / 4, min(8 * rate, (1 + rate) / 2), 30)
    benefits = metrics.net_benefit(outcomes.fell, coarse, thresholds, outcomes.resamples)
    for threshold, benefit in zip(thresholds, benefits, strict=True):
        everyone = rate - (1 - rate) * threshold / (1 - threshold)
        row = {"threshold": threshold, "alerting_everyone": everyone}
        yield measured.key | row | estimated(benefit)
