"""Counts of what was observed outright: of cases, and of the patients behind them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.engine import Codes, JunctionTree
from fallrisk.compiled import compiled, in_threads

FOLDS = 5
# Patients are counted only this far, which is as far as anyone calls a cell small.
MOST_PATIENTS = 11
_CELLS_AT_ONCE = 2**22


class Tally(NamedTuple):
    # By fold and table cell, from the cases in which the node and all its parents were observed.
    families: Floats
    # By state of each node.
    states: Floats


def tally(tree: JunctionTree, codes: Codes, weights: Floats, patient: Ints | None = None) -> Tally:
    """A patient's cases share a fold. Without patients, a weight is dealt out like so many rows."""
    result = Tally(np.zeros((FOLDS, tree.table_starts[-1])), np.zeros(tree.state_starts[-1]))
    fold = ((np.cumsum(weights) - weights if patient is None else patient) % FOLDS).astype(np.int8)

    def work(block: Ints, cases: slice, node: int) -> None:
        starts = tree.table_starts[node], tree.state_starts[node]
        cells = _cells(block, np.array(tree.scopes[node]), np.array(tree.shapes[node]))
        _add(cells, block[node], weights[cases], fold[cases], patient is None, *starts, *result)

    _for_each_node(tree, codes, work)
    return result


def patients(tree: JunctionTree, codes: Codes, patient: Ints, *, by_state: bool = False) -> Floats:
    """How many patients were observed in each table cell, or each state. Patient -1 is left out."""
    starts = tree.state_starts if by_state else tree.table_starts
    counts, met = np.zeros(starts[-1], np.int64), np.empty((starts[-1], MOST_PATIENTS), np.int32)

    def work(block: Ints, cases: slice, node: int) -> None:
        ours, members = slice(*starts[node : node + 2]), slice(-1 if by_state else 0, None)
        family, shape = np.array(tree.scopes[node][members]), np.array(tree.shapes[node][members])
        _meet(_cells(block, family, shape), patient[cases], counts[ours], met[ours])

    _for_each_node(tree, codes, work)
    return counts.astype(np.float64)


def _for_each_node(
    tree: JunctionTree, codes: Codes, work: Callable[[Ints, slice, int], None]
) -> None:
    size = _CELLS_AT_ONCE // len(tree.sizes)
    for start in range(0, codes.shape[1], size):
        cases = slice(start, start + size)
        block = np.ascontiguousarray(codes[:, cases], dtype=np.int16)
        list(in_threads(partial(work, block, cases), range(len(tree.sizes))))


@compiled
def _cells(codes: Ints, family: Ints, shape: Ints) -> Ints:
    """Each case's cell of a table, or -1 if any member is blank."""
    cells = np.zeros(codes.shape[1], np.int32)
    for member in range(len(family)):
        states, size = codes[family[member]], shape[member]
        for case in range(len(cells)):
            known = min(cells[case], states[case]) >= 0
            cells[case] = cells[case] * size + states[case] if known else -1
    return cells


@compiled
def _add(
    cells: Ints,
    states: Ints,
    weights: Floats,
    folds: Ints,
    deal: bool,
    first_cell: int,
    first_state: int,
    by_cell: Floats,
    by_state: Floats,
) -> None:
    for case in range(len(weights)):
        # Blanks come at random, so a weight of zero is quicker than a branch.
        by_state[first_state + max(states[case], 0)] += weights[case] * (states[case] >= 0)
        cell, weight = first_cell + max(cells[case], 0), weights[case] * (cells[case] >= 0)
        if deal and weights[case] > 1:
            each, left = weight // FOLDS, weight % FOLDS
            for n in range(FOLDS):
                by_cell[(folds[case] + n) % FOLDS, cell] += each + min(max(left - n, 0), 1)
        else:
            by_cell[folds[case], cell] += weight


@compiled
def _meet(cells: Ints, patient: Ints, counts: Ints, met: Ints) -> None:
    for case in range(len(cells)):
        cell = cells[case]
        if counts[max(cell, 0)] < MOST_PATIENTS and cell >= 0 and patient[case] >= 0:
            new = True
            for earlier in range(counts[cell]):
                new &= met[cell, earlier] != patient[case]
            met[cell, counts[cell]] = patient[case]
            counts[cell] += new
