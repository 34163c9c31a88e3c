"""Carrying one model's numbers over to another structure, by name and never by position."""

from collections.abc import Sequence

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import NO_STATES
from fallrisk.bn.engine import BLANK, Batch
from fallrisk.bn.logistic import Logistic
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network
from fallrisk.errors import InputError, listing


def state_order(name: str, theirs: Sequence[str], ours: Sequence[str]) -> list[int]:
    """Where each of our states is among theirs."""
    if set(theirs) != set(ours):
        raise InputError(
            f"The prior gives {name!r} the states {listing(theirs)}, but here they are "
            f"{listing(ours)}. Give both the same states, or rename the node."
        )
    return [theirs.index(state) for state in ours]


def speaks_of(prior: Model, network: Network, name: str) -> bool:
    """Whether the prior has the node. It does not if it never met some of the node's states."""
    theirs = set(prior.states.get(name, NO_STATES))
    return theirs != set(NO_STATES) and not theirs < set(network[name].states)


def believed(prior: Model, outcome: Logistic) -> Logistic | None:
    """The prior's node for this outcome, if it has one. A plain table gives its main effects."""
    if outcome.name not in prior.states:
        return None
    state_order(outcome.name, prior.states[outcome.name], outcome.states)
    if prior.outcome and prior.outcome.name == outcome.name:
        return prior.outcome
    if any(outcome.name in above for above in prior.parents.values()):
        raise InputError(
            f"In the prior, {outcome.name!r} has children, as it does in an exported model, so it "
            "gives no weights. Use the .model file."
        )
    node = prior.network[outcome.name]
    risk = node.table[..., node.states.index(outcome.event)].clip(1e-6, 1 - 1e-6)
    log_odds = np.log(risk / (1 - risk))
    effects = [
        np.moveaxis(log_odds, n, 0).reshape(size, -1).mean(axis=1)
        for n, size in enumerate(risk.shape)
    ]
    coefficients = np.concatenate([[log_odds.mean()], *(e - e.mean() for e in effects)])
    return Logistic(node.name, node.states, outcome.event, node.parents, coefficients)


def aligned_table(prior: Model, network: Network, name: str) -> tuple[Floats, Floats | None]:
    """The prior's table and experience for a node, in a form that broadcasts to ours.

    If the parents differ, it is the prior's distribution given those of our parents that it has.
    """
    theirs, family = prior.network[name], network[name].family
    shared = [m for m in family if m in prior.network and speaks_of(prior, network, m)]
    orders = [state_order(m, prior.network[m].states, network[m].states) for m in shared]
    shape = [len(network[member].states) if member in shared else 1 for member in family]
    if set(shared) == set(theirs.family):
        axes = [theirs.family.index(member) for member in shared]
        table = theirs.table.transpose(axes)[np.ix_(*orders)]
        experience = theirs.experience
        if experience is not None:
            experience = np.transpose(experience, axes[:-1])[np.ix_(*orders[:-1])]
    else:
        joint = _joint(prior, shared, orders) + 1e-300
        table = joint / joint.sum(axis=-1, keepdims=True)
        total = None if theirs.experience is None else theirs.experience.sum()
        experience = None if total is None else total * joint.sum(axis=-1)
    if experience is None:
        return table.reshape(shape), None
    # Rows that split on a new parent share what stood behind them.
    copies = network[name].table.size / table.size
    return table.reshape(shape), np.reshape(experience, shape[:-1]) / copies


def _joint(model: Model, nodes: list[str], orders: list[list[int]]) -> Floats:
    grids = np.meshgrid(*orders, indexing="ij")
    codes = np.full((len(model.network), grids[0].size), BLANK, dtype=np.int16)
    for node, grid in zip(nodes, grids, strict=True):
        codes[list(model.network).index(node)] = grid.ravel()
    return np.exp(Batch(model.tree, codes).log_evidence(model.potentials)).reshape(grids[0].shape)


def shared_weights(
    network: Network, unclaimed: dict[str, slice], prior: Model, belief: Logistic
) -> tuple[list[int], list[int]]:
    """Our positions and the prior's, for the unclaimed parents that it has. Those are claimed."""
    ours: list[int] = []
    theirs: list[int] = []
    for parent, span in belief.spans(prior.network).items():
        if parent in unclaimed and speaks_of(prior, network, parent):
            own = unclaimed.pop(parent)
            order = state_order(parent, prior.network[parent].states, network[parent].states)
            ours += range(own.start, own.stop)
            theirs += [span.start + position for position in order]
    return ours, theirs
