"""Pareto smoothing of importance weights, whose shape also says whether they can be trusted."""

import numpy as np
from scipy.special import softmax

from fallrisk.arrays import Floats

MOST_SHAPE = 0.7


def smoothed(log_weights: Floats) -> tuple[Floats, Floats]:
    """For each row of draws: weights that add up to 1, and the shape k of their upper tail."""
    draws = log_weights.shape[1]
    length = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws))))
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    row = np.arange(len(weights))[:, np.newaxis]
    largest = np.argpartition(weights, -length - 1)[:, -length - 1 :]
    largest = largest[row, np.argsort(weights[row, largest])]
    cutoff, tail = weights[row, largest[:, :1]], largest[:, 1:]
    # Repeated draws tie with the cutoff, and a fit needs every excess above zero.
    shape, scale = _fit(np.maximum(weights[row, tail] - cutoff, 1e-12 * cutoff + 1e-300))
    beyond = 1 - (np.arange(length) + 0.5) / length
    with np.errstate(over="ignore"):
        weights[row, tail] = np.minimum(cutoff + scale * (beyond**-shape - 1) / shape, 1)
    return weights / weights.sum(axis=1, keepdims=True), shape[:, 0]


def _fit(excess: Floats) -> tuple[Floats, Floats]:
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
