"""What became of every row that was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints

USED = "used"
_MOST_REASONS = 255


class Fates:
    """The rows of one table. Each is used, or set aside for the first reason that is given."""

    def __init__(self, rows: int) -> None:
        self._reasons = [USED]
        self._fate = np.zeros(rows, dtype=np.uint8)

    @property
    def kept(self) -> Bools:
        kept: Bools = self._fate == 0
        return kept

    def set_aside(self, rows: Bools, reason: str) -> None:
        if reason not in self._reasons and len(self._reasons) >= _MOST_REASONS:
            reason = "another reason"
        if reason not in self._reasons:
            self._reasons.append(reason)
        if rows.any():
            self._fate += (rows & self.kept) * np.uint8(self._reasons.index(reason))

    def keep_only(self, positions: Ints, reason: str) -> None:
        others = np.ones(len(self._fate), dtype=bool)
        others[positions] = False
        self.set_aside(others, reason)

    def reason(self, row: int) -> str:
        return self._reasons[int(self._fate[row])]

    def counts(self) -> dict[str, int]:
        counts = (np.count_nonzero(self._fate == n) for n in range(len(self._reasons)))
        return {r: int(n) for r, n in zip(self._reasons, counts, strict=True) if n or r == USED}


class Account:
    """The fates of all tables' rows, and notes on what was assumed along the way."""

    def __init__(self) -> None:
        self._tables: list[tuple[str, str, Fates]] = []
        self._notes: Counter[str] = Counter()  # a remark has no count
        # By source and role, the stays or patients of rows that could not be read. An empty role
        # stands for a row that may be anybody's.
        self.spoilt: dict[tuple[str, str], set[str]] = {}

    def open(self, kind: str, source: str, rows: int) -> Fates:
        self._tables.append((kind, source, fates := Fates(rows)))
        return fates

    def note(self, source: str, count: int, what: str) -> None:
        if count:
            self._notes[f"{source}: {what}"] += count

    def remark(self, text: str) -> None:
        self._notes[text] = 0

    def absorb(self, other: Account) -> None:
        self._tables += other._tables
        self._notes.update(other._notes)
        for key, ids in other.spoilt.items():
            self.spoil(*key, ids)

    def spoil(self, source: str, role: str, ids: Iterable[str]) -> None:
        self.spoilt.setdefault((source, role), set()).update(ids)

    @property
    def notes(self) -> list[str]:
        return [f"{text}: {count:,}." if count else text for text, count in self._notes.items()]

    def table(self) -> pd.DataFrame:
        sums: dict[tuple[str, str], Counter[str]] = {}
        for kind, source, fates in self._tables:
            sums.setdefault((kind, source), Counter()).update(fates.counts())
        rows = [(*table, *count) for table, counts in sums.items() for count in counts.items()]
        return pd.DataFrame(rows, columns=["kind", "source", "fate", "rows"])
