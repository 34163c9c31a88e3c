"""A network as a file declares it, checked piece by piece so that mistakes keep their line."""

from collections.abc import Sequence
from math import prod

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.names import MOST_NAME_CHARACTERS
from fallrisk.bn.exchange.statements import LineError, excerpt, on_line
from fallrisk.bn.network import MOST_NODES, Network, Node, check_structure, table_shape
from fallrisk.errors import InputError, suggestion

# In all tables together: a default row or a noisy-MAX node makes a large table from a few bytes.
MOST_CELLS = 2**24
_COMPARED_CHARACTERS = 60  # finding the nearest name takes quadratic time


class Draft:
    """Declare every node's states; then, for each, ask for its table's shape and add it."""

    def __init__(self) -> None:
        self.states: dict[str, tuple[str, ...]] = {}
        self._lines: dict[str, int] = {}
        self._nodes: dict[str, Node] = {}
        self._cells = 0

    def declare(self, name: str, states: Sequence[str], line: int) -> None:
        with on_line(line):
            if not all(0 < len(word) <= MOST_NAME_CHARACTERS for word in (name, *states)):
                raise InputError(
                    f"node {excerpt(name)} and each of its states need a name of 1 to "
                    f"{MOST_NAME_CHARACTERS:,} characters."
                )
            if name in self.states:
                raise InputError(f"node {name!r} is also on line {self._lines[name]}. Keep one.")
            if len(self.states) == MOST_NODES:
                raise InputError(f"a network may have at most {MOST_NODES:,} nodes.")
            check_structure({name: states}, {})
        self.states[name] = tuple(states)
        self._lines[name] = line

    def shape(self, name: str, parents: Sequence[str], line: int) -> tuple[int, ...]:
        with on_line(line):
            for member in (name, *parents):
                if member not in self.states:
                    nearest = suggestion(member[:_COMPARED_CHARACTERS], self.states)
                    raise InputError(f"there is no chance node {excerpt(member)}. {nearest}")
            if name in self._nodes:
                raise InputError(f"node {name!r} has a table already. Keep one.")
            family = {member: self.states[member] for member in (name, *parents)}
            check_structure(family, {name: parents})
            shape = table_shape(name, parents, family)
            self._cells += prod(shape)
            check_cells(self._cells)
        return shape

    def add(
        self,
        name: str,
        parents: Sequence[str],
        table: Floats,
        experience: Floats | None = None,
        levels: tuple[float, ...] | None = None,
    ) -> None:
        states = self.states[name]
        self._nodes[name] = Node(name, states, tuple(parents), table, experience, levels=levels)

    def network(self) -> Network:
        for name, line in self._lines.items():
            if name not in self._nodes:
                raise no_table(name, line)
        return Network(self._nodes[name] for name in self.states)


def check_cells(cells: int) -> None:
    if cells > MOST_CELLS:
        raise InputError(f"a file's tables may have {MOST_CELLS:,} cells in all. Use fewer arcs.")


def certain_table(
    name: str, states: Sequence[str], results: Sequence[str], shape: tuple[int, ...], line: int
) -> Floats:
    """The table of a deterministic node, from its state for each combination of its parents'."""
    if len(results) != prod(shape[:-1]):
        raise LineError(
            line,
            f"node {name!r} needs {prod(shape[:-1]):,} resulting states, but has "
            f"{len(results):,}. Check its parents.",
        )
    positions = {state: position for position, state in enumerate(states)}
    table = np.zeros((len(results), len(states)))
    try:
        table[np.arange(len(results)), [positions[result] for result in results]] = 1
    except KeyError as error:
        raise no_state(name, error.args[0], states, line) from None
    return table.reshape(shape)


def no_state(name: str, state: str, states: Sequence[str], line: int) -> LineError:
    nearest = suggestion(state[:_COMPARED_CHARACTERS], states)
    return LineError(line, f"node {name!r} has no state {excerpt(state)}. {nearest}")


def no_table(name: str, line: int) -> LineError:
    return LineError(
        line, f"node {name!r} has no table. Fill it in, or turn its equation into a table."
    )


def unsupported(name: str, kind: str, line: int) -> LineError:
    return LineError(
        line,
        f"{excerpt(name)} is a node of kind {excerpt(kind.lower())}, and only discrete chance "
        "nodes are read. Remove it, or make it a chance node with states and a table.",
    )
