"""A part of a source of coded records: whose each is, when, and what it says."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Bools, Ints
from fallrisk.etl.instants import keyed
from fallrisk.etl.matching import Strangers, match_stays
from fallrisk.etl.rows import Rows
from fallrisk.etl.site_tables import EventTable
from fallrisk.etl.statements import Statements
from fallrisk.etl.stays import Stays
from fallrisk.tables.clocks import NEVER
from fallrisk.tables.times import Times

# Columns: stay, time, known and dated, which marks a time that is only a date. Where the source has
# them, also stop, stop_known, begun and withdrawn. A view's rows have `record`, as several may
# be the codes of one.
Timing = dict[str, NDArray[Any]]


class Records(NamedTuple):
    rows: Rows
    statements: Statements
    timing: Timing
    strangers: Strangers
    # How many have a stay and a time, and how many of those are timed outside that stay.
    timed: int
    strays: int
    wanted: Bools  # the rows that `keep` leaves in


class Versions(NamedTuple):
    """What is needed to tell which records correct which."""

    record: NDArray[np.uint64]  # a hash of stay and id, or 0 without an id
    recorded: Ints
    known: Ints


def read_records(rows: Rows, table: EventTable, stays: Stays) -> Records:
    wanted = rows.fates.kept
    stay, strangers = match_stays(rows, stays)
    start, time, _ = rows.times("time")
    if table.known_at:
        milestone = (stays.admitted if table.known_at == "admission" else stays.discharged)[stay]
        start, time, _ = rows.times("time") if rows.has("time") else Times(milestone, milestone, 0)
        known, strays = np.where(stay < 0, NEVER, np.maximum(rows.known(time), milestone)), 0
    else:
        outside = (time < stays.earliest[stay]) | (start > stays.discharged[stay])
        known, strays = rows.known(time), int((outside & rows.fates.kept & (time < NEVER)).sum())
    reason = "it has no time" if rows.has("time") else "its stay is open"
    rows.fates.set_aside(time == NEVER, reason)

    timing: Timing = {"stay": stay, "time": time, "known": known, "dated": start < time}
    if rows.has("stop"):
        timing["stop"] = stop = rows.times("stop").end
        timing["stop_known"] = rows.known(stop, "stop_recorded")
        timing["begun"] = stop >= start + (start < time)
        rows.note(((stop == NEVER) & rows.fates.kept).sum(), "empty stops, taken as still running")
    if rows.has("retracted") or rows.has("id"):
        timing["withdrawn"] = rows.times("retracted").end
    if table.view:
        timing["record"] = rows.identities()
    negated = rows.flags("negated", " A column of words such as `denies` is a `value` column.")
    statements = Statements(rows.text("system"), rows.text("code"), rows.text("value"), negated)
    if rows.source.scope.is_forgiving:
        _doubt_timeless(rows, statements, wanted)
    return Records(rows, statements, timing, strangers, int(rows.fates.kept.sum()), strays, wanted)


def _doubt_timeless(rows: Rows, statements: Statements, wanted: Bools) -> None:
    """A dose with no time would otherwise read as no dose."""
    lost = rows.timeless() & wanted & (statements.code.codes >= 0)
    maps = cache(partial(rows.source.site.source_map, rows.source.name))
    systems = np.array([*statements.system.categories, ""])[statements.system.codes[lost]]
    codes = zip(systems.tolist(), statements.code[lost], strict=True)
    lost[lost] = [maps(system).kind(code) >= 0 for system, code in codes]
    rows.doubt(lost)


def versions_of(records: Records) -> Versions:
    ids = records.rows.text("id")
    hashed = np.append(pd.util.hash_array(ids.categories.to_numpy(object)), np.uint64(0))[ids.codes]
    record = np.where(ids.codes < 0, hashed, hashed + records.timing["stay"].astype(np.uint64))
    return Versions(record, records.rows.times("recorded").end, records.timing["known"])


def corrections(parts: Sequence[Versions]) -> list[Ints]:
    """For each part, when a later version of each record became known."""
    record, recorded, known = map(np.concatenate, zip(*parts, strict=True))
    corrected = np.full(len(record), NEVER)
    several = np.flatnonzero((record > 0) & pd.Index(record).duplicated(keep=False))
    record, recorded = pd.factorize(record[several])[0], recorded[several]
    # A version with no time of its own, such as a cancellation, is known when it is recorded.
    known = np.where(known[several] == NEVER, recorded, known[several])
    version = keyed(record, np.where(recorded == NEVER, known, recorded))
    order = np.argsort(version)
    soonest = np.minimum.accumulate(keyed(record, known)[order][::-1])[::-1]
    following = np.searchsorted(version[order], version, side="right")
    later = np.append(soonest, np.iinfo(np.int64).max // 2)[following] - keyed(record, 0 * record)
    corrected[several] = np.minimum(later, NEVER)  # another record's key lies beyond NEVER
    return np.split(corrected, np.cumsum([len(part.record) for part in parts])[:-1])
