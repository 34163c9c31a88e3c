"""What became of every row that was read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.notices import Notice

USED = "used"
_MOST_REASONS = 255


class RowDispositions:
    """The rows of one table. Each is used, or set aside for the first reason that is given."""

    def __init__(self, rows: int) -> None:
        self._reasons = [USED]
        self._reason_of_row = np.zeros(rows, dtype=np.uint8)

    @property
    def kept(self) -> Bools:
        kept: Bools = self._reason_of_row == 0
        return kept

    def set_aside(self, rows: Bools, reason: str) -> None:
        if reason not in self._reasons and len(self._reasons) >= _MOST_REASONS:
            reason = "another reason"
        if reason not in self._reasons:
            self._reasons.append(reason)
        if rows.any():
            self._reason_of_row += (rows & self.kept) * np.uint8(self._reasons.index(reason))

    def keep_only(self, positions: Ints, reason: str) -> None:
        others = np.ones(len(self._reason_of_row), dtype=bool)
        others[positions] = False
        self.set_aside(others, reason)

    def reason(self, row: int) -> str:
        return self._reasons[int(self._reason_of_row[row])]

    def counts(self) -> dict[str, int]:
        counts = (np.count_nonzero(self._reason_of_row == n) for n in range(len(self._reasons)))
        return {r: int(n) for r, n in zip(self._reasons, counts, strict=True) if n or r == USED}


class Account:
    """The dispositions of all tables' rows, and notices of what was assumed along the way."""

    def __init__(self) -> None:
        self._tables: list[tuple[str, str, RowDispositions]] = []
        self._counts: Counter[Notice] = Counter()
        # By source and role, the stay or patient ids on rows that could not be read. An empty role
        # stands for a row that may be anybody's.
        self.unreadable_ids: dict[tuple[str, str], set[str]] = {}

    def open(self, kind: str, source: str, rows: int) -> RowDispositions:
        self._tables.append((kind, source, dispositions := RowDispositions(rows)))
        return dispositions

    def note(self, notice: Notice) -> None:
        """Notices that differ only in their counts are added up. A count of zero is no news."""
        if notice.count != 0:
            self._counts[replace(notice, count=None)] += notice.count or 0

    def note_unreadable(self, source: str, role: str, ids: Iterable[str]) -> None:
        self.unreadable_ids.setdefault((source, role), set()).update(ids)

    def absorb(self, other: Account) -> None:
        self._tables += other._tables
        self._counts.update(other._counts)
        for key, ids in other.unreadable_ids.items():
            self.note_unreadable(*key, ids)

    @property
    def notices(self) -> list[Notice]:
        return [replace(notice, count=count or None) for notice, count in self._counts.items()]

    def table(self) -> pd.DataFrame:
        sums: dict[tuple[str, str], Counter[str]] = {}
        for kind, source, dispositions in self._tables:
            sums.setdefault((kind, source), Counter()).update(dispositions.counts())
        rows = [(*table, *count) for table, counts in sums.items() for count in counts.items()]
        return pd.DataFrame(rows, columns=["kind", "source", "fate", "rows"])
