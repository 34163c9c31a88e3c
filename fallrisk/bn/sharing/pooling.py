"""Several models into one, from their files alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag

from fallrisk.arrays import Floats
from fallrisk.bn.cases.inputs import Input, band_names, overlap
from fallrisk.bn.cases.lineage import Lineage, Source, refuse_repeats
from fallrisk.bn.learning.alignment import (
    aligned_table,
    believed,
    shared_weights,
    speaks_of,
    state_order,
)
from fallrisk.bn.learning.outcome import at_base_rate, state_shares
from fallrisk.bn.learning.shrinkage import Shrinkage
from fallrisk.bn.learning.weight_prior import loosened, weight_prior
from fallrisk.bn.logistic import Logistic, spans
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network, Node
from fallrisk.bn.queries.target import Target
from fallrisk.bn.sharing.states import rare_states, without_names
from fallrisk.compiled import one_blas_thread
from fallrisk.errors import InputError
from fallrisk.privacy import MIN_PATIENTS

# Assumed standard deviations between sites, in log odds: of a weight, and of the base rate.
_WEIGHTS_DIFFER, _RATES_DIFFER = 0.07, 10.0
_ROUNDS = 20


def pool(models: Sequence[Model], prior: Model | Sequence[Model] = ()) -> Model:
    """One model from what each learned of its own cases, to be another site's prior.

    What a model took from its own prior is left out, and a model that another already holds is
    skipped, so that no case counts twice. A number has the bands and parents that it has in the
    first model with it. `prior` is for the logistic outcome's weights.
    """
    models = distinct(models)
    pooled = _pooled(models, prior)
    return replace(pooled, network=without_names(pooled.network, _rare_in_all(models)))


def _rare_in_all(models: Sequence[Model]) -> dict[str, set[str]]:
    """Models that have not been shared may name a state after the cell of one patient."""
    rare: dict[str, set[str]] = {}
    for model in models:
        # A site's model takes no state from the records of a few.
        own = {} if model.about else rare_states(model, MIN_PATIENTS)
        for name in model.network:
            # Each state of a node that two models have is in both, so it is no one patient's.
            rare[name] = set() if name in rare else own.get(name, set())
    return rare


def _pooled(models: Sequence[Model], prior: Model | Sequence[Model]) -> Model:
    inputs = {name: own for model in reversed(models) for name, own in model.inputs.items()}
    models = [_rebanded(model, inputs) for model in models]
    outcomes = [model.outcome for model in models if model.outcome]
    if len({(o.name, o.event) for o in outcomes}) > 1 or 0 < len(outcomes) < len(models):
        raise InputError("These models do not have the same logistic outcome, so cannot be pooled.")
    states: dict[str, tuple[str, ...]] = {}
    parents: dict[str, dict[str, None]] = {}
    for model in models:
        for name, own in model.states.items():
            state_order(name, own, states.setdefault(name, own))
            # Learned arcs may run either way, so those of two models could form a cycle.
            if not (name in parents and inputs.get(name, Input()).measurement):
                parents.setdefault(name, {}).update(dict.fromkeys(model.parents[name]))
    above = tuple(parents.pop(outcomes[0].name)) if outcomes else ()
    blank = Network.uniform(
        {n: states[n] for n in parents}, {n: [*parents[n]] for n in parents}, inputs
    )
    own_parts = [_own_tables(model) for model in models]
    pooled = Model(
        Network(_pooled_node(node, blank, own_parts) for node in blank.values()),
        groups={name: group for model in models for name, group in model.groups.items()},
        responses=tuple(dict.fromkeys(group for model in models for group in model.responses)),
        lineage=Lineage(own=tuple(source for model in models for source in model.lineage.own)),
    )
    if not outcomes:
        return pooled
    first, size = outcomes[0], 1 + sum(len(states[parent]) for parent in above)
    outcome = Logistic(first.name, first.states, first.event, above, np.zeros(size))
    priors = [prior] if isinstance(prior, Model) else prior
    with one_blas_thread:
        return replace(pooled, outcome=_pooled_outcome(pooled, outcome, models, priors))


def distinct(models: Sequence[Model]) -> list[Model]:
    """The models that add cases of their own."""
    if not models or not all(model.lineage.own for model in models):
        raise InputError(
            "A recalibrated or imported model has no cases of its own. Pool the fitted ones."
        )
    kept: list[Model] = []
    counted: list[Source] = []
    for model in sorted(models, key=lambda model: -len(model.lineage.own)):
        if not all(source.digest and source in counted for source in model.lineage.own):
            refuse_repeats(model.lineage.own, counted, "Leave out one of the models that has them.")
            kept.append(model)
            counted += model.lineage.own
    return kept


def _rebanded(model: Model, inputs: Mapping[str, Input]) -> Model:
    """What the model's own cases said, in other bands. Nothing else of it is pooled."""
    shares = {
        name: overlap(own.cuts, inputs[name].cuts)
        for name, own in model.inputs.items()
        if own.cuts and inputs[name].cuts and own.cuts != inputs[name].cuts
    }
    if not shares:
        return model

    def moved(node: Node) -> Node:
        if not shares.keys() & set(node.family):
            return node
        counts = _own_counts(node)
        for axis, member in enumerate(node.family):
            if member in shares:
                counts = np.moveaxis(np.moveaxis(counts, axis, -1) @ shares[member], -1, axis)
        states = band_names(inputs[node.name].cuts) if node.name in shares else node.states
        return replace(node, states=states, input=inputs[node.name]).with_counts(
            counts, np.ones(len(states))
        )

    network, was = Network(map(moved, model.network.values())), model.outcome
    if not was:
        return replace(model, network=network)
    # A weight of theirs is the mean of the new weights over its band.
    blocks = (shares.get(name, np.eye(len(model.states[name]))) for name in was.parents)
    mix = block_diag(np.ones((1, 1)), *blocks)
    sums = {n: v @ mix for n in ("seen", "events", "pull") if (v := getattr(was, n)) is not None}
    information = None if was.information is None else mix.T @ was.information @ mix
    outcome = Logistic(
        was.name,
        was.states,
        was.event,
        was.parents,
        np.zeros(mix.shape[1]),
        information=information,
        **sums,
    )
    return replace(
        model, network=network, outcome=at_base_rate(network, outcome, Target(model).base_log_odds)
    )


def _own_counts(node: Node) -> Floats:
    return (0 if node.counts is None else node.counts) + 1e-9 * node.table


def _own_tables(model: Model) -> Model:
    """The model's tables as its own cases alone would have them, where it had any."""

    def own(node: Node) -> Node:
        counts = _own_counts(node)
        cases = counts.sum(axis=-1)
        return replace(node, table=counts / cases[..., np.newaxis], experience=cases)

    return Model(Network(map(own, model.network.values())))


def _pooled_node(node: Node, network: Network, models: list[Model]) -> Node:
    counts = np.zeros(node.table.shape)
    for model in models:
        if speaks_of(model, network, node.name):
            table, cases = aligned_table(model, network, node.name)
            counts += table * np.asarray(cases)[..., np.newaxis]
    # One case's worth of the node's overall shares keeps every state possible.
    return node.with_counts(counts, shares=counts.reshape(-1, len(node.states)).sum(axis=0) + 0.1)


def _pooled_outcome(
    tables: Model, outcome: Logistic, models: list[Model], priors: Sequence[Model]
) -> Logistic:
    """Each site's likelihood, allowing it its own base rate and slightly different weights."""
    size = len(outcome.coefficients)
    information, pull, seen, events = np.zeros((size, size)), *np.zeros((3, size))
    log_odds: list[Floats] = []
    for model in models:
        theirs = believed(model, outcome)
        if not theirs or theirs.information is None or theirs.pull is None:
            continue
        unclaimed = spans(tables.network, outcome.parents)
        here, there = ([0, *n] for n in shared_weights(tables.network, unclaimed, model, theirs))
        spread = np.append(_RATES_DIFFER, np.full(len(theirs.pull) - 1, _WEIGHTS_DIFFER))
        its_information, its_pull = loosened(theirs.information, theirs.pull, spread)
        information[np.ix_(here, here)] += its_information[np.ix_(there, there)]
        for total, part in (pull, its_pull), (seen, theirs.seen), (events, theirs.events):
            total[here] += 0 if part is None else part[there]
        log_odds.append(np.array([Target(model).base_log_odds, theirs.cases]))
    if not log_odds:
        raise InputError(f"None of these models has seen whether {outcome.name!r} happened.")
    values, cases = np.transpose(log_odds)
    base = float(np.average(values, weights=cases))

    belief = weight_prior(tables.network, outcome, priors, state_shares(tables, outcome), base)
    basis, shrinkage = belief.basis, Shrinkage(belief)
    of_effects = basis.T @ information @ basis, basis.T @ (pull - information @ belief.mean)
    shrinkage.update(*of_effects, _ROUNDS)
    root = shrinkage.posterior_root(of_effects[0])
    mean = belief.mean + basis @ (root @ (root.T @ of_effects[1]))
    covariance = belief.covariance(shrinkage.covariance(root, events[0]))
    learned = replace(outcome, coefficients=mean, covariance=covariance)
    learned = replace(learned, information=information, pull=pull, seen=seen, events=events)
    return at_base_rate(tables.network, learned, base)
