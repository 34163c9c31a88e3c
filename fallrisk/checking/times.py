"""Times that cannot be right, and times that cannot show when a record was written."""

import time as clock
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.checking.entries import Entries
from fallrisk.checking.findings import NOTE, SERIOUS, WARNING, Finding, by_share
from fallrisk.etl import RowFault
from fallrisk.etl.records import Stays
from fallrisk.etl.site import STAYS, EventTable
from fallrisk.tables import DAY, NEVER, normalize_text

_ADVICE = {
    "are timed before admission": "check `columns.stay`, unless they are from the emergency room",
    "are timed after discharge": "check `columns.time`, since no window sees them",
    "were recorded before they happened": "check that they are not plans, and the two columns",
    "stop before they start": "check `columns.stop`, unless they are cancelled orders",
    "are timed in the future": "check `dates`, unless the dates were shifted on purpose",
    "are timed before the patient's birth": "check `dates` and `stays.columns.born`",
    "were recorded over a week late": "check that `columns.recorded` is not the time of an export",
}
# The reasons in the account that speak of a fault in the table.
_SET_ASIDE = {
    RowFault.ENDS_BEFORE_START: "times",
    RowFault.OUTSIDE_STAY: "times",
    RowFault.NO_TIME: "times",
    RowFault.NO_ADMISSION_TIME: "times",
    RowFault.REPEATED: "duplicates",
}


class Tally(NamedTuple):
    records: int
    faults: dict[str, tuple[int, str]]  # how many, and the first one's place
    unproven: int
    on_admission: int


def tally(entries: Entries, stays: Stays) -> Tally:
    records, table = entries
    row, stay, time = (table[name].to_numpy() for name in ("row", "stay", "time"))
    start, recorded = records.rows.times("time").start[row], records.rows.times("recorded").end[row]
    timed, stamped, now = start < NEVER, recorded < NEVER, clock.time() + DAY
    faults = [
        timed & (time < stays.earliest[stay]),
        timed & (start > stays.discharged[stay]),
        timed & (recorded < start),
        ~stops.had_begun[row] if (stops := records.timing.stops) else np.zeros(0, bool),
        timed & (start > now) | stamped & (recorded > now),
        (stays.born[stay] < NEVER) & (time < stays.born[stay]),
        timed & stamped & (recorded - time > 7 * DAY),
    ]
    found = {
        what: (int(wrong.sum()), records.rows.location(int(row[wrong.argmax()])))
        for what, wrong in zip(_ADVICE, faults, strict=True)
        if wrong.any()
    }
    on_admission = int((table["known"] <= stays.admitted[stay]).sum())
    return Tally(len(row), found, int(table["unproven"].sum()), on_admission)


def impossible_times(source: str, parts: Sequence[Tally]) -> Iterator[Finding]:
    records = sum(part.records for part in parts)
    for what, advice in _ADVICE.items():
        if found := [part.faults[what] for part in parts if what in part.faults]:
            count = sum(count for count, _ in found)
            message = f"{count:,} of {records:,} records {what}: {advice}."
            yield Finding(by_share(count, records), "times", source, message, found[0][1])


def unproven_times(source: str, table: EventTable, parts: Sequence[Tally]) -> Iterator[Finding]:
    """These need no falls, so they are all that a site without fall reports is told of leaks."""
    records, unproven = sum(p.records for p in parts), sum(p.unproven for p in parts)
    if table.known_at == "discharge" or unproven <= 0.9 * records:
        return
    are_diagnoses = any(normalize_text(system).startswith("icd") for system in table.system)
    if are_diagnoses and 2 * sum(part.on_admission for part in parts) > records:
        message = (
            "Most of its diagnoses count from the moment of admission, as billing codes do: set "
            "`known_at: discharge` unless they were really written then."
        )
        yield Finding(WARNING, "leaks", source, message)
    elif table.columns.recorded:
        message = (
            f"The recording time is empty or a copy of the event time in {unproven / records:.0%} "
            "of records: point `columns.recorded` at the time when each was saved."
        )
        yield Finding(WARNING, "leaks", source, message)
    else:
        message = (
            "It has no recording time, so a back-dated record would look early: set "
            "`columns.recorded`, unless `columns.time` is when each was saved."
        )
        yield Finding(NOTE, "leaks", source, message)


def impossible_stays(stays: Stays) -> Iterator[Finding]:
    faults = {
        "are timed in the future": stays.earliest > clock.time() + DAY,
        "are timed before the patient's birth": (stays.born < NEVER)
        & (stays.admitted < stays.born),
    }
    for what, wrong in faults.items():
        if count := int(wrong.sum()):
            message = f"{count:,} of {len(stays):,} admissions {what}: {_ADVICE[what]}."
            yield Finding(WARNING, "times", STAYS, message)


def set_aside(account: pd.DataFrame) -> Iterator[Finding]:
    """Faults that reading has already counted, in any table."""
    totals: Counter[tuple[str, str]] = Counter()
    for kind, source, _, rows in account.to_numpy():
        totals[kind, source] += rows
    for kind, source, fate, rows in account[account["fate"].isin(_SET_ASIDE)].to_numpy():
        total = totals[kind, source]
        message = (
            f"{rows:,} of {total:,} {kind} are set aside, each because {fate}: correct the export."
        )
        severity = SERIOUS if 2 * rows > total and _SET_ASIDE[fate] == "times" else None
        yield Finding(severity or by_share(rows, total), _SET_ASIDE[fate], source, message)
