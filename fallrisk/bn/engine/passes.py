"""Pass after pass over the same cases, in this process or by partition on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fallrisk.arrays import Floats
from fallrisk.bn.engine.batch import Batch, Potentials
from fallrisk.cluster import results, submit, task_slots

Summary = TypeVar("Summary")
# Given some cases' log probabilities, then their part of each column: the weight to count each
# case with, and what to report of them. It travels to workers, so it must hold no case.
Judge = Callable[..., tuple[Floats, Summary]]

# Blocks in a partition. With fewer, a task costs more than it saves; with more, it is slow to send.
_FEWEST_BLOCKS, _MOST_BLOCKS = 8, 64


class Passes:
    """A batch, and columns with a value for each of its cases.

    On a cluster they are sent once and stay there, with their plans. Each block's counts come back
    apart and are summed in order, so the result does not depend on the workers.
    """

    def __init__(self, batch: Batch, *columns: NDArray[Any]) -> None:
        self.tree, self._whole = batch.tree, _Partition(batch, columns)
        slots, blocks = task_slots(), batch.block_count
        count = min(max(slots, ceil(blocks / _MOST_BLOCKS)), blocks // _FEWEST_BLOCKS)
        self._sent = [
            submit(partial(_Partition, part, tuple(column[rows] for column in columns)))
            for rows, part in (batch.divided(count) if slots and count > 1 else ())
        ]

    def expected_counts(
        self, potentials: Potentials, judge: Judge[Summary]
    ) -> tuple[Floats, list[Summary]]:
        """The weighted count expected in each table cell, and the summaries in the cases' order."""
        blocks: Iterable[tuple[Floats, list[Summary]]]
        if self._sent:
            work = partial(_all_blocks, potentials, judge)
            blocks = chain.from_iterable(results(submit(work, part) for part in self._sent))
        else:
            blocks = self._whole.by_block(potentials, judge)
        total, summaries = np.zeros(self.tree.cells), []
        for counts, some in blocks:
            total += counts
            summaries += some
        return self.tree.to_tables(total), summaries


@dataclass(frozen=True)
class _Partition:
    batch: Batch
    columns: tuple[NDArray[Any], ...]

    def by_block(
        self, potentials: Potentials, judge: Judge[Summary]
    ) -> Iterator[tuple[Floats, list[Summary]]]:
        def judged(rows: slice, log_evidence: Floats) -> tuple[Floats, Summary]:
            return judge(log_evidence, *(column[rows] for column in self.columns))

        return self.batch.counts_by_block(potentials, judged)

    def __sizeof__(self) -> int:
        """Dask asks, and then brings each task to its partition rather than the reverse."""
        return 2 * len(self.batch) * self.batch.codes.shape[0]


def _all_blocks(
    potentials: Potentials, judge: Judge[Summary], partition: _Partition
) -> list[tuple[Floats, list[Summary]]]:
    return list(partition.by_block(potentials, judge))
