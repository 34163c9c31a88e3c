"""Scoring rules for probabilities, as Netica defines them."""

import numpy as np

from fallrisk.arrays import Bools, Floats
from fallrisk.metrics.resampling import Resamples, ratio


def scoring_rules(happened: Bools, risk: Floats, resamples: Resamples) -> dict[str, Floats]:
    """Log loss uses the natural logarithm. Quadratic loss is twice the Brier score.

    Spherical payoff is best at 1. An error is a case whose more probable outcome did not happen.
    """
    given_to_truth, cases = np.where(happened, risk, 1 - risk), resamples.total()
    scores = {
        "log_loss": -np.log(np.maximum(given_to_truth, np.finfo(float).eps)),
        "brier": (1 - given_to_truth) ** 2,
        "spherical_payoff": given_to_truth / np.hypot(risk, 1 - risk),
        "error_rate": (risk > 0.5) != happened,
    }
    means = {name: ratio(resamples.total(score), cases) for name, score in scores.items()}
    return means | {"quadratic_loss": 2 * means["brier"]}
