"""The posterior density, in coordinates in which the prior is standard normal."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.optimize import minimize
from scipy.special import expit

from fallrisk.arrays import Floats
from fallrisk.regression.likelihood.logistic import gram

# A block of this many rows by as many draws stays in the processor's cache.
_BLOCK = 256
_VARIATIONAL_STEPS = 8


@dataclass(frozen=True)
class Target:
    """Each distinct row, negated if its event happened, and how many cases it stands for.

    With that sign, `rows @ point` is the log odds against what was seen.
    """

    rows: Floats
    counts: Floats

    def log_density(self, points: Floats) -> Floats:
        return np.asarray(self.log_likelihood(points) - (points**2).sum(axis=1) / 2)

    def log_likelihood(self, points: Floats) -> Floats:
        total = np.zeros(len(points))
        for some, rows in product(_blocks(len(points)), _blocks(len(self.rows))):
            total[some] -= self.counts[rows] @ surprise(self.rows[rows] @ points[some].T)
        return total

    def laplace(self) -> tuple[Floats, Floats]:
        """The mode, and a square root of the covariance that the curvature there implies."""
        start = np.zeros(self.rows.shape[1])
        mode = minimize(self._loss, start, jac=True, hess=self._curvature, method="trust-exact").x
        return mode, _root_of_inverse(self._curvature(mode))

    def variational(self, centre: Floats, root: Floats) -> tuple[Floats, Floats]:
        """A normal moved towards one over which the slope averages zero.

        With many coefficients and few events, that lies far nearer the mass than the mode does.
        """
        nodes, weights = hermegauss(5)
        weights /= weights.sum()
        for _ in range(_VARIATIONAL_STEPS):
            spread = np.linalg.norm(self.rows @ root, axis=1)
            chance = expit(self.rows @ centre + np.outer(nodes, spread))
            information = gram(self.rows, self.counts * (weights @ (chance * (1 - chance))))
            root = _root_of_inverse(information + np.eye(len(centre)))
            slope = (self.counts * (weights @ chance)) @ self.rows + centre
            centre = centre - root @ (slope @ root) / 2  # whole steps would overshoot
        return centre, root

    def _loss(self, point: Floats) -> tuple[float, Floats]:
        against = self.rows @ point
        loss = self.counts @ np.logaddexp(0, against) + point @ point / 2
        return float(loss), (self.counts * expit(against)) @ self.rows + point

    def _curvature(self, point: Floats) -> Floats:
        chance = expit(self.rows @ point)
        information = gram(self.rows, self.counts * chance * (1 - chance))
        return np.asarray(information + np.eye(len(point)))


def surprise(against: Floats) -> Floats:
    """Minus the log probability of an outcome, written over the log odds against it."""
    with np.errstate(over="ignore"):  # only where the probability is zero
        return np.log1p(np.exp(against, out=against), out=against)


def _root_of_inverse(precision: Floats) -> Floats:
    return np.asarray(np.linalg.inv(np.linalg.cholesky(precision)).T)


def _blocks(length: int) -> list[slice]:
    return [slice(first, first + _BLOCK) for first in range(0, length, _BLOCK)]
