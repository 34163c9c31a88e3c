"""Whose the records are that a source's reader has had to skip."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from fallrisk.notices import Kind
from fallrisk.tables import Fault, as_text, find_column, normalize_text

ID_ROLES = ("stay", "patient")
ANYBODY = ""  # in the place of a role


class SkipNote(Kind):
    ROWS = "{source}: records that cannot be read: {count}. The first is {message}"
    REST = "{source}: some or all of it is missing. {message}"
    THROUGHOUT = "{source}: too much of it is faulty to prove an absence: see `fallrisk check`."


class Skipped(NamedTuple):
    fault: Fault
    role: str
    ids: Collection[str]


class Attribution:
    """Gathers the faults of one reading of a source, and finds whose each is."""

    def __init__(
        self,
        columns: Mapping[str, str],
        raw_columns: Mapping[str, Collection[str]],
        expected: Mapping[str, Collection[str]],
        listing_columns: Collection[str],
    ) -> None:
        """By role: the id's column in the parts, its names in the files, and some known ids.

        Only the table of stays has `listing_columns`, without which a row lists nobody.
        """
        self._columns, self._raw_columns, self._expected = columns, raw_columns, expected
        self._listing = set(map(normalize_text, listing_columns))
        self._faults: dict[str, Fault] = {}  # by message, as a reader may pass over a file twice
        self._known: dict[str, set[str]] = {role: set() for role in ID_ROLES}

    @property
    def has_any(self) -> bool:
        return bool(self._faults)

    def add(self, fault: Fault) -> None:
        self._faults.setdefault(fault.message, fault)

    def learn_ids(self, part: pd.DataFrame) -> None:
        """A cell that is out of its place is taken for an id only if another row has that id."""
        if not (cells := {cell for fault in self._faults.values() for cell in fault.loose}):
            return
        for role, name in self._columns.items():
            self._known[role] |= cells.intersection(self._expected.get(role, ()))
            if (column := find_column(part, name)) is not None:
                self._known[role] |= cells.intersection(as_text(part[column]).categories)

    def skipped(self) -> Iterator[Skipped]:
        return (Skipped(fault, *self._whose(fault)) for fault in self._faults.values())

    def _whose(self, fault: Fault) -> tuple[str, Collection[str]]:
        if not fault.is_needed:
            return "stay", ()
        is_lost = not fault.is_kept or self._listing & set(map(normalize_text, fault.unread))
        if self._listing and is_lost:
            return ANYBODY, ()  # its patient is on no list, so only a mark on all can tell of it
        named = {normalize_text(name): cell for name, cell in fault.named.items()}
        for role, names in self._raw_columns.items():
            cells = pd.Series([named.get(normalize_text(name)) for name in names], dtype="str")
            if ids := list(as_text(cells).categories):
                return role, ids
        for role in ID_ROLES:
            if self._known[role].intersection(fault.loose):
                return role, fault.loose
        return ANYBODY, ()
