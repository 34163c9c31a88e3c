"""What a forecast's errors cost: Netica's scoring rules, and measures of its alerts."""

import numpy as np

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.metrics.resampling import Resamples, ratio


def scoring_rules(happened: Bools, risk: Floats, resamples: Resamples) -> dict[str, Floats]:
    """Log loss uses the natural logarithm. Quadratic loss is twice the Brier score.

    Spherical payoff is best at 1. An error is a case whose more probable outcome did not happen.
    """
    given_to_truth = np.where(happened, risk, 1 - risk)
    scores = {
        "log_loss": -np.log(np.maximum(given_to_truth, np.finfo(float).eps)),
        "brier": (1 - given_to_truth) ** 2,
        "spherical_payoff": given_to_truth / np.hypot(risk, 1 - risk),
        "error_rate": (risk > 0.5) != happened,
    }
    means = {name: resamples.mean(score) for name, score in scores.items()}
    return means | {"quadratic_loss": 2 * means["brier"]}


def alert_measures(
    happened: Bools, events: Ints, alert: Bools, resamples: Resamples
) -> dict[str, Floats]:
    """`events` puts each event in one case only, so that it is caught or missed once."""
    alerts, caught = resamples.total(alert), resamples.total(events * alert)
    return {
        "alert_rate": resamples.mean(alert),
        "sensitivity": ratio(caught, resamples.total(events)),
        "specificity": ratio(resamples.total(~alert & ~happened), resamples.total(~happened)),
        "alerts_per_catch": ratio(alerts, caught),
    }


def net_benefit(happened: Bools, risk: Floats, thresholds: Floats, resamples: Resamples) -> Floats:
    """A row for each rising threshold: true alerts for each case, less false ones at its odds."""
    passed, size = np.searchsorted(thresholds, risk, side="right"), len(thresholds) + 1
    true, false = (
        np.cumsum(resamples.sums(which, passed, size)[::-1], axis=0)[-2::-1]
        for which in (happened, ~happened)
    )
    return ratio(true - false * (thresholds / (1 - thresholds))[:, np.newaxis], resamples.total())
