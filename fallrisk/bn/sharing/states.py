"""The names of states, which may be text from a record. Those that few patients have stay home."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from fallrisk.answers import NO, YES
from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import NO_STATES
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network, Node
from fallrisk.notices import Kind
from fallrisk.privacy import is_shareable
from fallrisk.tables import normalize_text

_WITHHELD = "(withheld {})"
_COMMON_WORDS = {*YES, *NO, *NO_STATES}


class SharingNote(Kind):
    STATES_WITHHELD = "Too few patients for some of their states to be named: {nodes:60}."


def patients_by_state(model: Model, name: str) -> Floats:
    """At least so many. A patient may be in several cells, so the fullest one is taken."""
    most = np.zeros(len(model.network[name].states))
    for node in model.network.values():
        if name in node.family and node.patients is not None:
            by_state = np.moveaxis(node.patients, node.family.index(name), 0)
            most = np.maximum(most, by_state.reshape(len(most), -1).max(axis=1))
    if (outcome := model.outcome) and name in outcome.parents and outcome.patients is not None:
        most = np.maximum(most, outcome.patients[outcome.spans(model.network)[name]])
    return most


def rare_states(model: Model, min_patients: int) -> dict[str, set[str]]:
    """By node, the states that may have come from the cells of only a few patients."""
    never_observed = model.fit.never_observed if model.fit else ()
    rare = {}
    for name, node in model.network.items():
        if node.patients is None or node.input.cuts or node.input.is_derived:
            continue
        enough = is_shareable(patients_by_state(model, name), min_patients)
        thin = (
            state for state, is_common in zip(node.states, enough, strict=True) if not is_common
        )
        states = {state for state in thin if normalize_text(state) not in _COMMON_WORDS}
        if states and name not in never_observed:
            rare[name] = states
    return rare


def without_names(network: Network, states: Mapping[str, Collection[str]]) -> Network:
    """Each of these states keeps its place and its numbers, and is named after that place."""

    def renamed(node: Node) -> Node:
        if not (hidden := states.get(node.name)):
            return node
        names = tuple(
            _WITHHELD.format(n) if state in hidden else state for n, state in enumerate(node.states)
        )
        return replace(node, states=names, levels=None)

    return Network(map(renamed, network.values()))
