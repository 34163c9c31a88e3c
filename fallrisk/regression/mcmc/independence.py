"""The fast path: Metropolis chains whose proposals all come from one fitted Student t.

Proposals do not depend on the chain's state, so they are weighed together by matrix products. That
works while the posterior is roughly elliptical. The weights show when it is not.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.linalg import cholesky
from scipy.special import softmax

from fallrisk.arrays import Floats, Ints
from fallrisk.regression.mcmc.diagnostics import MOST_SHAPE, pareto_smoothed
from fallrisk.regression.mcmc.target import Target

_TRIAL_DRAWS, _MOST_REFITS, _WARM_UP = 2000, 6, 25
# Shares of the proposals that count: enough to stop refitting, and too few to beat NUTS.
_GOOD, _HOPELESS = 0.6, 0.03


@dataclass(frozen=True)
class _Proposal:
    centre: Floats
    root: Floats

    def weighed(self, target: Target, count: int, random: np.random.Generator) -> _Sample:
        size = len(self.centre)
        freedom = 4 + 2 * size  # in many dimensions, heavy tails waste most proposals
        stretch = np.sqrt(freedom / random.chisquare(freedom, (count, 1)))
        steps = random.standard_normal((count, size)) * stretch
        log_density = -(freedom + size) / 2 * np.log1p((steps**2).sum(axis=1) / freedom)
        points = self.centre + steps @ self.root.T
        return _Sample(points, target.log_density(points) - log_density)

    def refitted(self, sample: _Sample) -> _Proposal:
        """Moved towards the sample's weighted moments, as far as its effective size warrants."""
        weights, effective = softmax(sample.log_weights), sample.efficiency * len(sample.points)
        trust = effective / (effective + 3 * len(self.centre))
        offsets = sample.points - self.centre
        shift = trust * weights @ offsets
        spread = ((offsets - shift).T * weights) @ (offsets - shift)
        covariance = trust * spread + (1 - trust) * self.root @ self.root.T
        return _Proposal(self.centre + shift, cholesky(covariance, lower=True))


@dataclass(frozen=True)
class _Sample:
    points: Floats
    log_weights: Floats

    @property
    def efficiency(self) -> float:
        return float(1 / (softmax(self.log_weights) ** 2).sum() / len(self.points))


def independence_chains(
    target: Target, chains: int, draws: int, random: np.random.Generator
) -> Floats | None:
    """Draws by chain, thinned to be nearly independent. None if no proposal fits the posterior."""
    proposal, efficiency = _fitted_proposal(target, random)
    if not efficiency > _HOPELESS:
        return None
    thinning = ceil(1.5 / efficiency)
    kept, log_weights = [], []
    for _ in range(chains):
        sample = proposal.weighed(target, (_WARM_UP + draws) * thinning, random)
        kept.append(sample.points[_walk(sample.log_weights, random)[::thinning][_WARM_UP:]])
        log_weights.append(sample.log_weights)
    # Chains can agree and still miss a tail that the proposal hardly reaches.
    _, [shape] = pareto_smoothed(np.concatenate(log_weights)[np.newaxis])
    return np.stack(kept) if shape < MOST_SHAPE else None


def _fitted_proposal(target: Target, random: np.random.Generator) -> tuple[_Proposal, float]:
    proposal = _Proposal(*target.laplace())
    sample = proposal.weighed(target, _TRIAL_DRAWS, random)
    if sample.efficiency < _GOOD:
        other = _Proposal(*target.variational(proposal.centre, proposal.root))
        if (tried := other.weighed(target, _TRIAL_DRAWS, random)).efficiency > sample.efficiency:
            proposal, sample = other, tried
    best = proposal, sample.efficiency
    for refit in range(1, _MOST_REFITS + 1):
        # In many dimensions, a refit adds more noise than it takes away.
        if not best[1] / 2 < sample.efficiency < _GOOD:
            break
        proposal = proposal.refitted(sample)
        sample = proposal.weighed(target, _TRIAL_DRAWS * refit, random)
        best = max(best, (proposal, sample.efficiency), key=lambda pair: pair[1])
    return best


def _walk(log_weights: Floats, random: np.random.Generator) -> Ints:
    """Which proposal the chain is at after each step."""
    weights, slack = log_weights.tolist(), random.exponential(size=len(log_weights)).tolist()
    at, path = 0, []
    for step, weight in enumerate(weights):
        if weight + slack[step] > weights[at]:
            at = step
        path.append(at)
    return np.array(path)
