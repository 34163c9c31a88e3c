"""Times that cannot be right or cannot show when a record was written, and duplicate records."""

import time as clock
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fallrisk.checking.entries import Entries, Hashes, row_hashes
from fallrisk.checking.notices import (
    NOTE,
    SERIOUS,
    WARNING,
    Finding,
    Leak,
    Problem,
    TimeFault,
    by_share,
)
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl import RowFault, WindowNote
from fallrisk.etl.records import FallRecords, Stays
from fallrisk.etl.site import STAYS, EventTable
from fallrisk.notices import Notice
from fallrisk.tables import normalize_text

# The reasons in the account that are faults of the table, and the topic of each.
_SET_ASIDE = {
    RowFault.ENDS_BEFORE_START: "times",
    RowFault.OUTSIDE_STAY: "times",
    RowFault.NO_TIME: "times",
    RowFault.NO_ADMISSION_TIME: "times",
    RowFault.REPEATED: "duplicates",
}
# Risks are too low by the share of falls that is lost.
_FEW_LOST, _MOST_LOST = 5, 0.1
# Parts are compared a range of hashes at a time, so that the hashes are never held twice.
_RANGES = np.arange(1, 16, dtype=np.uint64) << np.uint64(60)


class TimeCounts(NamedTuple):
    records: int
    faults: dict[TimeFault, tuple[int, str]]  # how many, and the first one's place
    unproven: int
    on_admission: int


def time_counts(entries: Entries, stays: Stays) -> TimeCounts:
    records, table = entries
    row, stay, time = (table[name].to_numpy() for name in ("row", "stay", "time"))
    start, recorded = records.rows.times("time").start[row], records.rows.times("recorded").end[row]
    timed, stamped, now = start < NEVER, recorded < NEVER, clock.time() + DAY
    stops = records.timing.stops
    faults = {
        TimeFault.BEFORE_ADMISSION: timed & (time < stays.earliest[stay]),
        TimeFault.AFTER_DISCHARGE: timed & (start > stays.discharged[stay]),
        TimeFault.RECORDED_EARLY: timed & (recorded < start),
        TimeFault.STOPS_EARLY: ~stops.had_begun[row] if stops else np.zeros(0, bool),
        TimeFault.IN_THE_FUTURE: timed & (start > now) | stamped & (recorded > now),
        TimeFault.BEFORE_BIRTH: (stays.born[stay] < NEVER) & (time < stays.born[stay]),
        TimeFault.RECORDED_LATE: timed & stamped & (recorded - time > 7 * DAY),
    }
    found = {
        fault: (int(wrong.sum()), records.rows.location(int(row[wrong.argmax()])))
        for fault, wrong in faults.items()
        if wrong.any()
    }
    on_admission = int((table["known"] <= stays.admitted[stay]).sum())
    return TimeCounts(len(row), found, int(table["unproven"].sum()), on_admission)


def impossible_times(source: str, parts: Sequence[TimeCounts]) -> Iterator[Finding]:
    records = sum(part.records for part in parts)
    for fault in TimeFault:
        if found := [part.faults[fault] for part in parts if fault in part.faults]:
            count = sum(count for count, _ in found)
            notice = fault(source, count, total=records, rows="records")
            yield Finding(by_share(count, records), "times", notice, found[0][1])


def unproven_times(
    source: str, table: EventTable, parts: Sequence[TimeCounts]
) -> Iterator[Finding]:
    """These need no falls, so they are all that a site without fall reports is told of leaks."""
    records, unproven = sum(p.records for p in parts), sum(p.unproven for p in parts)
    if table.known_at == "discharge" or unproven <= 0.9 * records:
        return
    are_diagnoses = any(normalize_text(system).startswith("icd") for system in table.system)
    if are_diagnoses and 2 * sum(part.on_admission for part in parts) > records:
        yield Finding(WARNING, "leaks", Leak.BILLING_CODES(source))
    elif table.columns.recorded:
        yield Finding(WARNING, "leaks", Leak.COPIED_TIME(source, share=unproven / records))
    else:
        yield Finding(NOTE, "leaks", Leak.NO_RECORDING_TIME(source))


def impossible_stays(stays: Stays) -> Iterator[Finding]:
    faults = {
        TimeFault.IN_THE_FUTURE: stays.earliest > clock.time() + DAY,
        TimeFault.BEFORE_BIRTH: (stays.born < NEVER) & (stays.admitted < stays.born),
    }
    for fault, wrong in faults.items():
        if count := int(wrong.sum()):
            yield Finding(
                WARNING, "times", fault(STAYS, count, total=len(stays), rows="admissions")
            )


def set_aside(account: pd.DataFrame) -> Iterator[Finding]:
    """Faults that reading has already counted, in any table."""
    account = account[account["kind"] != "fall reports"]  # `lost_falls` judges these
    totals: Counter[tuple[str, str]] = Counter()
    for kind, source, _, rows in account.to_numpy():
        totals[kind, source] += rows
    for kind, source, reason, rows in account[account["fate"].isin(_SET_ASIDE)].to_numpy():
        total, topic = totals[kind, source], _SET_ASIDE[reason]
        severity = SERIOUS if 2 * rows > total and topic == "times" else by_share(rows, total)
        notice = Problem.SET_ASIDE(source, rows, total=total, rows=kind, reason=reason)
        yield Finding(severity, topic, notice, name=f"{source}/{topic}")


def lost_falls(falls: FallRecords | None) -> Iterator[Finding]:
    for source, (lost, among, unsure) in falls.lost.items() if falls else ():
        if unsure:
            yield Finding(WARNING, "falls", Problem.UNSURE_FALLS(source, unsure))
        if lost:
            is_many = lost >= _FEW_LOST and lost > _MOST_LOST * among
            notice = Problem.LOST_FALLS(source, lost, total=among, rows="fall reports")
            severity = SERIOUS if is_many else by_share(lost, among)
            yield Finding(severity, "falls", notice, name=f"{source}/lost reports")


def gaps_in_falls(notices: Sequence[Notice]) -> Iterator[Finding]:
    for notice in notices:
        if notice.kind is WindowNote.GAP_IN_FALLS:
            gap: dict[str, Any] = dict(notice.details)
            severity = SERIOUS if gap["share"] > _MOST_LOST else WARNING
            yield Finding(
                severity, "falls", notice, name=f"falls/none from {gap['first']:%Y-%m-%d}"
            )


class RecordHashes(NamedTuple):
    hashes: Hashes  # of each record, sorted
    first_repeat: str  # its location


def record_hashes(entries: Entries) -> RecordHashes:
    records, table = entries
    row = table["row"].to_numpy()
    content = [table["code_value"].to_numpy(), records.coded.negated[row]]
    hashes = row_hashes([*content, *records.timing.take(row).arrays()])
    repeats = row[pd.Index(hashes).duplicated()]
    location = records.rows.location(int(repeats[0])) if len(repeats) else ""
    return RecordHashes(np.sort(hashes), location)


def duplicates(source: str, parts: Sequence[RecordHashes]) -> Iterator[Finding]:
    pieces = (np.split(part.hashes, np.searchsorted(part.hashes, _RANGES)) for part in parts)
    ranges = (np.sort(np.concatenate(alike)) for alike in zip(*pieces, strict=True))
    if count := sum(int((hashes[1:] == hashes[:-1]).sum()) for hashes in ranges):
        records = sum(len(part.hashes) for part in parts)
        notice = Problem.DUPLICATES(source, count, total=records)
        location = next((part.first_repeat for part in parts if part.first_repeat), "")
        yield Finding(by_share(count, records), "duplicates", notice, location)
