"""Which stay each fall report belongs to, and what is left in doubt when it has none."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.notices import RowFault
from fallrisk.etl.records.stay_linkage import find_stays, stay_at
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import Rows
from fallrisk.etl.site import Falls, FallTable

_FEW_OUTSIDE_STAY = 10
# A report timed when its patient was not in may be of a fall this much earlier or later.
_MISTIMING = 3 * DAY
# Or this much, if that reaches none of the patient's stays. No report is filed later than this.
_LONGEST_DELAY = 30 * DAY
_USUAL_DELAY, _YEAR = 7 * DAY, 365 * DAY


class LostReports(NamedTuple):
    """The reports that have no stay, among those of the days that the run is about."""

    lost: int
    among: int
    unsure: int  # not lost if they are of other stays, as `other_stays` allows


class Placement(NamedTuple):
    stay: Ints  # by row, or -1
    doubts: pd.DataFrame  # stay, start, end: when a report with no place may have been a fall
    lost: LostReports


class _Reports(NamedTuple):
    """By row. A stay or a patient is a position among the usable ones, or -1."""

    start: Ints
    end: Ints
    recorded: Ints
    named: Ints  # the stay that it names
    patient: Ints
    names_unlisted: Bools  # it has a stay id that `stays` lacks


def place_reports(rows: Rows, table: FallTable, settings: Falls, stays: Stays) -> Placement:
    """The reports that have no stay are set aside."""
    stands = rows.kept & (rows.times("retracted").end == NEVER)
    reports = _read_reports(rows, stays)
    stay = _place_or_set_aside(rows, reports, stays)
    is_placed, is_unplaced = stands & rows.kept, stands & ~rows.kept

    likely = _likely_stay(reports, stays)
    may_be_other = table.other_stays & (likely < 0) & (reports.start < NEVER)
    is_lost = is_unplaced & ~may_be_other
    is_unsure = is_unplaced & may_be_other & ~reports.names_unlisted
    is_unsure &= _stay_near(reports, _LONGEST_DELAY, stays) >= 0

    matters = _in_period(
        reports.start, likely, settings.complete.bounds(rows.source.site.zone), stays
    )
    counts = (int((one & matters).sum()) for one in (is_lost, is_lost | is_placed, is_unsure))
    return Placement(
        stay, _doubts(reports, likely, is_lost | is_unsure, stays), LostReports(*counts)
    )


def _read_reports(rows: Rows, stays: Stays) -> _Reports:
    start, end, _ = rows.times("time")
    ids = rows.text("stay")
    named = _positions(ids, stays.ids)
    patient = _positions(rows.text("patient"), stays.patient.categories)
    patient = np.where(named >= 0, stays.patient.codes[named], patient)
    names_unlisted = (ids.codes >= 0) & ~ids.isin(stays.listed["stay"])
    return _Reports(start, end, rows.times("recorded").end, named, patient, names_unlisted)


def _place_or_set_aside(rows: Rows, reports: _Reports, stays: Stays) -> Ints:
    """The stay that each names if it was open at the time, or else the one its patient was in."""
    start, end, patient = reports.start, reports.end, reports.patient
    # Its stay's id may be mistyped, or be that of another encounter of the same patient.
    stay = find_stays(rows, stays, by_patient=reports.names_unlisted & (patient >= 0))
    rows.set_aside(start == NEVER, RowFault.NO_TIME)
    dated = start < end
    is_outside = (end - dated < stays.earliest[stay]) | (start + dated > stays.discharged[stay])
    stay = np.where(is_outside, stay_at(patient, start + dated, end, stays), stay)
    _set_aside_outside_stay(rows, stay < 0)
    return stay


def _likely_stay(reports: _Reports, stays: Stays) -> Ints:
    """The stay that a report is of if its time is wrong: by its id, its filing, or another year."""
    start, end, recorded, named, patient, names_unlisted = reports
    is_filed = recorded < NEVER
    is_refuted = is_filed & ((recorded < start - DAY) | (recorded > end + _LONGEST_DELAY))
    # Having no time, a report has `start` at NEVER, which any filing refutes.
    clues = [(is_refuted, recorded - _USUAL_DELAY, recorded + 1)]
    for shift in -_YEAR, _YEAR:
        clues.append((~is_filed & ~names_unlisted, start + shift - DAY, end + shift + DAY))
    likely = named
    for applies, first, last in clues:
        seeking = np.where(applies & (likely < 0), patient, -1)
        likely = np.maximum(likely, _stay_during(seeking, first, last, stays))
    return likely


def _stay_near(reports: _Reports, reach: int, stays: Stays) -> Ints:
    return _stay_during(reports.patient, reports.start - reach, reports.end + reach, stays)


def _stay_during(patient: Ints, first: Ints, last: Ints, stays: Stays) -> Ints:
    is_timed = (first > -NEVER) & (last < NEVER)
    return stay_at(np.where(is_timed, patient, -1), first * is_timed, last * is_timed, stays)


def _doubts(reports: _Reports, likely: Ints, chosen: Bools, stays: Stays) -> pd.DataFrame:
    """All of a report's likely stay, or else its patient's days around its time."""
    of_stays = pd.DataFrame({"stay": likely, "start": -NEVER, "end": NEVER})
    reach = np.where(_stay_near(reports, _MISTIMING, stays) >= 0, _MISTIMING, _LONGEST_DELAY)
    is_timed = reports.start < NEVER
    start = np.where(is_timed, reports.start - reach, -NEVER)
    end = np.where(is_timed, reports.end + reach, reports.recorded)
    spans = pd.DataFrame({"patient": reports.patient, "start": start, "end": end})
    by_patient = (reports.named < 0) & ((likely < 0) | ~is_timed)
    return pd.concat(
        [in_each_stay(spans[chosen & by_patient], stays), of_stays[chosen & (likely >= 0)]]
    )


def in_each_stay(spans: pd.DataFrame, stays: Stays) -> pd.DataFrame:
    """Spans of patients' time, as a row for each of that patient's stays."""
    stay = np.flatnonzero(np.isin(stays.patient.codes, spans["patient"]))
    theirs = pd.DataFrame({"stay": stay, "patient": stays.patient.codes[stay]})
    return spans.merge(theirs, on="patient")[["stay", "start", "end"]]


def _positions(ids: pd.Categorical, among: pd.Index) -> Ints:
    found: Ints = np.append(among.get_indexer(ids.categories), -1)[ids.codes]
    return found


def _in_period(time: Ints, likely: Ints, complete: tuple[int, int], stays: Stays) -> Bools:
    """By a report's time, or by its likely stay, since its time may be what is wrong."""
    first, after = complete
    first = max(first, stays.scope.first, int(stays.earliest.min()))
    last = min(after - 1, stays.scope.last, int(stays.discharged.max()))
    overlaps = (stays.discharged >= first) & (stays.admitted <= last)
    by_time = (time == NEVER) | ((time >= first) & (time <= last))
    inside: Bools = by_time | ((likely >= 0) & overlaps[likely])
    return inside


def _set_aside_outside_stay(rows: Rows, outside: Bools) -> None:
    """With most of them outside, the column or its format is wrong and nothing can use it."""
    outside = outside & rows.kept
    reports = int(rows.kept.sum())
    if outside.sum() > max(_FEW_OUTSIDE_STAY, reports / 2):
        rows.source.distrust_or_refuse(
            rows.account,
            f"{rows.location(int(outside.argmax()))}: {outside.sum():,} of {reports:,} reports are "
            "timed outside their stay. Check its `time`, `stay` and `dates`.",
        )
    rows.set_aside(outside, RowFault.OUTSIDE_STAY)
