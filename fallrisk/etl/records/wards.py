"""Where each patient was: as it happened, and as it was known at the time."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import NEVER, keyed, time_of
from fallrisk.errors import InputError, listing
from fallrisk.etl.notices import RecordNote, RowFault
from fallrisk.etl.records.stay_linkage import find_stays
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import Account, Rows, read_whole
from fallrisk.etl.site import TRANSFERS, Site
from fallrisk.tables import absent_from, is_among, normalize_text

_HOUR = 3600


@dataclass(frozen=True)
class WardTimeline:
    """Spells on a ward, sorted by stay and start. Each lasts until the next of its stay."""

    key: Ints
    ward: pd.Categorical
    department: pd.Categorical

    @property
    def starts(self) -> Ints:
        """When each spell starts, which for a stay's first is -NEVER."""
        return time_of(self.key)

    def spell(self, stay: Ints, time: Ints) -> Ints:
        return np.searchsorted(self.key, keyed(stay, time), side="right") - 1

    def always_on(self, wards: Collection[str] | None, stay: Ints, start: Ints, end: Ints) -> Bools:
        """Whether the patient was on one of these wards from start to end. None is any ward."""
        if wards is None:
            return np.ones(len(stay), dtype=bool)
        elsewhere = np.append(0, np.cumsum(~is_among(self.ward, wards)))
        always: Bools = elsewhere[self.spell(stay, end) + 1] == elsewhere[self.spell(stay, start)]
        return always

    def moved(self, stay: Ints, start: Ints, end: Ints) -> Bools:
        """Whether the patient went from one ward to another after start, and by end."""
        ward = self.ward.codes
        # Where `stays` names no ward, the first transfer only says where the patient is.
        was_placed = (ward >= 0) | (self.starts > -NEVER)
        moves = np.append(0, np.cumsum((ward[1:] != ward[:-1]) & was_placed[:-1]))
        moved: Bools = moves[self.spell(stay, end)] > moves[self.spell(stay, start)]
        return moved


class Wards(NamedTuple):
    actual: WardTimeline
    known: WardTimeline
    transfers: pd.DataFrame  # stay, known


def read_wards(site: Site, stays: Stays, account: Account) -> Wards:
    spells = pd.DataFrame({"ward": stays.ward, "department": stays.department}, dtype="str")
    spells = spells.assign(stay=np.arange(len(stays)), time=-NEVER, known=-NEVER)
    is_filtered = not stays.are_all_listed
    if site.settings.transfers:
        source = stays.source(site, site.settings.transfers, "transfers", TRANSFERS)
        rows, is_filtered = read_whole(source, account), source.is_filtered
        stay, time, ward = find_stays(rows, stays), rows.times("time").end, rows.text("ward")
        rows.set_aside(time == NEVER, RowFault.NO_TIME)
        rows.note(RecordNote.UNKNOWN_WARDS, _moves_to_nowhere(rows, stay, time, stays))
        moves = pd.DataFrame({"ward": ward, "department": rows.text("department")}, dtype="str")
        moves = moves.assign(stay=stay, time=time, known=rows.known(time))
        spells = pd.concat([spells, moves[rows.kept]])
    spells["ward"] = _one_spelling(spells["ward"])
    if not (is_filtered and stays.scope.is_short):
        _check_wards(site, set(spells["ward"].dropna()), account)
        _check_departments(site, set(spells["department"].dropna()), account)
    # Of two moves at one time the last counts, so one that names its ward goes last.
    order = ["stay", "time", "known", "ward", "department"]
    spells = spells.sort_values(order, na_position="first", ignore_index=True)
    transfers = spells.loc[spells["known"] > -NEVER, ["stay", "known"]]
    return Wards(_timeline(spells, "time"), _timeline(spells, "known"), transfers)


def _moves_to_nowhere(rows: Rows, stay: Ints, time: Ints, stays: Stays) -> int:
    """Many exports write a discharge as a transfer with no ward, and that is no fault."""
    is_still_in = stays.discharged[stay] - time > _HOUR
    return int((rows.kept & (rows.text("ward").codes < 0) & is_still_in).sum())


def _timeline(spells: pd.DataFrame, clock: str) -> WardTimeline:
    # A move that is known no sooner than a later move was never the latest news.
    key = keyed(spells["stay"].to_numpy(), spells[clock].to_numpy())
    soonest_later = np.append(np.minimum.accumulate(key[::-1])[-2::-1], np.iinfo(np.int64).max)
    spells = spells[current := key < soonest_later]
    department = spells.groupby("stay")["department"].ffill()
    return WardTimeline(key[current], pd.Categorical(spells["ward"]), pd.Categorical(department))


def _one_spelling(names: pd.Series) -> pd.Series:
    """`7a` and `7A` are one ward."""
    distinct = sorted(names.dropna().unique())
    first = {normalize_text(name): name for name in reversed(distinct)}
    return names.map({name: first[normalize_text(name)] for name in distinct}).astype("str")


def _check_wards(site: Site, present: set[str], account: Account) -> None:
    """A list of wards that matches none would quietly empty the cohort or blank every label."""
    settings = site.settings
    lists = {f"events.{name}.covers": table.covers.wards for name, table in settings.events.items()}
    lists["cohort"] = settings.cohort.wards
    lists["falls.complete"] = settings.falls.complete.wards if settings.falls else None
    for setting, wards in lists.items():
        unmatched = absent_from(present, wards or ())
        if wards is not None and len(unmatched) == len(wards):
            raise InputError(
                f"{site.path}: {setting}.wards names no ward that a patient was on. "
                f"The records have: {listing(sorted(present)) or 'no wards'}."
            )
        if unmatched:
            account.note(RecordNote.UNUSED_WARDS(setting, names=unmatched))


def _check_departments(site: Site, present: set[str], account: Account) -> None:
    unmatched = absent_from(present, site.settings.cohort.exclude_departments)
    if unmatched and not present:
        raise InputError(
            f"{site.path}: cohort.exclude_departments: the records have no departments. "
            "Give `stays` or `transfers` a `department` column."
        )
    if unmatched:
        account.note(RecordNote.UNUSED_DEPARTMENTS(names=unmatched))
