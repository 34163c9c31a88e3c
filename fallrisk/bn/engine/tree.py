"""A junction tree: an order of elimination that keeps cliques small, laid out in flat arrays."""

from __future__ import annotations

import heapq
from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations
from math import inf, prod

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.engine.kernels import CLIQUE, MEMBER
from fallrisk.bn.network import Network
from fallrisk.errors import InputError, listing

MOST_CELLS = 2**25

# For each variable in the order of elimination, its neighbours at that moment.
Elimination = dict[int, set[int]]
_Cost = Callable[[int, int], tuple[float, float]]


@dataclass
class _Clique:
    # Those shared with the parent come first: they are the last to be eliminated.
    variables: list[int]
    shared: int
    children: list[_Clique] = field(default_factory=list)
    tables: list[int] = field(default_factory=list)

    @property
    def separator(self) -> list[int]:
        return self.variables[: self.shared]


class JunctionTree:
    """The structure behind a product of tables, each over the variables of one scope.

    The tables' numbers travel apart from it, as one flat vector, so that one tree serves every
    pass of learning. A node's own table has its parents first and the node last.
    """

    def __init__(
        self, names: Sequence[str], sizes: Sequence[int], scopes: Sequence[Sequence[int]]
    ) -> None:
        self.sizes, self.scopes = sizes, scopes
        self.elimination = triangulate(names, sizes, scopes)
        self.shapes = [tuple(sizes[variable] for variable in scope) for scope in scopes]
        self.table_starts = _starts(map(prod, self.shapes))
        self.state_starts = _starts(sizes)
        # For each number of the flat vector: its row of its table, and its state among all nodes'.
        widths = np.concatenate([np.full(prod(shape[:-1]), shape[-1]) for shape in self.shapes])
        self.row_of = np.repeat(np.arange(len(widths)), widths)
        self.state_of = np.concatenate(
            [
                np.tile(np.arange(shape[-1]), prod(shape[:-1])) + self.state_starts[scope[-1]]
                for scope, shape in zip(scopes, self.shapes, strict=True)
            ]
        )
        self._lay_out(_binary_tree(self.elimination, sizes, scopes))

    def flat(self, tables: Iterable[Floats]) -> Floats:
        return np.concatenate([table.ravel() for table in tables])

    def tables(self, flat: Floats) -> list[Floats]:
        parts = np.split(flat, self.table_starts[1:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self.shapes, strict=True)]

    def row_sums(self, flat: Floats) -> Floats:
        """For each number, the sum of its row."""
        return _sums(self.row_of, flat, 0)[self.row_of]

    def state_sums(self, flat: Floats) -> Floats:
        """Counts by table cell, summed to counts by state."""
        return _sums(self.state_of, flat, self.state_starts[-1])

    def to_cliques(self, log_tables: Floats) -> Floats:
        """For each cell of each clique, the log of the product of its tables."""
        return _sums(self._clique_cell, log_tables[self._table_cell], self.cells)

    def to_tables(self, counts: Floats) -> Floats:
        """Counts by clique cell, summed to counts by table cell."""
        return _sums(self._table_cell, counts[self._clique_cell], self.table_starts[-1])

    def _lay_out(self, cliques: list[_Clique]) -> None:
        position = {id(clique): n for n, clique in enumerate(cliques)}
        records, clique_cells, table_cells = [], [], []
        members: list[tuple[int, int, int, int]] = []
        self.cells = 0
        for clique in cliques:
            shape = [self.sizes[variable] for variable in clique.variables]
            children, masks = [-1, -1], [0, 0]
            for side, child in enumerate(clique.children):
                children[side] = position[id(child)]
                masks[side] = sum(1 << clique.variables.index(v) for v in child.separator)
            first, size = len(members), prod(shape)
            records.append((first, len(shape), clique.shared, self.cells, size, children, masks))
            for n, variable in enumerate(clique.variables):
                stride = prod(shape[n + 1 :])
                members.append((variable, shape[n], stride, self.state_starts[variable]))
            for table in clique.tables:
                clique_cells.append(np.arange(self.cells, self.cells + size, dtype=np.int32))
                table_cells.append(self._cells_of(table, clique.variables, shape))
            self.cells += size
        self.cliques, self.members = np.array(records, CLIQUE), np.array(members, MEMBER)
        self.widest = int(self.cliques["cells"].max())
        self._clique_cell = np.concatenate(clique_cells)
        self._table_cell = np.concatenate(table_cells)

    def _cells_of(self, table: int, variables: list[int], shape: list[int]) -> Ints:
        """The table's cell under each cell of a clique."""
        scope = self.scopes[table]
        cells = np.arange(*self.table_starts[table : table + 2], dtype=np.int32)
        in_order = np.argsort([variables.index(variable) for variable in scope])
        spread = [size if v in scope else 1 for v, size in zip(variables, shape, strict=True)]
        cells = cells.reshape(self.shapes[table]).transpose(in_order).reshape(spread)
        return np.broadcast_to(cells, shape).ravel()


def junction_tree(network: Network) -> JunctionTree:
    """The tree of a network's structure, with a table for each node in the network's order."""
    position = {name: n for n, name in enumerate(network)}
    sizes = tuple(len(node.states) for node in network.values())
    scopes = tuple(tuple(position[name] for name in node.family) for node in network.values())
    return _remembered(tuple(network), sizes, scopes)


_remembered = lru_cache(maxsize=8)(JunctionTree)


def _starts(lengths: Iterable[int]) -> Ints:
    return np.cumsum([0, *lengths])


def _sums(groups: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def _binary_tree(
    elimination: Elimination, sizes: Sequence[int], scopes: Sequence[Sequence[int]]
) -> list[_Clique]:
    """Cliques with at most two children each, listed children first."""
    turn = {variable: n for n, variable in enumerate(elimination)}

    def ordered(variables: Iterable[int]) -> list[int]:
        return sorted(variables, key=lambda variable: -turn[variable])

    def cells(*cliques: _Clique) -> int:
        return prod(sizes[v] for v in {v for clique in cliques for v in clique.separator})

    waiting: dict[int, list[_Clique]] = {variable: [] for variable in elimination}
    tables: dict[int, list[int]] = {variable: [] for variable in elimination}
    for table, scope in enumerate(scopes):
        tables[ordered(scope)[-1]].append(table)
    cliques = []
    for variable, others in elimination.items():
        children = sorted(waiting[variable], key=cells)
        if len(children) == 1 and children[0].shared == len(others) + 1:
            clique = children[0]  # it has all these variables already
            clique.shared -= 1
        else:
            while len(children) > 2:
                # Join the smallest with whichever of the next few adds least to it.
                first = children.pop(0)
                growth = [cells(first, other) for other in children[:16]]
                second = children.pop(growth.index(min(growth)))
                union = ordered({*first.separator, *second.separator})
                cliques.append(joined := _Clique(union, len(union), [first, second]))
                insort(children, joined, key=cells)
            cliques.append(clique := _Clique([*ordered(others), variable], len(others), children))
        clique.tables += tables[variable]
        if others:
            waiting[clique.separator[-1]].append(clique)
    return cliques


def triangulate(
    names: Sequence[str], sizes: Sequence[int], scopes: Sequence[Sequence[int]]
) -> Elimination:
    """The better of two greedy orders. A network that is too wide for both is refused."""
    sizes = [max(size, 2) for size in sizes]  # so that the limit on cells limits a clique's nodes

    def cliques(elimination: Elimination) -> list[list[int]]:
        return [[variable, *sorted(others)] for variable, others in elimination.items()]

    def cells(clique: list[int]) -> int:
        return prod(sizes[variable] for variable in clique)

    def total(elimination: Elimination) -> int:
        return sum(map(cells, cliques(elimination)))

    costs: list[_Cost] = [lambda fill, size: (fill, size), lambda fill, size: (size, fill)]
    best = min((_eliminate(sizes, scopes, cost) for cost in costs), key=total)
    if total(best) > MOST_CELLS:
        widest = max(cliques(best), key=cells)
        raise InputError(
            f"The network is too wide for exact inference: it needs a table of {cells(widest):,} "
            f"cells over {len(widest)} nodes ({listing((names[v] for v in widest), 40)}), and all "
            f"such tables together may have {MOST_CELLS:,}. Remove arcs among those nodes, or "
            "merge their states."
        )
    return best


def _eliminate(sizes: Sequence[int], scopes: Sequence[Sequence[int]], cost: _Cost) -> Elimination:
    """Stops at the first clique that is beyond the limits."""
    neighbours: list[set[int]] = [set() for _ in sizes]
    for scope in scopes:
        for variable in scope:
            neighbours[variable].update(set(scope) - {variable})

    def score(variable: int) -> tuple[float, float]:
        near = neighbours[variable]
        if len(near) > MOST_CELLS.bit_length():
            return inf, len(near)
        absent = [(a, b) for a, b in combinations(near, 2) if b not in neighbours[a]]
        size = sizes[variable] * prod(sizes[other] for other in near)
        return cost(sum(sizes[a] * sizes[b] for a, b in absent), size)

    scores = {variable: score(variable) for variable in range(len(sizes))}
    queue = sorted((value, variable) for variable, value in scores.items())
    elimination: Elimination = {}
    while queue:
        value, variable = heapq.heappop(queue)
        if variable in elimination or value != scores[variable]:
            continue
        near = elimination[variable] = neighbours[variable]
        if prod(sizes[other] for other in near) > MOST_CELLS:
            break
        changed = set(near)
        for a, b in combinations(near, 2):
            if b not in neighbours[a]:
                changed |= neighbours[a] & neighbours[b]
                neighbours[a].add(b)
                neighbours[b].add(a)
        for other in near:
            neighbours[other].remove(variable)
        for other in changed - {variable}:
            scores[other] = score(other)
            heapq.heappush(queue, (scores[other], other))
    return elimination
