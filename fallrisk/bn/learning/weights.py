"""A logistic outcome's coefficients, by conditional likelihood with the blanks summed out."""

from functools import partial
from math import fsum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from fallrisk.arrays import Bools, Floats
from fallrisk.bn.cases.sampling import systematic_sample
from fallrisk.bn.engine import Batch, Potentials
from fallrisk.bn.engine.passes import Passes
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.logistic import Tilt
from fallrisk.progress import announce

# The information matrix is estimated from this many cases: few on the way, more at the end.
_ROUGH_SAMPLE, _FINE_SAMPLE = 2**11, 2**14
_MOST_NEWTON_STEPS = 30
# In posterior standard deviations.
_TOLERANCE = 1e-3


class Posterior(NamedTuple):
    mean: Floats
    covariance: Floats
    converged: bool
    # The data alone, as a normal likelihood: its precision, and that times its mean.
    information: Floats
    pull: Floats


class _Point(NamedTuple):
    coefficients: Floats
    log_likelihood: float
    gradient: Floats
    potentials: Potentials
    risks: NDArray[np.float32]  # only to choose a sample by, and there may be millions


class Likelihood:
    """The probability of each case's outcome, given whatever else is known of it."""

    def __init__(
        self, batch: Batch, tilt: Tilt, log_tables: Floats, happened: Bools, weights: Floats
    ) -> None:
        self._batch, self._tilt, self._log_tables = batch, tilt, log_tables
        self._weights = weights
        without = batch.log_evidence(Potentials(batch.tree, log_tables))[0]
        self._cases = Passes(batch, without, happened, weights)

    def at(self, coefficients: Floats, *, with_risks: bool = True) -> _Point:
        """`information` needs the risks. Without them, only sums come back from a cluster."""
        announce("Fitting the outcome's weights")
        tree = self._batch.tree
        potentials = Potentials(tree, self._tilt(self._log_tables, coefficients))
        counts, summaries = self._cases.expected_counts(potentials, partial(_residuals, with_risks))
        terms, risks = zip(*summaries, strict=True)
        by_state = tree.state_sums(counts)
        gradient = np.append(by_state[: tree.state_starts[1]].sum(), by_state[self._tilt.states])
        return _Point(coefficients, fsum(terms), gradient, potentials, np.concatenate(risks))

    def information(self, point: _Point, sample: int) -> Floats:
        """Fisher's, from a sample of the cases in which each counts by what it can tell."""
        variances = self._weights * point.risks * (1 - point.risks)
        cases, importance = systematic_sample(variances, sample)
        total = np.zeros((len(point.coefficients),) * 2)
        for start in range(0, len(cases), _FINE_SAMPLE):
            part = slice(start, start + _FINE_SAMPLE)
            batch = Batch(self._batch.tree, self._batch.codes[:, cases[part]])
            slopes = np.ones((len(batch), len(total)))
            slopes[:, 1:] = batch.beliefs(point.potentials)[0][:, self._tilt.states]
            slopes *= np.sqrt(importance[part])[:, np.newaxis]
            total += slopes.T @ slopes
        return total

    @property
    def fine_sample(self) -> int:
        return max(_FINE_SAMPLE, len(self._batch) // 32)


def _residuals(
    with_risks: bool, with_event: Floats, without: Floats, happened: Bools, weights: Floats
) -> tuple[Floats, tuple[float, NDArray[np.float32]]]:
    """What some cases count with towards the gradient; their log likelihood, and their risks."""
    risks = expit(log_odds := with_event - without)
    surprise = np.logaddexp(0, np.where(happened, -log_odds, log_odds))
    reported = (risks if with_risks else risks[:0]).astype(np.float32)
    return weights * (happened - risks), (-np.sum(weights * surprise), reported)


def fit_weights(likelihood: Likelihood, prior: WeightPrior, start: Floats) -> Posterior:
    """Newton steps find the neighbourhood and the prior's spread; L-BFGS then finds the mode."""
    point = likelihood.at(start)
    for _ in range(_MOST_NEWTON_STEPS):
        objective = _Objective(likelihood, prior, point, _ROUGH_SAMPLE)
        point, gain = objective.newton_step()
        if gain < max(3, -point.log_likelihood / 500):
            break
    objective = _Objective(likelihood, prior, point, likelihood.fine_sample)
    return objective.mode()


class _Objective:
    """The log posterior near a point, in units in which it is close to a standard normal's."""

    def __init__(
        self, likelihood: Likelihood, prior: WeightPrior, start: _Point, sample: int
    ) -> None:
        self._likelihood, self._mean, self._start = likelihood, prior.mean, start
        self._information = information = likelihood.information(start, sample)
        spread = prior.fitted_covariance(start.coefficients, start.gradient, information)
        self._precision = np.linalg.inv(spread)
        self._root = np.linalg.inv(np.linalg.cholesky(self._precision + information)).T

    def _moved(self, step: Floats, *, with_risks: bool = True) -> _Point:
        if not step.any():
            return self._start
        coefficients = self._start.coefficients + self._root @ step
        return self._likelihood.at(coefficients, with_risks=with_risks)

    def _loss(self, point: _Point) -> tuple[float, Floats]:
        pull = self._precision @ (offset := point.coefficients - self._mean)
        loss = float(offset @ pull) / 2 - point.log_likelihood
        return loss, self._root.T @ (pull - point.gradient)

    def _loss_after(self, step: Floats) -> tuple[float, Floats]:
        return self._loss(self._moved(step, with_risks=False))

    def newton_step(self) -> tuple[_Point, float]:
        loss, slope = self._loss(self._start)
        for halvings in range(20):
            point = self._moved(-slope / 2**halvings)
            if (gain := loss - self._loss(point)[0]) >= 0:
                return point, gain
        return self._start, 0

    def mode(self) -> Posterior:
        best = minimize(
            self._loss_after,
            np.zeros(len(self._mean)),
            jac=True,
            method="L-BFGS-B",
            options={"gtol": _TOLERANCE, "ftol": 0.0, "maxiter": 300},
        )
        converged = bool(np.abs(best.jac).max() < 10 * _TOLERANCE)
        mean = self._start.coefficients + self._root @ best.x
        # At the mode, the likelihood's slope balances the prior's.
        pull = self._precision @ (mean - self._mean) + self._information @ mean
        return Posterior(mean, self._root @ self._root.T, converged, self._information, pull)
