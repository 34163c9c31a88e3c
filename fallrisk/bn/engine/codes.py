"""Evidence as state numbers: a row for each node, a column for each case, and -1 for a blank."""

from collections.abc import Sequence
from itertools import permutations
from typing import Protocol

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.bn.engine.tree import JunctionTree
from fallrisk.compiled import compiled

BLANK = -1
Cases = slice | Ints


class Codes(Protocol):
    """An array, or anything that can make `codes[:, cases]` when asked."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: tuple[slice, Cases], /) -> Ints: ...


class TableCodes:
    """Made block by block from a table's own category numbers, so that it is never held twice."""

    def __init__(self, columns: Sequence[tuple[Ints, Ints]], cases: int) -> None:
        """For each node: its cells' categories, and each category's state with the blank's last."""
        self.columns = columns
        self.shape = len(columns), cases

    def __getitem__(self, key: tuple[slice, Cases], /) -> Ints:
        columns = [(cells[key[1]], states) for cells, states in self.columns[key[0]]]
        block = np.empty((len(columns), len(columns[0][0])), np.int16)
        for row, (cells, states) in zip(block, columns, strict=True):
            _look_up(states, cells, row)
        return block


@compiled
def _look_up(table: Ints, keys: Ints, found: Ints) -> None:
    """Several times quicker than NumPy, which would first widen every key to 64 bits."""
    for n in range(len(keys)):
        found[n] = table[keys[n]]


def moral_graph(tree: JunctionTree) -> tuple[Ints, Ints]:
    """Each node's neighbours, end to end, and where each node's start."""
    pairs = sorted({pair for scope in tree.scopes for pair in permutations(scope, 2)})
    node, neighbour = np.array(pairs, dtype=int).reshape(-1, 2).T
    return neighbour.copy(), np.searchsorted(node, np.arange(len(tree.sizes) + 1))


class RelevantTo:
    """Codes in which whatever findings shield from a blank node is put in its first state.

    That leaves the node's posterior as it was, provided no table has a zero, and makes cases far
    more alike, so that they share more of their work.
    """

    def __init__(self, node: int, graph: tuple[Ints, Ints], codes: Codes) -> None:
        self._node, self._graph, self._codes = node, graph, codes
        self.shape = codes.shape

    def __getitem__(self, key: tuple[slice, Cases], /) -> Ints:
        block = np.array(self._codes[key], dtype=np.int16, order="C")
        _clear_the_rest(block, self._node, *self._graph)
        return block


@compiled
def _clear_the_rest(codes: Ints, node: int, neighbours: Ints, starts: Ints) -> None:
    """Spread from the node through blanks, in all cases at once, until nothing new is reached."""
    nodes, cases = codes.shape
    reached, waiting = np.zeros((nodes, cases), np.int16), np.zeros(nodes, np.int16)
    reached[node, :] = waiting[node] = busy = 1
    while busy:
        busy = 0
        for a in range(nodes):
            if waiting[a]:
                waiting[a], here, states = 0, reached[a], codes[a]
                for b in neighbours[starts[a] : starts[a + 1]]:
                    there, news = reached[b], 0
                    for case in range(cases):
                        new = here[case] & (states[case] < 0) & ~there[case]
                        there[case] |= new
                        news |= new
                    waiting[b] |= news
                    busy |= news
    for a in range(nodes):
        for case in range(cases):
            codes[a, case] *= reached[a, case]
