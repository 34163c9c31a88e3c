"""A part of a source of coded records: whose each is, when, and what it says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import ArrayTable, Bools, Ints
from fallrisk.clocks import NEVER, keyed
from fallrisk.etl.notices import RecordNote, RowFault
from fallrisk.etl.records.code_mapping import CodedValues
from fallrisk.etl.records.stay_linkage import UnmatchedIds, match_stays
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import Rows
from fallrisk.etl.site import EventTable
from fallrisk.tables import Times, notation_of


@dataclass(frozen=True, eq=False)
class Stops(ArrayTable):
    time: Ints
    known: Ints
    had_begun: Bools  # what was stopped before it started never took effect


@dataclass(frozen=True, eq=False, kw_only=True)
class Timing(ArrayTable):
    """Whose each record is, and when. What a source has no column for is None."""

    stay: Ints
    time: Ints
    known: Ints  # once it had both happened and been recorded
    dated: Bools  # whether its time is only a date
    stops: Stops | None = None
    withdrawn: Ints | None = None  # when it was retracted or corrected
    record: Ints | None = None  # shared by rows that are the codes of one record in an export


class EventRows(NamedTuple):
    rows: Rows
    coded: CodedValues
    timing: Timing
    unmatched: UnmatchedIds
    # How many have a stay and a time, and how many of those are timed outside that stay.
    timed: int
    outside_stay: int
    wanted: Bools  # the rows that `keep` leaves in


class Versions(NamedTuple):
    """What is needed to tell which records correct which."""

    record: NDArray[np.uint64]  # a hash of stay and id, or 0 without an id
    recorded: Ints
    known: Ints


def read_event_rows(rows: Rows, table: EventTable, stays: Stays) -> EventRows:
    wanted = rows.kept
    stay, unmatched = match_stays(rows, stays)
    start, time, _ = rows.times("time")
    if table.known_at:
        milestone = (stays.admitted if table.known_at == "admission" else stays.discharged)[stay]
        start, time, _ = rows.times("time") if rows.has("time") else Times(milestone, milestone, 0)
        known, outside_stay = np.where(stay < 0, NEVER, np.maximum(rows.known(time), milestone)), 0
    else:
        outside = (time < stays.earliest[stay]) | (start > stays.discharged[stay])
        known, outside_stay = (
            rows.known(time),
            int((outside & rows.kept & (time < NEVER)).sum()),
        )
    reason = RowFault.NO_TIME if rows.has("time") else "its stay is open"
    rows.set_aside(time == NEVER, reason)

    timing = Timing(
        stay=stay,
        time=time,
        known=known,
        dated=start < time,
        stops=_stops(rows, start + (start < time)) if rows.has("stop") else None,
        withdrawn=rows.times("retracted").end if rows.has("retracted") or rows.has("id") else None,
        record=rows.identities() if table.view else None,
    )
    negated = rows.flags("negated", " A column of words such as `denies` is a `value` column.")
    coded = CodedValues(rows.text("system"), rows.text("code"), rows.text("value"), negated)
    if rows.has("value"):
        notation = notation_of(rows.cells("value"), coded.value.categories)
        unit = rows.text("unit") if rows.has("unit") else None
        coded = coded._replace(unit=unit, notation=notation)
    if rows.source.scope.skip_bad_rows:
        _flag_timeless(rows, coded, wanted)
    return EventRows(rows, coded, timing, unmatched, int(rows.kept.sum()), outside_stay, wanted)


def _stops(rows: Rows, begins: Ints) -> Stops:
    stop = rows.times("stop").end
    stops = Stops(stop, rows.known(stop, "stop_recorded"), had_begun=stop >= begins)
    rows.note(RecordNote.EMPTY_STOPS, ((stop == NEVER) & rows.kept).sum())
    return stops


def _flag_timeless(rows: Rows, coded: CodedValues, wanted: Bools) -> None:
    """A dose with no time would otherwise read as no dose."""
    lost = rows.timeless() & wanted & (coded.code.codes >= 0)
    maps = cache(partial(rows.source.site.source_map, rows.source.name))
    systems = np.array([*coded.system.categories, ""])[coded.system.codes[lost]]
    codes = zip(systems.tolist(), coded.code[lost], strict=True)
    lost[lost] = [maps(system).kind(code) >= 0 for system, code in codes]
    rows.flag_stays(lost)


def versions_of(records: EventRows) -> Versions:
    ids = records.rows.text("id")
    hashed = np.append(pd.util.hash_array(ids.categories.to_numpy(object)), np.uint64(0))[ids.codes]
    record = np.where(ids.codes < 0, hashed, hashed + records.timing.stay.astype(np.uint64))
    return Versions(record, records.rows.times("recorded").end, records.timing.known)


def corrections(parts: Sequence[Versions]) -> list[Ints]:
    """For each part, when a later version of each record became known."""
    record, recorded, known = map(np.concatenate, zip(*parts, strict=True))
    corrected = np.full(len(record), NEVER)
    several = np.flatnonzero((record > 0) & pd.Index(record).duplicated(keep=False))
    record, recorded = pd.factorize(record[several])[0], recorded[several]
    # A version with no time of its own, such as a cancellation, is known when it is recorded.
    known = np.where(known[several] == NEVER, recorded, known[several])
    version = keyed(record, np.where(recorded == NEVER, known, recorded))
    # In order of version, find the soonest that any later version of the same record was known.
    order = np.argsort(version)
    soonest = np.minimum.accumulate(keyed(record, known)[order][::-1])[::-1]
    following = np.searchsorted(version[order], version, side="right")
    later = np.append(soonest, np.iinfo(np.int64).max // 2)[following] - keyed(record, 0 * record)
    corrected[several] = np.minimum(later, NEVER)  # another record's key lies beyond NEVER
    return np.split(corrected, np.cumsum([len(part.record) for part in parts])[:-1])
