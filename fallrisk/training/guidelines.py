"""The concept graph's beliefs as a model, which is every site's first prior."""

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn import Logistic, Model, Network, Node, table_shape
from fallrisk.bn.learning import at_base_rate
from fallrisk.concept_maps import FALL, ConceptGraph

# An assumption. The graph's odds ratios each stand alone, and so overlap: multiplied in full they
# would overstate risk. A site's falls, where it has any, correct this share.
SHARE_OF_LOG_ODDS = 0.4


def guideline_prior(graph: ConceptGraph, days: float) -> Model:
    """For windows that last `days`."""
    network = Network(
        Node(name, concept.states, tuple(graph.parents(name)), _table(graph, name))
        for name, concept in graph.concepts.items()
        if name != FALL
    )
    fall, parents = graph.concepts[FALL], tuple(graph.parents(FALL))
    ratios = []
    for concept in map(graph.concepts.__getitem__, parents):
        ratios += [1, *(concept.prior.odds_ratios or [1] * (len(concept.states) - 1))]
    coefficients = np.append(0, SHARE_OF_LOG_ODDS * np.log(ratios))
    outcome = Logistic(FALL, fall.states, fall.states[1], parents, coefficients)

    spared = fall.prior.shares[0] ** days
    return Model(network, at_base_rate(network, outcome, np.log((1 - spared) / spared)))


def _table(graph: ConceptGraph, name: str) -> Floats:
    """The concept's shares, with each arc's odds ratio centred on its parent's average state."""
    arcs = [arc for arc in graph.arcs if arc.child == name]
    states = {member: concept.states for member, concept in graph.concepts.items()}
    table = (
        np.ones(table_shape(name, graph.parents(name), states)) * graph.concepts[name].prior.shares
    )
    for axis, arc in enumerate(arcs):
        shares = graph.concepts[arc.parent].prior.shares
        severity = np.linspace(0, 1, len(shares))
        later_states = np.moveaxis(table[..., 1:], axis, -1)
        later_states *= arc.odds_ratio ** (severity - severity @ shares)
    normalised: Floats = table / table.sum(axis=-1, keepdims=True)
    return normalised
