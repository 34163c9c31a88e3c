"""Which stay each fall report belongs to, and what is left in doubt when it has none."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.errors import InputError
from fallrisk.etl.notices import RowFault
from fallrisk.etl.records.stay_linkage import find_stays, stay_at
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import Rows
from fallrisk.etl.site import Falls, FallTable

_FEW_OUTSIDE_STAY = 10
# A report timed when its patient was not in may be of a fall this much earlier or later.
_MISTIMING = 3 * DAY


class LostReports(NamedTuple):
    """The reports that have no stay, among those of the days that the run is about."""

    lost: int
    among: int


class Placement(NamedTuple):
    stay: Ints  # by row, or -1
    doubts: pd.DataFrame  # stay, start, end: when a report with no place may have been a fall
    lost: LostReports


def place_reports(rows: Rows, table: FallTable, settings: Falls, stays: Stays) -> Placement:
    """The reports that have no stay are set aside."""
    start, end, _ = rows.times("time")
    stands = rows.kept & (rows.times("retracted").end == NEVER)
    stay_ids, patient_ids = rows.text("stay"), rows.text("patient")
    named = _positions(stay_ids, stays.ids)
    patient = _positions(patient_ids, stays.patient.categories)
    # Its stay's id may be mistyped, or be that of another encounter of the same patient.
    is_unlisted = (stay_ids.codes >= 0) & ~stay_ids.isin(stays.listed["stay"])
    stay = find_stays(rows, stays, by_patient=is_unlisted & (patient >= 0))
    patient = np.where(named >= 0, stays.patient.codes[named], patient)
    rows.set_aside(start == NEVER, RowFault.NO_TIME)
    dated = start < end
    is_outside = (end - dated < stays.earliest[stay]) | (start + dated > stays.discharged[stay])
    stay = np.where(is_outside, stay_at(patient, start + dated, end, stays), stay)
    _set_aside_outside_stay(rows, stay < 0)

    # Some reports are rightly not of these stays, and others went with a stay's own faulty row.
    is_explained = stay_ids.isin(stays.unusable["stay"].dropna())
    is_explained |= (named < 0) & patient_ids.isin(stays.unusable["patient"].dropna())
    is_explained |= table.other_stays & (named < 0) & (start < NEVER)
    is_lost = stands & ~rows.kept & ~is_explained
    is_timed = start < NEVER
    spans = {"patient": patient, "start": np.where(is_timed, start - _MISTIMING, -NEVER)}
    spans["end"] = np.where(is_timed, end + _MISTIMING, rows.times("recorded").end)
    of_patients = in_each_stay(pd.DataFrame(spans)[is_lost & (named < 0)], stays)
    of_stays = pd.DataFrame({"stay": named[is_lost & (named >= 0)], "start": -NEVER, "end": NEVER})
    matters = stands & (~is_timed | _in_period(rows, named, settings, stays))
    lost = LostReports(int((is_lost & matters).sum()), int((matters & (is_lost | rows.kept)).sum()))
    return Placement(stay, pd.concat([of_patients, of_stays]), lost)


def in_each_stay(spans: pd.DataFrame, stays: Stays) -> pd.DataFrame:
    """Spans of patients' time, as a row for each of that patient's stays."""
    stay = np.flatnonzero(np.isin(stays.patient.codes, spans["patient"]))
    theirs = pd.DataFrame({"stay": stay, "patient": stays.patient.codes[stay]})
    return spans.merge(theirs, on="patient")[["stay", "start", "end"]]


def _positions(ids: pd.Categorical, among: pd.Index) -> Ints:
    found: Ints = np.append(among.get_indexer(ids.categories), -1)[ids.codes]
    return found


def _in_period(rows: Rows, named: Ints, settings: Falls, stays: Stays) -> Bools:
    """By a report's time, or by the stay that it names, since its time may be what is wrong."""
    time = rows.times("time").start
    first, after = settings.complete.bounds(rows.source.site.zone)
    first = max(first, stays.scope.first, int(stays.earliest.min()))
    last = min(after - 1, stays.scope.last, int(stays.discharged.max()))
    by_stay = (named >= 0) & (stays.discharged[named] >= first) & (stays.admitted[named] <= last)
    inside: Bools = by_stay | ((time >= first) & (time <= last))
    return inside


def _set_aside_outside_stay(rows: Rows, outside: Bools) -> None:
    """With most of them outside, the column or its format is wrong and nothing can use it."""
    outside = outside & rows.kept
    reports = int(rows.kept.sum())
    if outside.sum() > max(_FEW_OUTSIDE_STAY, reports / 2):
        raise InputError(
            f"{rows.location(int(outside.argmax()))}: {outside.sum():,} of {reports:,} reports are "
            "timed outside their stay. Check its `time`, `stay` and `dates`."
        )
    rows.set_aside(outside, RowFault.OUTSIDE_STAY)
