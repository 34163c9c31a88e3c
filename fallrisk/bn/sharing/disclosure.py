"""A copy of a model that shows no cell resting on only a few patients."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.evidence import is_ordered
from fallrisk.bn.learning.outcome import at_base_rate
from fallrisk.bn.learning.tally import MOST_PATIENTS
from fallrisk.bn.learning.weight_prior import JITTER, loosened
from fallrisk.bn.logistic import Logistic
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network, Node
from fallrisk.bn.notices import ModelNote
from fallrisk.bn.queries.target import Target
from fallrisk.bn.sharing.states import SharingNote, rare_states, without_names
from fallrisk.errors import InputError
from fallrisk.privacy import MIN_PATIENTS, is_shareable

_UNKNOWN_SPREAD = 100.0


def shareable(
    model: Model, min_patients: int = MIN_PATIENTS, *, declared: Collection[str] = ()
) -> Model:
    """Cells with fewer patients, or none, all read alike, and the others' counts are rounded.

    A parent of the logistic outcome is dropped if any of its states has too few patients with the
    event or without it, since its weights would give those counts away. Where the states have an
    order, a thin one is instead joined with its neighbours, and shares their weight.

    A state that too few patients have loses its name, unless its node is among the `declared`,
    whose states come from no record. Nothing in `about` is kept.
    """
    if not 2 <= min_patients <= MOST_PATIENTS:
        raise InputError(f"Choose a least number of patients from 2 to {MOST_PATIENTS}.")
    if not model.fit or any(node.patients is None for node in model.network.values()):
        raise InputError(
            "This model is pooled, recalibrated, imported or shared already, so it has no counts "
            "of patients to go by. Share the models that were fitted to cases."
        )
    network = Network(_blurred(node, min_patients) for node in model.network.values())
    notes = [ModelNote.SHARED(least=min_patients)]
    outcome = model.outcome and _without_thin_states(model, model.outcome, min_patients)
    if outcome and model.outcome:
        outcome = at_base_rate(network, outcome, round(Target(model).base_log_odds, 2))
        if dropped := [name for name in model.outcome.parents if name not in outcome.parents]:
            notes.append(ModelNote.WEIGHTS_WITHHELD(nodes=dropped))
    rare = {
        n: states for n, states in rare_states(model, min_patients).items() if n not in declared
    }
    if rare:
        notes.append(SharingNote.STATES_WITHHELD(nodes=list(rare)))
    fit = replace(
        model.fit,
        cases=float(rounded(np.array(model.fit.cases), min_patients)),
        objective=(),
        complete={name: round(share, 2) for name, share in model.fit.complete.items()},
        notes=tuple(map(str, notes)),
    )
    return replace(model, network=without_names(network, rare), outcome=outcome, fit=fit, about={})


def rounded(counts: Floats, step: int) -> Floats:
    """So that a hidden cell cannot be had by subtracting the others from a total."""
    return np.round(counts / (2 * step)) * 2 * step


def _blurred(node: Node, least: int) -> Node:
    assert node.patients is not None
    assert node.counts is not None
    small = ~is_shareable(node.patients, least)
    counts = np.where(small, 0, np.maximum(rounded(node.counts, least), least))
    # A state's small cells hold its rare events. Their rounded sum is spread by the rows' sizes.
    rows = tuple(range(small.ndim - 1))
    hidden = rounded((small * np.minimum(node.counts, least - 1)).sum(axis=rows), least)
    room = small * (counts.sum(axis=-1, keepdims=True) + least)
    counts += hidden * room / np.maximum(room.sum(axis=rows), 1)
    return node.with_counts(counts, shares=counts.sum(axis=rows) + least / 2)


def _without_thin_states(model: Model, outcome: Logistic, least: int) -> Logistic:
    with_event, information, pull = outcome.patients, outcome.information, outcome.pull
    if with_event is None or information is None or pull is None:
        return outcome  # it is the prior's, and no local outcome has touched it
    if not is_shareable(with_event[0], least):
        raise InputError(f"Fewer than {least} patients had the event, so this cannot be shared.")
    kept, parents = np.arange(len(pull)) == 0, []
    seen, events = np.asarray(outcome.seen), np.asarray(outcome.events)
    # Each row makes a weight the mean of those that it is joined with.
    mean, sizes = np.eye(len(pull)), np.maximum(rounded(seen, least), least)
    for parent, span in outcome.spans(model.network).items():
        node = model.network[parent]
        without_event = np.reshape(np.asarray(node.patients), (-1, len(node.states))).max(axis=0)
        run = _runs(np.minimum(with_event[span], without_event), least)
        if run.max() == len(run) - 1 or (_has_an_order(node) and run.max() > 0):
            kept[span], joined = True, (run[:, np.newaxis] == run) * sizes[span]
            mean[span, span] = joined / joined.sum(axis=1, keepdims=True)
            parents.append(parent)
    information, pull = loosened(information, pull, _UNKNOWN_SPREAD * ~kept)
    of_weights, of_sums = mean[kept], mean.T[kept]
    covariance = of_weights @ np.asarray(outcome.covariance) @ of_weights.T
    return replace(
        outcome,
        parents=tuple(parents),
        coefficients=of_weights @ outcome.coefficients,
        covariance=covariance + JITTER * np.eye(len(covariance)),
        information=of_sums @ information @ of_sums.T,
        pull=of_sums @ pull,
        seen=rounded(of_sums @ seen, least),
        events=rounded(of_sums @ events, least),
        patients=None,
    )


def _has_an_order(node: Node) -> bool:
    """Wards have none, even if they are numbered."""
    return node.input.statistic != "ward" and is_ordered(node.states)


def _runs(patients: Floats, least: int) -> Ints:
    """Neighbouring states in runs that each hold one state with enough patients, numbered from 0.

    A patient may be in several states, so their numbers cannot be added. It is -1 if none has.
    """
    enough = is_shareable(patients, least)
    run: Ints = np.minimum(np.cumsum(enough) - enough, enough.sum() - 1)
    return run
