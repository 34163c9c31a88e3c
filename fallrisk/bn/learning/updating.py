"""Adding new cases to a model, and letting its old ones count for less."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import case_weights
from fallrisk.bn.learning.learner import Learner
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.model import Fit, Model
from fallrisk.bn.network import Network, Node
from fallrisk.errors import InputError

_ALL_EXPERIENCE = 1e300
_ADDING = "seen", "events", "information", "pull"  # what a logistic outcome sums over its cases


def fade(model: Model, degree: float, *, towards_uniform: bool = False) -> Model:
    """Forget this share of the past: counts shrink, and a logistic outcome's variance grows.

    `towards_uniform` follows Netica, which also adds `degree` to every count. That inflates a rare
    state, such as a fall, so it is not the default.
    """
    if not 0 <= degree < 1:
        raise InputError("Fade by a share from 0 up to, but not including, 1.")
    kept, outcome, fit = 1 - degree, model.outcome, model.fit

    def faded(node: Node) -> Node:
        if node.experience is None:
            raise InputError(
                f"Node {node.name!r} does not say how many cases stand behind its table, so there "
                "is nothing to add to. Fit with this model as the prior instead."
            )
        data = None if node.counts is None else node.counts * kept
        node = replace(node, experience=(experience := node.experience * kept), counts=data)
        if not (towards_uniform and degree):
            return node
        total = experience + degree * len(node.states)
        table = (node.table * experience[..., np.newaxis] + degree) / total[..., np.newaxis]
        return replace(node, table=table, experience=total)

    if outcome and outcome.covariance is not None:
        outcome = replace(outcome, covariance=outcome.covariance / kept)
    if outcome:
        parts = {name: getattr(outcome, name) for name in _ADDING}
        outcome = replace(outcome, **{n: v * kept for n, v in parts.items() if v is not None})
    fit = replace(fit, cases=fit.cases * kept) if fit else None
    network = Network(map(faded, model.network.values()))
    return replace(model, network=network, outcome=outcome, fit=fit)


def update(
    model: Model, cases: pd.DataFrame, *, weight: str | None = None, fade_by: float = 0
) -> Model:
    """The model after these further cases. Unlike a prior, its past is trusted in full."""
    if model.about:
        raise InputError(
            "A site's model has a threshold and a record that this would leave stale. Use "
            "`fallrisk update`."
        )
    old = fade(model, fade_by)
    was, finding, belief = old.outcome, None, None
    if was:
        finding = f"{was.name}={was.event}"
        # A node that no outcome has tested yet is still only a prior.
        if was.covariance is not None and was.cases:
            belief = WeightPrior.normal(was.coefficients, was.covariance)
    learner = Learner(old, cases, outcome=finding, prior=old)
    weights = case_weights(cases, weight)
    new = learner.fit(weights, strength=_ALL_EXPERIENCE, outcome_prior=belief)
    new = learner.traced(new, weights)

    def accumulated(node: Node) -> Node:
        before = old.network[node.name]
        counts, patients = _sum(before.counts, node.counts), _most(before.patients, node.patients)
        return replace(node, counts=counts, patients=patients, levels=before.levels)

    now = new.outcome
    if was and now:
        sums: dict[str, Any] = {n: _sum(getattr(was, n), getattr(now, n)) for n in _ADDING}
        now = replace(now, patients=_most(was.patients, now.patients), **sums)
    fit = _both(old.fit, new.fit) if old.fit and new.fit else new.fit
    network = Network(map(accumulated, new.network.values()))
    lineage = replace(old.lineage, own=old.lineage.own + new.lineage.own)
    return replace(old, network=network, outcome=now, fit=fit, lineage=lineage)


def _sum(old: Floats | None, new: Floats | None) -> Floats | None:
    return new if old is None else old if new is None else old + new


def _most(old: Floats | None, new: Floats | None) -> Floats | None:
    """Patients may return, so their numbers cannot be added."""
    return new if old is None else old if new is None else np.maximum(old, new)


def _both(old: Fit, new: Fit) -> Fit:
    cases = old.cases + new.cases
    complete = {
        name: (old.complete[name] * old.cases + share * new.cases) / (cases or 1)
        for name, share in new.complete.items()
    }
    return replace(
        new,
        cases=cases,
        complete=complete,
        prior_strength=old.prior_strength,
        without_prior=old.without_prior,
        never_observed=tuple(name for name in new.never_observed if name in old.never_observed),
    )
