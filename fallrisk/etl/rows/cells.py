"""Some of a table's rows, read by the roles of their columns."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeVar
from zlib import crc32

import numpy as np
import pandas as pd

from fallrisk.answers import NO, YES
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import NEVER
from fallrisk.errors import InputError, suggestion
from fallrisk.etl.notices import TableNote
from fallrisk.etl.rows.account import Account
from fallrisk.etl.rows.skipped import ANYBODY, ID_ROLES, SkipNote
from fallrisk.etl.rows.source import Source
from fallrisk.etl.sources import FAULT, STANDING
from fallrisk.notices import Kind
from fallrisk.tables import (
    CellError,
    DateFormat,
    FormatEvidence,
    Times,
    absent_from,
    as_numbers,
    as_text,
    categorical,
    find_column,
    is_among,
    location,
    provenance,
    read_times,
    shown,
)

_TIME_ROLES = (
    *("admitted", "discharged", "born"),
    *("recorded", "time", "stop_recorded", "stop", "retracted"),
)
# When a thing was recorded shows whether its midnight is a true time, so that is read first.
_RECORDING = {"time": "recorded", "stop": "stop_recorded"}
# Within one of these limits, bad rows mark only their patients. Beyond both, the table is suspect.
FEW_PATIENTS, _FEW_OF_ALL = 3, 0.02
_UNREADABLE = "it cannot be read"
Cells = TypeVar("Cells")


class Rows:
    """The rows that `keep` leaves out start as set aside. A role with no column reads as empty."""

    def __init__(
        self,
        source: Source,
        frame: pd.DataFrame,
        account: Account,
        date_format: Mapping[str, DateFormat],
    ) -> None:
        self.source, self._frame, self.account = source, frame, account
        self.dispositions = account.open(source.kind, source.name, len(self))
        self.note(TableNote.EMPTY_ROWS, provenance(frame).empty_rows)
        self._account_for_skipped()
        self._refuse_faults()
        # For the questions that only the whole table can answer.
        self.keep_cells = {name: self._keep(name, only) for name, only in source.table.keep.items()}
        self.wanted = int(self.kept.sum())
        self.evidence: dict[str, FormatEvidence] = {}
        self._times: dict[str, Times] = {}
        for role in filter(self.has, _TIME_ROLES):
            written = date_format.get(role, DateFormat(source.date_order))
            self._times[role] = self._read_times(role, written)

    def __len__(self) -> int:
        return len(self._frame)

    def has(self, role: str) -> bool:
        return role in self.source.roles

    @property
    def kept(self) -> Bools:
        return self.dispositions.kept

    def set_aside(self, rows: Bools, reason: str) -> None:
        self.dispositions.set_aside(rows, reason)

    def note(self, kind: Kind, count: int, **details: object) -> None:
        self.account.note(kind(self.source.name, count, **details))

    def location(self, position: int) -> str:
        return location(self._frame, self._frame.index[position])

    def identities(self) -> Ints:
        """A number for each row, shared by those that were made from one row of a file or table."""
        origin = crc32(location(self._frame).encode()) << 31
        return origin + self._frame.index.to_numpy(np.int64)

    def column(self, name: str) -> pd.Series:
        if (found := find_column(self._frame, name)) is None:
            raise InputError(
                f"{location(self._frame)}: there is no column {name!r}, which "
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
        yes = is_among(text, (*YES, role))
        if (unclear := self.kept & ~yes & ~is_among(text, (*NO, ""))).any():
            row = int(unclear.argmax())
            self.skip_or_refuse(
                unclear,
                f"{self.location(row)}: the `{role}` column holds {shown(text[row])}. It takes yes "
                f"or no, true or false, 1 or 0.{advice}",
            )
        return yes

    def numbers(self, role: str) -> Floats:
        return self._read(role, as_numbers) if self.has(role) else np.full(len(self), np.nan)

    def skip_or_refuse(
        self, rows: Bools, message: str, meant: Mapping[str, Iterable[str]] = {}
    ) -> None:
        """Stop at these faulty rows, or if bad rows are skipped, note whose they are and go on.

        `meant` gives, by role, the ids that the rows stand for if their own are misspelt.
        """
        if not self.source.scope.skip_bad_rows:
            raise InputError(message) from None
        if self.people(rows) > FEW_PATIENTS and rows.sum() > _FEW_OF_ALL * len(self):
            self.source.distrust_or_refuse(self.account, message)
        # The message may quote a cell, which could be a name, and notes are stored and printed.
        self.account.note(TableNote.FAULTY_ROW(where=self.location(int(rows.argmax()))))
        self.flag_stays(rows & self.kept)
        if (rows & self.kept & self._lacks_ids()).any():
            self.account.note_unreadable(self.source.name, ANYBODY, ())
        for role, ids in meant.items():
            self.account.note_unreadable(self.source.name, role, ids)
        if self.source.kind != "stays":  # a stay with a bad cell is still a patient in a bed
            self.set_aside(rows, _UNREADABLE)

    def flag_stays(self, rows: Bools) -> None:
        """Note whose these rows are: a stay's, or else a patient's. Their scores get a caution."""
        for role in ID_ROLES if rows.any() else ():
            ids = self.text(role)
            self.account.note_unreadable(self.source.name, role, map(str, ids[rows].dropna()))
            rows = rows & (ids.codes < 0)

    def people(self, rows: Bools) -> int:
        whose = (self.text(role).codes[rows] for role in ID_ROLES)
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
            self.note(TableNote.EMPTY_TIMES, (happened[blank] < NEVER).sum(), role=role)
            known[blank] = happened[blank]
        return known

    def _read(self, role: str, read: Callable[[pd.Series], Cells]) -> Cells:
        cells = self.cells(role)
        while True:
            try:
                return read(cells)
            except CellError as error:
                self.skip_or_refuse(error.rows, str(error))
                cells = cells.mask(error.rows)

    def _lacks_ids(self) -> Bools:
        lacks: Bools = (self.text("stay").codes < 0) & (self.text("patient").codes < 0)
        return lacks

    def _account_for_skipped(self) -> None:
        if not (skipped := self.source.take_skipped()):
            return
        name = self.source.name
        for fault, role, ids in skipped:
            self.account.note_unreadable(name, role, ids)
            if not fault.rows:
                self.account.note(SkipNote.REST(name, message=fault.message))
        if records := [one.fault for one in skipped if one.fault.rows]:
            self.note(SkipNote.ROWS, len(records), message=records[0].message)
            lost = np.ones(sum(not fault.is_kept for fault in records), dtype=bool)
            self.account.open(self.source.kind, name, len(lost)).set_aside(lost, _UNREADABLE)

    def _refuse_faults(self) -> None:
        if self.source.table.view and FAULT in self._frame:
            faults = self._frame[FAULT]
            if (faulty := (faults != "").to_numpy()).any():
                self.skip_or_refuse(faulty, faults.iloc[faulty.argmax()])

    def _keep(self, name: str, values: Iterable[str]) -> set[str]:
        """Set aside the rows with other values, and give those of the values that occur."""
        cells = as_text(self.column(name))
        left_out = ~is_among(cells, values)
        if self.source.table.view and name == STANDING:
            for n in np.unique(cells.codes[left_out]):
                standing = cells.categories[n] if n >= 0 else "blank"
                self.set_aside(cells.codes == n, f"its standing is: {standing}")
        self.set_aside(left_out, f"`keep` leaves out its {name}")
        return set(values) - set(absent_from(cells.categories, values))

    def _read_times(self, role: str, date_format: DateFormat) -> Times:
        recording = self._times.get(_RECORDING.get(role, ""))
        zone, recorded = self.source.site.zone, recording.end if recording else None
        times, self.evidence[role] = self._read(
            role, partial(read_times, zone=zone, date_format=date_format, recorded=recorded)
        )
        self.note(TableNote.CLOCK_CHANGE, times.unclear, role=role)
        if role != "born" and times.start is not times.end:
            self.note(TableNote.DATES_ONLY, (times.start < times.end).sum(), role=role)
        return times
