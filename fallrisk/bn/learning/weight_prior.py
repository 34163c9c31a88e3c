"""The normal prior on a logistic outcome's coefficients, and choosing its spread from the data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import is_ordered
from fallrisk.bn.learning.alignment import believed, shared_weights
from fallrisk.bn.logistic import Logistic, spans
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network

# Standard deviations, in log odds, that the data start from and may overrule.
_AVERAGE_CASE, _BELIEVED_AVERAGE_CASE = 3.0, 0.7
_EACH_WEIGHT, _EACH_LEARNED_WEIGHT = 0.2, 0.07
_EACH_TREND = 0.3
_ALL_RARER_STATES, _ALL_LEARNED_RARER_STATES = 0.3, 0.07
# And as a share of a prior model's weights, all at once.
_ALL_BELIEVED_WEIGHTS = 0.5
# How freely the data may do so: the standard deviation of each one's logarithm.
_LEEWAY = 0.8


@dataclass(frozen=True)
class WeightPrior:
    """Its covariance is `fixed`, plus each of the `parts` at a scale that is learned."""

    mean: Floats
    fixed: Floats
    parts: Sequence[Floats] = ()

    def covariance(self, log_scales: Floats | None = None) -> Floats:
        variances = np.ones(len(self.parts)) if log_scales is None else np.exp(2 * log_scales)
        return sum((v * part for v, part in zip(variances, self.parts, strict=True)), self.fixed)

    def fitted_covariance(self, at: Floats, gradient: Floats, information: Floats) -> Floats:
        """At the scales that make the data most probable, by Laplace's approximation."""
        if not self.parts:
            return self.fixed
        pull = gradient + information @ (at - self.mean)

        def loss(log_scales: Floats) -> tuple[float, Floats]:
            covariance = self.covariance(log_scales)
            shrinkage = np.linalg.inv(np.eye(len(at)) + information @ covariance)
            left, curvature = shrinkage @ pull, shrinkage @ information
            evidence = (pull @ covariance @ left + np.linalg.slogdet(shrinkage)[1]) / 2
            slopes = [left @ part @ left - np.vdot(curvature, part) for part in self.parts]
            return (
                log_scales @ log_scales / _LEEWAY**2 / 2 - evidence,
                log_scales / _LEEWAY**2 - np.exp(2 * log_scales) * slopes,
            )

        start, bounds = np.zeros(len(self.parts)), [(-5, 5)] * len(self.parts)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
        return self.covariance(best.x)


def weight_prior(
    network: Network, outcome: Logistic, priors: Sequence[Model], shares: Floats, log_odds: float
) -> WeightPrior:
    """A prior for the coefficients, in which a few local events outweigh any base rate.

    `shares` is how common each weight's state is, and `log_odds` a guess for the average case.
    """
    size = len(shares) + 1
    mean, fixed = np.zeros(size), np.zeros((size, size))
    spread, trends, rarer = np.zeros(size), np.zeros((size, size)), np.zeros(size)
    leaning = np.full(size, _ALL_RARER_STATES)
    unclaimed = spans(network, outcome.parents)
    for parent, span in unclaimed.items():
        spread[span] = _EACH_WEIGHT
        if (states := span.stop - span.start) > 2 and is_ordered(network[parent].states):
            trends[span, span] = np.outer(*[np.linspace(-0.5, 0.5, states) * _EACH_TREND] * 2)
    for prior in priors:
        if belief := believed(prior, outcome):
            ours, theirs = shared_weights(network, unclaimed, prior, belief)
            mean[ours] = belief.coefficients[theirs] * (1 if belief.event == outcome.event else -1)
            leaning[ours] = 0 if belief.covariance is None else _ALL_LEARNED_RARER_STATES
            if belief.covariance is not None:
                fixed[np.ix_(ours, ours)] = belief.covariance[np.ix_(theirs, theirs)]
                spread[ours], trends[ours] = _EACH_LEARNED_WEIGHT, 0
    # Findings are mostly the exception, and tend to point the same way.
    for span in spans(network, outcome.parents).values():
        if span.stop - span.start == 2:
            rarer_state = shares[span.start - 1 : span.stop - 1].argmin()
            rarer[span.start + rarer_state] = leaning[span.start]
    directions = [np.outer(d, d) for d in (rarer, _ALL_BELIEVED_WEIGHTS * mean)]
    parts = [part for part in (np.diag(spread**2), trends, *directions) if part.any()]

    # So far the first coefficient is the average case's log odds. Make it the intercept.
    mean[0] = log_odds
    if any(believed(prior, outcome) for prior in priors):
        # Another site's base rate only stands in until there are a few local events.
        events = 0 if outcome.events is None else outcome.events[0]
        spread_of_rate = min(_BELIEVED_AVERAGE_CASE * max(events / 2, 1), _AVERAGE_CASE)
        parts.append(np.diag((np.arange(size) == 0) * spread_of_rate**2))
    else:
        fixed[0, 0] = _AVERAGE_CASE**2
    change = np.eye(size)
    change[0, 1:] = -shares
    fixed, *parts = (change @ matrix @ change.T for matrix in (fixed, *parts))
    return WeightPrior(change @ mean, fixed, parts)


def loosened(information: Floats, pull: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """A normal likelihood, once each coefficient may differ from the data's by this much."""
    shrinkage = np.linalg.inv(np.eye(len(pull)) + information * spread**2)
    return shrinkage @ information, shrinkage @ pull
