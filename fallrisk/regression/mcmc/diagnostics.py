"""Whether draws can be trusted: R-hat and effective sample sizes, and Pareto smoothing (PSIS)."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import softmax

from fallrisk.arrays import Floats

MOST_RHAT, LEAST_ESS = 1.01, 400
MOST_SHAPE = 0.7


def diagnose(draws: Floats) -> pd.DataFrame:
    """Draws are by chain, draw and coefficient. A chain that never moved has an R-hat of NaN."""
    by_coefficient = np.moveaxis(draws, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        checks = {
            "mcse": array_stats.mcse(by_coefficient),
            "rhat": array_stats.rhat(by_coefficient),
            "ess_bulk": array_stats.ess(by_coefficient),
            "ess_tail": array_stats.ess(by_coefficient, method="tail", prob=0.05),
        }
    return pd.DataFrame(checks)


def converged(checks: pd.DataFrame) -> bool:
    enough = (checks[["ess_bulk", "ess_tail"]] > LEAST_ESS).all(axis=None)
    return bool(enough and (checks["rhat"] < MOST_RHAT).all())


def pareto_smoothed(log_weights: Floats) -> tuple[Floats, Floats]:
    """For each row of draws: weights that add up to 1, and the shape k of their upper tail.

    ArviZ's `psislw` takes twice as long, which tells when there is a row for every patient. It
    also fails on a tail of equal weights, which the repeated draws of a Metropolis chain can give.
    """
    draws = log_weights.shape[1]
    length = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws))))
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    row = np.arange(len(weights))[:, np.newaxis]
    largest = np.argpartition(weights, -length - 1)[:, -length - 1 :]
    largest = largest[row, np.argsort(weights[row, largest])]
    cutoff, tail = weights[row, largest[:, :1]], largest[:, 1:]
    # Repeated draws tie with the cutoff, and a fit needs every excess above zero.
    shape, scale = _fit_pareto(np.maximum(weights[row, tail] - cutoff, 1e-12 * cutoff + 1e-300))
    beyond = 1 - (np.arange(length) + 0.5) / length
    with np.errstate(over="ignore"):
        weights[row, tail] = np.minimum(cutoff + scale * (beyond**-shape - 1) / shape, 1)
    return weights / weights.sum(axis=1, keepdims=True), shape[:, 0]


def _fit_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Zhang and Stephens's estimate of a generalised Pareto, for each sorted row."""
    length = excess.shape[1]
    points = 30 + int(np.sqrt(length))
    quartile = excess[:, [int(length / 4 + 0.5) - 1]]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[:, :, np.newaxis] * excess[:, np.newaxis]).mean(axis=2)
    support = softmax(length * (np.log(-grid / shapes) - shapes - 1), axis=1)
    rate = (grid * support).sum(axis=1, keepdims=True)
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    return (length * shape + 5) / (length + 10), -shape / rate  # as if ten more values said 0.5
