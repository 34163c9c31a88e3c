"""Networks to and from pgmpy, which takes seconds to import and so is imported only when used."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from fallrisk.bn.network import Network, Node
from fallrisk.errors import InputError, listing
from fallrisk.tables import spelling

if TYPE_CHECKING:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork


def to_pgmpy(network: Network) -> DiscreteBayesianNetwork:
    """The same nodes, states and tables as a pgmpy model."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network)
    model.add_edges_from((parent, name) for name in network for parent in network[name].parents)
    for node in network.values():
        cpd = TabularCPD(
            node.name,
            len(node.states),
            node.table.reshape(-1, len(node.states)).T.copy(),
            evidence=list(node.parents),
            evidence_card=list(node.table.shape[:-1]),
            state_names={member: list(network[member].states) for member in node.family},
        )
        model.add_cpds(cpd)
    return model


def from_pgmpy(model: DiscreteBayesianNetwork) -> Network:
    """A pgmpy model's network. Names become text, spelled as they would be in a table's cells."""
    from pgmpy.factors.discrete import TabularCPD

    cpds = {cpd.variable: cpd for cpd in model.cpds if isinstance(cpd, TabularCPD)}
    for name in model:
        if name not in cpds:
            raise InputError(f"Node {name!r} of the pgmpy model has no TabularCPD. Add one.")
        if set(cpds[name].variables[1:]) != set(model.predecessors(name)):
            raise InputError(
                f"The CPD of {name!r} is not conditional on exactly its parents "
                f"({listing(model.predecessors(name))}). Mend the CPD or the arcs."
            )
    return Network(_node(name, cpds) for name in model)


def _node(name: Hashable, cpds: Mapping[Hashable, TabularCPD]) -> Node:
    cpd = cpds[name]
    parents = cpd.variables[1:]
    table = np.moveaxis(np.array(cpd.values, dtype=float), 0, -1)
    for axis, parent in enumerate(parents):
        listed, declared = cpd.state_names[parent], cpds[parent].state_names[parent]
        if len(listed) != table.shape[axis] or set(listed) != set(declared):
            raise InputError(
                f"The CPD of {name!r} gives {parent!r} the states {listing(listed)}, but its own "
                f"CPD has {listing(declared)}. Make them the same."
            )
        table = table.take([listed.index(state) for state in declared], axis)
    states = tuple(map(spelling, cpd.state_names[name]))
    return Node(spelling(name), states, tuple(map(spelling, parents)), table)
