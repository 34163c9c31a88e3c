"""Some of a table's rows, read by the roles of their columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar
from zlib import crc32

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.errors import InputError, suggestion
from fallrisk.etl.account import Account
from fallrisk.etl.source import Source
from fallrisk.etl.standards.view import FAULT, STANDING
from fallrisk.tables import as_numbers, as_text, categorical, find_column, fold, place
from fallrisk.tables.cells import CellError, shown
from fallrisk.tables.clocks import NEVER
from fallrisk.tables.times import Habits, Signs, Times, read_times

_TIME_ROLES = (
    *("admitted", "discharged", "born"),
    *("time", "recorded", "stop", "stop_recorded", "retracted"),
)
# Even a forgiving run stops beyond both, since the whole table is then suspect.
FEW_PATIENTS, _FEW_OF_ALL = 3, 0.02
Cells = TypeVar("Cells")
_YES = ("yes", "y", "true", "t", "1")
_NO = ("", "no", "n", "false", "f", "0")


class Rows:
    """The rows that `keep` leaves out start as set aside. A role with no column reads as empty."""

    def __init__(
        self, source: Source, frame: pd.DataFrame, account: Account, habits: Mapping[str, Habits]
    ) -> None:
        self.source, self._frame, self._account = source, frame, account
        self.fates = account.open(source.kind, source.name, len(self))
        self.note(frame.attrs.get("empty_rows", 0), "empty rows skipped")
        self._account_for_broken_rows()
        self._refuse_faults()
        # For the questions that only the whole table can answer.
        self.keep_cells = {name: self._keep(name, only) for name, only in source.table.keep.items()}
        self.wanted = int(self.fates.kept.sum())
        self.signs: dict[str, Signs] = {}
        self._times = {
            role: self._read_times(role, habits.get(role, Habits(source.date_order)))
            for role in filter(self.has, _TIME_ROLES)
        }

    def __len__(self) -> int:
        return len(self._frame)

    def has(self, role: str) -> bool:
        return role in self.source.roles

    def note(self, count: int, what: str) -> None:
        self._account.note(self.source.name, int(count), what)

    def place(self, position: int) -> str:
        return place(self._frame, self._frame.index[position])

    def identities(self) -> Ints:
        """A number for each row, shared by those that were made from one row of a file or table."""
        origin = crc32(place(self._frame).encode()) << 31
        return origin + self._frame.index.to_numpy(np.int64)

    def column(self, name: str) -> pd.Series:
        if (found := find_column(self._frame, name)) is None:
            raise InputError(
                f"{place(self._frame)}: there is no column {name!r}, which "
                f"{self.source.site.path.name} names. "
                + suggestion(name, map(str, self._frame.columns))
            )
        return self._frame[found]

    def cells(self, role: str) -> pd.Series:
        return self.column(self.source.roles[role])

    def text(self, role: str) -> pd.Categorical:
        if self.has(role):
            return as_text(self.cells(role))
        return categorical(np.full(len(self), -1, dtype=np.int8), [])

    def flags(self, role: str, advice: str = "") -> Bools:
        """A column of yes or no. An empty cell is no, and the role's own name is yes."""
        if not self.has(role):
            return np.zeros(len(self), dtype=bool)
        text = self.text(role)
        yes = is_among(text, (*_YES, role))
        if (unclear := self.fates.kept & ~yes & ~is_among(text, _NO)).any():
            row = int(unclear.argmax())
            self.refuse(
                unclear,
                f"{self.place(row)}: the `{role}` column holds {shown(text[row])}. It takes yes or "
                f"no, true or false, 1 or 0.{advice}",
            )
        return yes

    def numbers(self, role: str) -> Floats:
        return self._read(role, as_numbers) if self.has(role) else np.full(len(self), np.nan)

    def refuse(self, rows: Bools, message: str, meant: Mapping[str, Iterable[str]] = {}) -> None:
        """Stop at these faulty rows, or in a forgiving run note whose they are and go on.

        `meant` gives, by role, the ids that the rows stand for if their own are misspelt.
        """
        is_few = self.people(rows) <= FEW_PATIENTS or rows.sum() <= _FEW_OF_ALL * len(self)
        if not (self.source.scope.is_forgiving and is_few):
            raise InputError(message) from None
        # The message may quote a cell, which could be a name, and notes are stored and printed.
        self._account.remark(f"{self.place(int(rows.argmax()))} is faulty: see `fallrisk check`.")
        self.doubt(rows & self.fates.kept)
        for role, ids in meant.items():
            self._account.spoil(self.source.name, role, ids)
        if self.source.kind != "stays":  # whose patient is still there, less that cell
            self.fates.set_aside(rows, "it cannot be read")

    def doubt(self, rows: Bools) -> None:
        """Note whose these rows are: a stay's, or else a patient's. Their scores get a caution."""
        for role in ("stay", "patient") if rows.any() else ():
            ids = self.text(role)
            self._account.spoil(self.source.name, role, map(str, ids[rows].dropna()))
            rows = rows & (ids.codes < 0)

    def people(self, rows: Bools) -> int:
        whose = (self.text(role).codes[rows] for role in ("stay", "patient"))
        return len(set(zip(*whose, strict=True)))

    def timeless(self) -> Bools:
        """The rows with an empty `time`, less those that were retracted."""
        is_blank = (self.times("time").end == NEVER) & (self.times("retracted").end == NEVER)
        timeless: Bools = is_blank & self.has("time")
        return timeless

    def times(self, role: str) -> Times:
        never = np.broadcast_to(np.int64(NEVER), len(self))
        return self._times.get(role, Times(never, never, 0))

    def known(self, happened: Ints, role: str = "recorded") -> Ints:
        """When each row was known: once it had both happened and been recorded."""
        if not self.has(role):
            return happened
        recorded = self.times(role).end
        known: Ints = np.maximum(happened, recorded)
        if (blank := recorded == NEVER).any():
            self.note((happened[blank] < NEVER).sum(), f"empty `{role}` times, taken as on time")
            known[blank] = happened[blank]
        return known

    def _read(self, role: str, read: Callable[[pd.Series], Cells]) -> Cells:
        cells = self.cells(role)
        while True:
            try:
                return read(cells)
            except CellError as error:
                self.refuse(error.rows, str(error))
                cells = cells.mask(error.rows)

    def _account_for_broken_rows(self) -> None:
        """Any cell of a row that has too many or too few may be its id."""
        if broken := self._frame.attrs.get("broken_rows"):
            self.note(len(broken), "rows skipped, as they have too many or too few cells")
            role = "" if self.source.kind == "stays" else "stay" if self.has("stay") else "patient"
            self._account.spoil(self.source.name, role, (cell for row in broken for cell in row))

    def _refuse_faults(self) -> None:
        if self.source.table.view and FAULT in self._frame:
            faults = self._frame[FAULT]
            if (faulty := (faults != "").to_numpy()).any():
                self.refuse(faulty, faults.iloc[faulty.argmax()])

    def _keep(self, name: str, values: Iterable[str]) -> set[str]:
        """Set aside the rows with other values, and give those of the values that occur."""
        cells = as_text(self.column(name))
        left_out = ~is_among(cells, values)
        if self.source.table.view and name == STANDING:
            for n in np.unique(cells.codes[left_out]):
                standing = cells.categories[n] if n >= 0 else "blank"
                self.fates.set_aside(cells.codes == n, f"its standing is: {standing}")
        self.fates.set_aside(left_out, f"`keep` leaves out its {name}")
        return set(values) - set(absent_from(cells.categories, values))

    def _read_times(self, role: str, habits: Habits) -> Times:
        times, self.signs[role] = self._read(
            role, partial(read_times, zone=self.source.site.zone, habits=habits)
        )
        self.note(times.unclear, f"`{role}` times at a change of the clocks, taken as the later")
        if role != "born" and times.start is not times.end:
            self.note((times.start < times.end).sum(), f"`{role}` cells with only a date")
        return times


def absent_from(present: Iterable[str], names: Iterable[str]) -> list[str]:
    """The names in a setting that match nothing in the records, as a misspelt one would."""
    folded = {"", *map(fold, present)}
    return [name for name in names if fold(name) not in folded]


def is_among(text: pd.Categorical, values: Iterable[str]) -> Bools:
    """Which cells are one of the values, whatever the letter case. An empty cell is `""`."""
    wanted = {fold(value) for value in values}
    among: Bools = np.array([fold(one) in wanted for one in (*text.categories, "")])[text.codes]
    return among
