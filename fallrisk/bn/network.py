"""A discrete Bayesian network: named nodes with declared states and a table each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.cases.inputs import Input
from fallrisk.errors import InputError, listing, suggestion

if TYPE_CHECKING:
    import networkx as nx

MOST_NODES = 5_000
MOST_STATES = 1_000
MOST_PARENTS = 30
MOST_TABLE_CELLS = 2**22
# Files round their numbers: 0.3333 three times is a distribution, 0.3 three times is a mistake.
ROUNDING_ALLOWED = 0.011


@dataclass(frozen=True, eq=False)
class Node:
    """A variable and its table, which has an axis for each parent and a last one for its states."""

    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: Floats
    # The cases behind each row of the table, prior included: the sum of its Dirichlet counts.
    experience: Floats | None = None
    # The part of those counts that came from data, cell by cell.
    counts: Floats | None = None
    # The patients observed in each cell, counted only as far as to tell that they are not few.
    patients: Floats | None = None
    # A number for each state, where the states stand for numbers.
    levels: tuple[float, ...] | None = None
    input: Input = field(default_factory=Input)

    @property
    def family(self) -> tuple[str, ...]:
        return (*self.parents, self.name)

    def with_counts(self, counts: Floats, shares: Floats) -> Node:
        """The table that these counts give, with one more case in each row spread by `shares`."""
        total = counts + shares / shares.sum()
        experience = total.sum(axis=-1)
        table = total / experience[..., np.newaxis]
        return replace(self, table=table, experience=experience, counts=counts, patients=None)


class Network(Mapping[str, Node]):
    """Nodes by name, checked to form a network, in the order given."""

    def __init__(self, nodes: Iterable[Node]) -> None:
        nodes = list(nodes)
        _refuse_repeats([node.name for node in nodes], "The network has two nodes named")
        states = {node.name: node.states for node in nodes}
        check_structure(states, {node.name: node.parents for node in nodes})
        self._nodes = {node.name: _checked(node, states) for node in nodes}

    @classmethod
    def uniform(
        cls,
        states: Mapping[str, Sequence[str]],
        parents: Mapping[str, Sequence[str]],
        inputs: Mapping[str, Input] = {},
    ) -> Network:
        """A structure whose tables say nothing yet."""
        check_structure(states, parents)
        nodes = []
        for name, own in states.items():
            above = tuple(parents.get(name, ()))
            table = np.full(table_shape(name, above, states), 1 / len(own))
            nodes.append(Node(name, tuple(own), above, table, input=inputs.get(name, Input())))
        return cls(nodes)

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        return {name: node.states for name, node in self.items()}

    @property
    def parents(self) -> dict[str, tuple[str, ...]]:
        return {name: node.parents for name, node in self.items()}

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: node.input for name, node in self.items()}

    def to_networkx(self) -> nx.DiGraph[str]:
        """The arcs as a new graph, whose nodes have their `states`."""
        import networkx as nx  # slow to import, and scoring does not need it

        graph: nx.DiGraph[str] = nx.DiGraph()
        graph.add_nodes_from((name, {"states": node.states}) for name, node in self.items())
        graph.add_edges_from((parent, name) for name in self for parent in self[name].parents)
        return graph

    def parents_first(self) -> list[Node]:
        """Every node after its parents, and otherwise in the network's order."""
        import networkx as nx

        order = nx.lexicographical_topological_sort(self.to_networkx(), key=list(self).index)
        return [self[name] for name in order]

    def __getitem__(self, name: str) -> Node:
        return self._nodes[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._nodes)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        return f"<Network of {len(self)} nodes: {listing(self)}>"


def table_shape(
    name: str, parents: Sequence[str], states: Mapping[str, Sequence[str]]
) -> tuple[int, ...]:
    """The shape of a node's table. One that is too large is refused before it exists."""
    shape = tuple(len(states[member]) for member in (*parents, name))
    if prod(shape) > MOST_TABLE_CELLS or len(parents) > MOST_PARENTS:
        raise InputError(
            f"The table of {name!r} would have {prod(shape):,} cells, from {len(parents)} parents; "
            f"the limits are {MOST_TABLE_CELLS:,} and {MOST_PARENTS}. Give it fewer parents, or "
            "make it the logistic outcome."
        )
    return shape


def check_structure(
    states: Mapping[str, Sequence[str]], parents: Mapping[str, Sequence[str]]
) -> None:
    """Refuse states and arcs that form no network."""
    if not 0 < len(states) <= MOST_NODES:
        raise InputError(f"A network needs 1 to {MOST_NODES:,} nodes; this has {len(states):,}.")
    for name, own in states.items():
        if not 0 < len(own) <= MOST_STATES:
            raise InputError(
                f"Node {name!r} has {len(own):,} states; it needs 1 to {MOST_STATES:,}. "
                "Group a measurement's values into bands."
            )
        _refuse_repeats(own, f"Node {name!r} has two states named")
    for name, above in parents.items():
        _refuse_repeats(above, f"Node {name!r} has two parents named")
        for member in (*above, name):
            if member not in states:
                raise InputError(
                    f"An arc into {name!r} names {member!r}, which is no node. "
                    + suggestion(member, states)
                )
    try:  # not by networkx, since every model that is loaded passes here
        TopologicalSorter(parents).prepare()
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise InputError(f"The arcs form a cycle: {cycle}. Remove one of them.") from None


def _refuse_repeats(names: Sequence[str], complaint: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(f"{complaint} {name!r}. Keep one.")


def _checked(node: Node, states: Mapping[str, Sequence[str]]) -> Node:
    """The node with its rows summing to one."""
    shape = table_shape(node.name, node.parents, states)
    parts = {
        "table": (node.table, shape),
        "experience": (node.experience, shape[:-1]),
        "counts": (node.counts, shape),
        "patients": (node.patients, shape),
    }
    for part, (values, needed) in parts.items():
        if values is not None and np.shape(values) != needed:
            raise InputError(
                f"The {part} of {node.name!r} has shape {np.shape(values)}, not {needed}."
            )
        if values is not None and not (np.isfinite(values) & (values >= 0)).all():
            raise InputError(f"The {part} of {node.name!r} has a negative or missing number.")
    if node.levels is not None and len(node.levels) != len(node.states):
        raise InputError(f"Node {node.name!r} needs one level for each of its states.")
    if (cuts := node.input.cuts) and not (
        len(cuts) == len(node.states) - 1 and (np.diff(cuts) > 0).all() and np.isfinite(cuts).all()
    ):
        raise InputError(f"Node {node.name!r} needs a rising cut for each state after its first.")
    if node.input.is_derived and (
        len(node.states) != 2
        or len(node.input.pair) not in (0, 2)
        or not states.keys() >= set(node.input.pair)
    ):
        raise InputError(
            f"Node {node.name!r} needs two states, and the nodes that it is made from."
        )
    totals = node.table.sum(axis=-1, keepdims=True)
    error = np.abs(totals - 1)
    if error.max() > ROUNDING_ALLOWED:
        worst = np.unravel_index(error.argmax(), error.shape)
        given = [f"{p}={states[p][s]}" for p, s in zip(node.parents, worst, strict=False)]
        raise InputError(
            f"The probabilities of {node.name!r}{' given ' * bool(given)}{listing(given)} sum to "
            f"{totals[worst]:.6g}. Make them sum to 1."
        )
    # Rows already right to rounding error are left alone, so that a saved network loads unchanged.
    return node if error.max() < 1e-13 else replace(node, table=node.table / totals)
