"""Short names for array types, tables of arrays, and grouping by an integer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def positions(keys: Ints) -> dict[int, Ints]:
    """Where each distinct key is."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts[1:]), strict=False))


@dataclass(frozen=True, eq=False)
class ArrayTable:
    """A base for tables whose fields are read-only arrays of one length, such tables, or None."""

    def __post_init__(self) -> None:
        for cells in self.arrays():
            cells.flags.writeable = False

    def arrays(self) -> Iterator[NDArray[Any]]:
        for field in filter(lambda field: field is not None, vars(self).values()):
            yield from field.arrays() if isinstance(field, ArrayTable) else [field]

    def take(self, rows: Ints) -> Self:
        return replace(self, **{n: c.take(rows) for n, c in vars(self).items() if c is not None})
