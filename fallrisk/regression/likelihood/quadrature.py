"""The random-intercept likelihood, by adaptive Gauss-Hermite quadrature.

A unit's effect is written sd * z, with z standard normal. The likelihood is then even and smooth
in sd, so an estimate of zero is an ordinary maximum and not a boundary.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit

from fallrisk.arrays import Floats, Ints
from fallrisk.regression.likelihood.logistic import gram

_MOST_LOG_ODDS = 300  # so that odds stay finite
_MOST_STEPS = 100


@dataclass(frozen=True)
class Pooled:
    """Rows in order of unit, with those that are alike merged into one binomial row."""

    matrix: Floats
    events: Floats
    trials: Floats
    bounds: Ints  # unit j has the rows from bounds[j] up to bounds[j + 1]

    def sums(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.bounds[:-1])

    def spread(self, values: Floats) -> Floats:
        """Each unit's value, for each of its rows."""
        return np.repeat(values, np.diff(self.bounds))


class Surface(NamedTuple):
    """The log likelihood at a point, with its derivatives in the coefficients and then sd."""

    height: float
    score: Floats
    information: Floats
    modes: Floats


def pool(matrix: Floats, events: Floats, trials: Floats, units: Ints) -> Pooled:
    """Units are numbered from 0, and each has a row."""
    # Sorting by one mixture of the columns brings equal rows together. They are then compared.
    mixture = matrix @ np.random.default_rng(0).random(matrix.shape[1])
    order = np.argsort(units + (mixture - mixture.min()) / (2 * np.ptp(mixture) + 1))
    first = np.diff(units[order], prepend=-1) != 0
    for column in matrix.T:
        ordered = column[order]
        first[1:] |= ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(first)
    return Pooled(
        matrix.T.take(order[starts], axis=1).T,
        np.add.reduceat(events[order], starts),
        np.add.reduceat(trials[order], starts),
        np.append(0, np.bincount(units[order[starts]]).cumsum()),
    )


def find_modes(rows: Pooled, fixed: Floats, sd: float, start: Floats) -> tuple[Floats, Floats]:
    """Each unit's most probable z, and the variance of its count of events there."""
    modes, observed = start.copy(), rows.sums(rows.events)
    for _ in range(_MOST_STEPS):
        risk = expit(fixed + rows.spread(sd * modes))
        expected = rows.trials * risk
        variance = rows.sums(expected * (1 - risk))
        step = (sd * (observed - rows.sums(expected)) - modes) / (sd**2 * variance + 1)
        modes += step / np.maximum(np.abs(sd * step), 1)  # longer steps may overshoot
        if np.abs(step).max() < 1e-8:
            break
    return modes, variance


def integrate(rows: Pooled, at: Floats, nodes: int, start: Floats) -> Surface:
    """`at` is the coefficients and then sd. One node gives the Laplace approximation's height."""
    sd = float(at[-1])
    fixed = np.clip(rows.matrix @ at[:-1], -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    modes, variance = find_modes(rows, fixed, sd, start)
    points, weights = hermegauss(nodes)
    widths = (sd**2 * variance[:, np.newaxis] + 1) ** -0.5
    z = modes[:, np.newaxis] + widths * points
    logs = np.log(weights * widths / np.sqrt(2 * np.pi)) + (points**2 - z**2) / 2
    logs += rows.sums(rows.events)[:, np.newaxis] * sd * z

    odds, factors = np.exp(fixed), np.exp(np.clip(sd * z, -_MOST_LOG_ODDS, _MOST_LOG_ODDS))
    powers = np.stack([np.ones_like(z), z, z**2], axis=1)
    height, shares = float(rows.events @ fixed), np.empty_like(z)
    scores, curvatures = np.empty((*z.shape, len(at))), np.empty((3, len(odds)))
    # A unit at a time keeps its nodes by rows in the processor's cache.
    for unit, (low, high) in enumerate(pairwise(rows.bounds.tolist())):
        trials = rows.trials[low:high]
        risk = factors[unit, :, np.newaxis] * odds[low:high]
        total = 1 + risk
        risk /= total
        log = logs[unit] - np.log(total) @ trials
        height += (whole := np.logaddexp.reduce(log))
        shares[unit] = share = np.exp(log - whole)
        risk *= trials
        scores[unit, :, :-1] = (rows.events[low:high] - risk) @ rows.matrix[low:high]
        curvatures[:, low:high] = (powers[unit] * share) @ (risk / total)
    scores[..., -1] = z * scores[..., 0]

    # Louis's identity: the information if z were known, less the variance of the score over z.
    cross = curvatures[1] @ rows.matrix
    known = np.block(
        [[gram(rows.matrix, curvatures[0]), cross[:, np.newaxis]], [cross, curvatures[2].sum()]]
    )
    means = np.einsum("uq,uqk->uk", shares, scores)
    scores -= means[:, np.newaxis]
    lost = gram(scores.reshape(-1, len(at)), shares.ravel())
    return Surface(height, means.sum(axis=0), known - lost, modes)
