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
from fallrisk.bn.learning.shrinkage import Shrinkage
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.logistic import Tilt
from fallrisk.progress import announce

# The information matrix is estimated from this many cases: few on the way, more at the end.
_ROUGH_SAMPLE, _FINE_SAMPLE = 2**11, 2**14
_MOST_NEWTON_STEPS, _MOST_FINE_STEPS = 30, 4
_ROUGH_ROUNDS, _FINE_ROUNDS = 3, 10
_SETTLED = 0.25  # in log odds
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
        self._weights, self.events = weights, float(weights @ happened)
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
    """Newton steps find the neighbourhood and the prior's scales; L-BFGS then finds the mode."""
    search = _Search(likelihood, prior, start)
    for step in range(_MOST_NEWTON_STEPS):
        search.approximate(_ROUGH_SAMPLE, rounds=_ROUGH_ROUNDS * (step > 0))
        if search.newton_step() < max(3, -search.point.log_likelihood / 500):
            break
    # An uncommon finding's likelihood is far from normal, so its weight may need a second look.
    for _ in range(_MOST_FINE_STEPS):
        search.approximate(likelihood.fine_sample, _FINE_ROUNDS)
        if search.newton_step(only_beyond=_SETTLED) == 0:
            break
    return search.mode()


class _Search:
    """The log posterior of the effects near a point, in units that make it near standard normal."""

    def __init__(self, likelihood: Likelihood, prior: WeightPrior, start: Floats) -> None:
        self._likelihood, self._prior, self._shrinkage = likelihood, prior, Shrinkage(prior)
        # The first effect is the base rate alone, unless the prior is a plain normal.
        self._effects = np.zeros(len(prior.effects))
        if not (first := prior.basis[:, 0])[1:].any():
            self._effects[0] = (start[0] - prior.mean[0]) / first[0]
        self.point = likelihood.at(prior.mean + prior.basis @ self._effects)

    def approximate(self, sample: int, rounds: int) -> None:
        basis = self._prior.basis
        self._information = self._likelihood.information(self.point, sample)
        information = basis.T @ self._information @ basis
        pull = basis.T @ self.point.gradient + information @ self._effects
        self._shrinkage.update(information, pull, rounds)
        self._root = self._shrinkage.posterior_root(information)

    def newton_step(self, only_beyond: float = 0) -> float:
        """Gives its gain. It is not taken unless it moves some log odds ratio by `only_beyond`."""
        loss, slope = self._loss(self._effects, self.point)
        step = -self._root @ slope
        if np.abs(self._prior.basis[1:] @ step).max(initial=0) < only_beyond:
            return 0
        for halvings in range(20):
            effects = self._effects + step / 2**halvings
            point = self._at(effects)
            if (gain := loss - self._loss(effects, point)[0]) >= 0:
                self._effects, self.point = effects, point
                return gain
        return 0

    def mode(self) -> Posterior:
        def loss(step: Floats) -> tuple[float, Floats]:
            effects = self._effects + self._root @ step
            return self._loss(
                effects, self._at(effects, with_risks=False) if step.any() else self.point
            )

        best = minimize(
            loss,
            np.zeros(len(self._effects)),
            jac=True,
            method="L-BFGS-B",
            options={"gtol": _TOLERANCE, "ftol": 0.0, "maxiter": 300},
        )
        converged = bool(np.abs(best.jac).max() < 10 * _TOLERANCE)
        point = self._at(self._effects + self._root @ best.x, with_risks=False)
        of_effects = self._shrinkage.covariance(self._root, self._likelihood.events)
        covariance = self._prior.covariance(of_effects)
        pull = point.gradient + self._information @ point.coefficients
        return Posterior(point.coefficients, covariance, converged, self._information, pull)

    def _at(self, effects: Floats, *, with_risks: bool = True) -> _Point:
        coefficients = self._prior.mean + self._prior.basis @ effects
        return self._likelihood.at(coefficients, with_risks=with_risks)

    def _loss(self, effects: Floats, point: _Point) -> tuple[float, Floats]:
        pull = effects / self._shrinkage.variance
        slope = pull - self._prior.basis.T @ point.gradient
        return float(effects @ pull) / 2 - point.log_likelihood, self._root.T @ slope
