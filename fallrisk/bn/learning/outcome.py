"""Learning the logistic outcome, or taking it from a prior when no case has a label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.evidence import find_node, find_state, split_finding
from fallrisk.bn.engine import BLANK, Batch, Codes
from fallrisk.bn.learning.alignment import believed
from fallrisk.bn.learning.structure import Structure
from fallrisk.bn.learning.tally import tally
from fallrisk.bn.learning.weight_prior import WeightPrior, weight_prior
from fallrisk.bn.learning.weights import Likelihood, fit_weights
from fallrisk.bn.logistic import MOST_WEIGHTS, Logistic, Tilt
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network
from fallrisk.bn.queries.target import Target
from fallrisk.errors import InputError, listing


def unfitted_outcome(structure: Structure, outcome: str) -> Logistic:
    """The node that `NODE=STATE` names, checked to be a binary leaf."""
    written, state = split_finding(outcome)
    name = find_node(written, structure.states)
    states, parents = tuple(structure.states[name]), tuple(structure.parents.get(name, ()))
    event = states[find_state(name, state, structure.states)]
    if len(states) != 2:
        raise InputError(
            f"A logistic outcome has two states, but {name!r} has {len(states)}: {listing(states)}."
        )
    if children := [child for child, above in structure.parents.items() if name in above]:
        raise InputError(
            f"A logistic outcome is a leaf, but {name!r} has arcs to {listing(children)}. "
            "Remove them, or fit plain tables."
        )
    size = sum(len(structure.states[parent]) for parent in parents)
    if size > MOST_WEIGHTS:
        raise InputError(
            f"The parents of {name!r} have {size:,} states in all, and the limit is "
            f"{MOST_WEIGHTS:,}. Group each measurement's values into bands."
        )
    return Logistic(name, states, event, parents, np.zeros(1 + size))


def learn_outcome(
    tables: Model,
    outcome: Logistic,
    priors: Sequence[Model],
    batch: Batch,
    labels: Ints,
    weights: Floats,
    prior: WeightPrior | None = None,
) -> Logistic:
    """Fit the outcome over a model of the other nodes. `prior` replaces the usual one."""
    tilt = Tilt(tables.network, outcome.parents)
    happened, weights = labels == outcome.states.index(outcome.event), weights * (labels >= 0)
    seen = _by_state(tilt, batch.codes, weights)
    events = _by_state(tilt, batch.codes[:, np.flatnonzero(happened)], weights[happened])
    outcome = replace(outcome, seen=seen, events=events)
    log_odds = np.log((events[0] + 0.5) / (seen[0] - events[0] + 0.5))
    source = next((model for model in priors if believed(model, outcome)), None)
    if not source and not seen[0]:
        raise InputError(
            f"No case says whether {outcome.name!r} happened, and no prior model has that outcome. "
            "Fill in its column, or give such a prior."
        )
    if not prior:
        shares = state_shares(tables, outcome)
        prior = weight_prior(tables.network, outcome, priors, shares, log_odds)
        if source:
            prior = replace(prior, mean=_with_believed_rate(tables, outcome, prior.mean, source))
    outcome = replace(outcome, coefficients=prior.mean, covariance=prior.covariance())
    if not seen[0]:
        return outcome
    likelihood = Likelihood(batch, tilt, tables.log_tables, happened, weights)
    start = at_base_rate(tables.network, outcome, log_odds).coefficients
    mean, covariance, converged, information, pull = fit_weights(likelihood, prior, start)
    outcome = replace(outcome, coefficients=mean, covariance=covariance, converged=converged)
    return replace(outcome, information=information, pull=pull)


def state_shares(tables: Model, outcome: Logistic) -> Floats:
    """How common each weight's state is."""
    nothing_known = Batch(tables.tree, np.full((len(tables.network), 1), BLANK))
    beliefs = nothing_known.beliefs(tables.potentials)[0]
    return beliefs.take(Tilt(tables.network, outcome.parents).states)


def at_base_rate(network: Network, outcome: Logistic, log_odds: float) -> Logistic:
    """The outcome with the intercept that gives these log odds when nothing is known."""
    coefficients = outcome.coefficients.copy()
    coefficients[0] += log_odds - Target(Model(network, outcome)).base_log_odds
    return replace(outcome, coefficients=coefficients)


def _by_state(tilt: Tilt, codes: Codes, weights: Floats) -> Floats:
    """The total weight, then the weight of the cases seen in each state of each parent."""
    seen = tally(tilt.tree, codes, weights)
    return np.append(weights.sum(), seen.states[tilt.states])


def _with_believed_rate(tables: Model, outcome: Logistic, mean: Floats, source: Model) -> Floats:
    theirs = believed(source, outcome)
    only_assumed = source.outcome and source.outcome.covariance is None
    if theirs and not only_assumed and set(theirs.parents) == set(outcome.parents):
        intercept = theirs.coefficients[0] * (1 if theirs.event == outcome.event else -1)
        return np.append(intercept, mean[1:])
    # Its intercept belongs to other parents or to an assumed population. Keep its base rate.
    log_odds = np.clip(Target(source, f"{outcome.name}={outcome.event}").base_log_odds, -20, 20)
    return at_base_rate(tables.network, replace(outcome, coefficients=mean), log_odds).coefficients
