"""Rows of evidence, run through a junction tree in blocks on all cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil, log
from typing import NamedTuple, TypeVar

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.engine import kernels
from fallrisk.bn.engine.codes import Codes
from fallrisk.bn.engine.kernels import MOST_ROWS
from fallrisk.bn.engine.tree import JunctionTree
from fallrisk.compiled import compiled, in_threads

_NO_BELIEFS = np.empty((0, 0))
Summary = TypeVar("Summary")
# Given some rows and the log probability of their evidence, the weight to count each with.
Weigher = Callable[[slice, Floats], Floats]

_MOST_MESSAGE_CELLS = 2**21
_MOST_KEPT_BYTES = 200_000_000


class Potentials:
    """One set of tables, multiplied out over the cliques."""

    def __init__(self, tree: JunctionTree, log_tables: Floats) -> None:
        self.logs = tree.to_cliques(log_tables)
        extreme = np.abs(self.logs[self.logs > -np.inf]).max(initial=0)
        self.plain = np.exp(self.logs) if extreme < log(kernels.SAFE_RANGE) else None


class Collected(NamedTuple):
    log_evidence: Floats
    # What `distribute` needs of the pass: potentials, in_logs, offsets, messages.
    state: tuple[Floats, bool, Ints, Floats]


class Plan:
    """The work that a block of rows asks of a tree. It does not depend on the tables' numbers."""

    def __init__(self, tree: JunctionTree, codes: Codes, rows: slice, share: bool) -> None:
        self.rows, self._tree = rows, tree
        block = np.ascontiguousarray(codes[:, rows], dtype=np.int16)
        pieces, runs, self._piece_of, self._first_piece, self.message_size = kernels.plan(
            tree.cliques, tree.members, block, share
        )
        self._pieces = len(pieces)
        self._program = tree.cliques, tree.members, pieces, runs
        self.bytes = pieces.nbytes + runs.nbytes + self._piece_of.nbytes

    def collect(self, potentials: Potentials) -> Collected:
        """In plain arithmetic while that is safe from underflow, and otherwise in logs."""
        offsets = np.empty((3, self._tree.widest), np.uint32)
        messages, log_factors = np.empty(self.message_size), np.empty(self._pieces)
        for values, in_logs in (potentials.plain, False), (potentials.logs, True):
            if values is not None:
                state = values, in_logs, offsets, messages
                if kernels.collect(*self._program, *state, log_factors):
                    break
        return Collected(kernels.sum_by_row(self._piece_of, self._first_piece, log_factors), state)

    def distribute(
        self, collected: Collected, weights: Floats, counts: Floats, beliefs: Floats = _NO_BELIEFS
    ) -> None:
        """Add the rows' weighted posteriors to `counts`, which has a place for each clique cell."""
        weights = np.where(collected.log_evidence > -np.inf, weights, 0)  # the impossible have none
        by_piece = kernels.sum_by_piece(self._piece_of, self._first_piece, weights, self._pieces)
        kernels.distribute(*self._program, *collected.state, by_piece, counts, beliefs)


class Batch:
    """Many cases of evidence.

    Blocks depend on the data alone and are summed in order, so no result depends on the number of
    threads. With `keep`, the blocks' plans are kept for later passes, as far as memory allows.
    """

    def __init__(self, tree: JunctionTree, codes: Codes, *, keep: bool = False) -> None:
        self.tree, self.codes = tree, codes
        self._room = _MOST_KEPT_BYTES if keep else 0
        self._kept: dict[int, list[Plan]] = {}
        most = min(MOST_ROWS, 2**22 // len(tree.cliques), 2**30 // tree.cells)
        # An even number of blocks, once there is enough work to share.
        count = 2 * ceil(len(self) / most / 2) if len(self) > most // 8 else 1
        self._blocks = _parts(slice(0, len(self)), count)

    def __len__(self) -> int:
        return int(self.codes.shape[1])

    @property
    def block_count(self) -> int:
        return len(self._blocks)

    def divided(self, count: int) -> Iterator[tuple[slice, Batch]]:
        """Batches that have this one's blocks between them, each with the rows that it took."""
        for share in _parts(slice(0, len(self._blocks)), count):
            blocks = self._blocks[share]
            rows = slice(first := blocks[0].start, blocks[-1].stop)
            part = Batch(self.tree, self.codes[:, rows], keep=True)
            part._blocks = [slice(block.start - first, block.stop - first) for block in blocks]
            yield rows, part

    def log_evidence(self, *potentials: Potentials) -> Floats:
        """The log probability of each case's evidence, a row for each set of tables."""
        result = np.empty((len(potentials), len(self)))

        def work(block: slice) -> None:
            for plan in self._shared_plans(block):
                for n, one in enumerate(potentials):
                    result[n, plan.rows] = plan.collect(one).log_evidence

        list(in_threads(work, self._blocks))
        return result

    def expected_counts(self, potentials: Potentials, weigh: Weigher) -> tuple[Floats, Floats]:
        """The weighted count expected in each table cell, and each case's log probability."""
        total, log_evidence = np.zeros(self.tree.cells), [np.empty(0)]
        for counts, logs in self.counts_by_block(potentials, lambda r, log: (weigh(r, log), log)):
            total += counts
            log_evidence += logs
        return self.tree.to_tables(total), np.concatenate(log_evidence)

    def counts_by_block(
        self, potentials: Potentials, judge: Callable[[slice, Floats], tuple[Floats, Summary]]
    ) -> Iterator[tuple[Floats, list[Summary]]]:
        """Counts by clique cell. `judge` is a `Weigher` that also gives a summary of its rows."""

        def work(block: slice) -> tuple[Floats, list[Summary]]:
            counts, summaries = np.zeros(self.tree.cells), []
            for plan in self._shared_plans(block):
                collected = plan.collect(potentials)
                weights, summary = judge(plan.rows, collected.log_evidence)
                plan.distribute(collected, weights, counts)
                summaries.append(summary)
            return counts, summaries

        return in_threads(work, self._blocks)

    def beliefs(self, potentials: Potentials) -> tuple[Floats, Floats]:
        """Each case's posterior for every state of every node, and its log probability."""
        beliefs = np.zeros((len(self), self.tree.state_starts[-1]))
        log_evidence = np.empty(len(self))

        def work(block: slice) -> None:
            counts = np.zeros(self.tree.cells)
            for plan in self._plans(block, share=False):
                collected, ours = plan.collect(potentials), beliefs[plan.rows]
                log_evidence[plan.rows] = collected.log_evidence
                plan.distribute(collected, np.ones(len(ours)), counts, ours)
                codes = np.ascontiguousarray(self.codes[:, plan.rows], dtype=np.int16)
                _enter_findings(codes, self.tree.state_starts, ours)
                ours[collected.log_evidence == -np.inf] = np.nan

        list(in_threads(work, self._blocks))
        return beliefs, log_evidence

    def _shared_plans(self, block: slice) -> list[Plan]:
        if (plans := self._kept.get(block.start)) is None:
            plans = self._plans(block, share=True)
            if (size := sum(plan.bytes for plan in plans)) < self._room:
                self._room -= size
                self._kept[block.start] = plans
        return plans

    def _plans(self, rows: slice, *, share: bool) -> list[Plan]:
        """One plan, or several if its messages would take too much memory."""
        plan = Plan(self.tree, self.codes, rows, share)
        if plan.message_size <= _MOST_MESSAGE_CELLS or rows.stop - rows.start == 1:
            return [plan]
        parts = _parts(rows, ceil(1.5 * plan.message_size / _MOST_MESSAGE_CELLS))
        return [plan for part in parts for plan in self._plans(part, share=share)]


@compiled
def _enter_findings(codes: Ints, state_starts: Ints, beliefs: Floats) -> None:
    """A state that was observed is certain."""
    for case in range(len(beliefs)):
        for node in range(len(codes)):
            if codes[node, case] >= 0:
                beliefs[case, state_starts[node] + codes[node, case]] = 1


def _parts(rows: slice, count: int) -> list[slice]:
    edges = [rows.start + (rows.stop - rows.start) * n // count for n in range(count + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]
