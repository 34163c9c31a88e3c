"""The prior on a logistic outcome's coefficients, as a sum of independent effects."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import is_ordered
from fallrisk.bn.cases.inputs import CHARTED, WARD
from fallrisk.bn.learning.alignment import believed, shared_weights
from fallrisk.bn.logistic import Logistic, spans
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network, Node

# Standard deviations, in log odds, that the data start from and may overrule.
_AVERAGE_CASE, _BELIEVED_AVERAGE_CASE = 3.0, 0.7
_EACH_WEIGHT, _EACH_TREND, _ALL_RARER_STATES = 0.2, 0.3, 0.3
_EACH_CHARTED = 0.08
# Over a number's bands: a slope, a U shape, and then ever finer curves.
_CURVES = 0.04 * np.array([1, 0.6, 0.6, 0.12, 0.08, 0.05])
# What is left of each of these where a prior model has learned the weights already.
_ONCE_LEARNED = 0.35
# And as a share of a prior model's weights, all at once.
_ALL_BELIEVED_WEIGHTS = 0.5
# A few effects are far larger than the rest, and more often those of uncommon findings.
_LARGE_WEIGHT, _LARGE_CURVE = 1.0, 0.3
_CHANCE, _CHANCE_IF_UNCOMMON, _UNCOMMON = 0.01, 0.1, 0.05
# Keeps a covariance positive definite, though only differences between weights matter.
JITTER = 1e-8


class Effect(NamedTuple):
    """One way in which the coefficients may differ from their mean."""

    direction: Floats  # one standard deviation of it
    # The data choose a scale for each kind, and for each subject. Without a kind, it is known.
    kind: Hashable = None
    subject: str = ""
    # The chance that it is instead this many times as large.
    chance: float = 0
    large: float = 1

    @property
    def is_uncommon(self) -> bool:
        """Whether it is the weight of a finding that few cases have."""
        return self.chance == _CHANCE_IF_UNCOMMON


@dataclass(frozen=True)
class WeightPrior:
    mean: Floats
    effects: Sequence[Effect]

    @classmethod
    def normal(cls, mean: Floats, covariance: Floats) -> WeightPrior:
        return cls(mean, list(map(Effect, _directions(covariance))))

    @cached_property
    def basis(self) -> Floats:
        return np.column_stack([effect.direction for effect in self.effects])

    def covariance(self, of_effects: Floats | None = None) -> Floats:
        """That of the coefficients, given that of the effects, by default the prior's."""
        spread = (self.basis if of_effects is None else self.basis @ of_effects) @ self.basis.T
        covariance: Floats = (spread + spread.T) / 2 + JITTER * np.eye(len(self.mean))
        return covariance


def weight_prior(
    network: Network, outcome: Logistic, priors: Sequence[Model], shares: Floats, log_odds: float
) -> WeightPrior:
    """A prior for the coefficients, in which a few local events outweigh any base rate.

    `shares` is how common each weight's state is, and `log_odds` a guess for the average case.
    """
    size, places = len(shares) + 1, spans(network, outcome.parents)
    mean, effects = np.zeros(size), list[Effect]()
    is_believed, is_learned = np.zeros((2, size), dtype=bool)

    def at(where: slice | list[int], values: Floats) -> Floats:
        direction = np.zeros(size)
        direction[where] = values
        return direction

    unclaimed = dict(places)
    for prior in priors:
        if belief := believed(prior, outcome):
            ours, theirs = shared_weights(network, unclaimed, prior, belief)
            mean[ours] = belief.coefficients[theirs] * (1 if belief.event == outcome.event else -1)
            is_believed[ours], is_learned[ours] = True, belief.covariance is not None
            if belief.covariance is not None:
                known = _directions(belief.covariance[np.ix_(theirs, theirs)])
                effects += [Effect(at(ours, direction)) for direction in known]

    rarer, by_statistic = np.zeros(size), defaultdict[str, Floats](lambda: np.zeros(size))
    for parent, span in places.items():
        node, own = network[parent], shares[span.start - 1 : span.stop - 1]
        learned = bool(is_learned[span.start])
        left = _ONCE_LEARNED if learned else 1
        for effect in _own_effects(node, own, learned):
            direction, kind = at(span, left * effect.direction), (learned, effect.kind)
            effects.append(
                effect._replace(direction=direction, kind=kind, large=effect.large / left)
            )
        by_statistic[node.input.statistic][span] = _ALL_BELIEVED_WEIGHTS * mean[span]
        # Findings are mostly the exception, and tend to point the same way.
        if (
            len(own) == 2
            and not node.input.measurement
            and (learned or not is_believed[span.start])
        ):
            rarer[span.start + own.argmin()] = left * _ALL_RARER_STATES
    together = {("believed", name): d for name, d in by_statistic.items()} | {("rarer", ""): rarer}
    effects += [Effect(direction, kind) for kind, direction in together.items() if direction.any()]

    # So far the first coefficient is the average case's log odds. Make it the intercept.
    mean[0] = log_odds - shares @ mean[1:]
    for effect in effects:
        effect.direction[0] = -shares @ effect.direction[1:]
    base_rate = Effect(at([0], np.array(_AVERAGE_CASE)))
    if any(believed(prior, outcome) for prior in priors):
        # Another site's base rate only stands in until there are a few local events.
        events = 0 if outcome.events is None else outcome.events[0]
        spread = min(_BELIEVED_AVERAGE_CASE * max(events / 2, 1), _AVERAGE_CASE)
        # Those few may also show that the two rates differ by more than this.
        is_estimated = events > 0 and spread < _AVERAGE_CASE
        base_rate = Effect(at([0], np.array(spread)), "base rate" if is_estimated else None)
    return WeightPrior(mean, [base_rate, *effects])


def _own_effects(node: Node, shares: Floats, is_learned: bool) -> Iterator[Effect]:
    """The effects that concern one parent, over its own weights."""
    own, count = node.input, len(node.states)
    if own.cuts:
        for degree, curve in enumerate(_curves(shares)):
            size = _CURVES[min(degree, len(_CURVES) - 1)]
            yield Effect(
                size * curve,
                (own.statistic, min(degree, 3)),
                own.measurement,
                _CHANCE / (1 + degree),
                _LARGE_CURVE / size,
            )
        return
    size, kind = (_EACH_CHARTED, CHARTED) if own.statistic == CHARTED else (_EACH_WEIGHT, "weight")
    # Of two states only the difference matters, so one effect serves for both.
    size *= np.sqrt(2) if count == 2 else 1
    for state in [shares.argmin()] if count == 2 else range(count):
        chance = _CHANCE_IF_UNCOMMON if shares[state] < _UNCOMMON else _CHANCE
        yield Effect(
            size * np.eye(count)[state], kind, own.measurement, chance, _LARGE_WEIGHT / size
        )
    if count > 2 and own.statistic != WARD and is_ordered(node.states) and not is_learned:
        yield Effect(_EACH_TREND * np.linspace(-0.5, 0.5, count), "trend")


def _curves(shares: Floats) -> Floats:
    """Polynomials in a band's rank among the cases, uncorrelated and of unit variance.

    The smoothest come first. Small effects for the later ones keep neighbouring bands alike.
    """
    shares = np.maximum(shares, 0.01)
    shares = shares / shares.sum()
    rank, root = 2 * np.cumsum(shares) - shares - 1, np.sqrt(shares)[:, np.newaxis]
    curves: Floats = (
        np.linalg.qr(np.polynomial.legendre.legvander(rank, len(rank) - 1) * root)[0] / root
    )
    return curves.T[1:]


def _directions(covariance: Floats) -> Floats:
    """Independent directions, as rows, that add up to this covariance."""
    variances, vectors = np.linalg.eigh(covariance)
    kept = variances > 2 * JITTER
    directions: Floats = (vectors[:, kept] * np.sqrt(variances[kept])).T
    return directions


def loosened(information: Floats, pull: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """A normal likelihood, once each coefficient may differ from the data's by this much."""
    shrinkage = np.linalg.inv(np.eye(len(pull)) + information * spread**2)
    loose = shrinkage @ information
    return (loose + loose.T) / 2, shrinkage @ pull
