"""Whether a fall followed each prediction time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import keyed
from fallrisk.etl.notices import WindowNote
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.rows import Account
from fallrisk.etl.windows.schedule import PredictionTimes


class Labels(NamedTuple):
    """By window."""

    fall: Ints  # 0 no, 1 yes, -1 not known
    # Falls for which this is the last prediction, so that overlapping windows count each once.
    falls: Ints
    injury: Ints  # the worst of those falls, or -1


def fall_times(falls: pd.DataFrame) -> Ints:
    """A fall with only a date is put at that day's start, before any note about it was written."""
    times: Ints = (falls["start"] + (falls["start"] < falls["end"])).to_numpy()
    return times


def label(records: SiteRecords, times: PredictionTimes, account: Account) -> Labels:
    """The account is told which falls no window counts, and why."""
    site, wards = records.site, records.wards.actual
    if not (records.falls and site.settings.falls):
        return Labels(np.full(len(times), -1), np.zeros(len(times), int), np.full(len(times), -1))
    falls, reporting = records.falls.falls, site.settings.falls.complete
    stay, start, end, injury = (falls[c].to_numpy() for c in ("stay", "start", "end", "injury"))
    dated, time = start < end, fall_times(falls)
    account.note(WindowNote.DATED_FALLS(count=dated.sum()))

    first, last = reporting.bounds(site.zone)
    in_period = (times.time >= first) & (times.end <= last)
    watched = wards.always_on(reporting.wards, times.stay, times.time, times.end - 1)
    # A fall where reports are complete stands even if it sent the patient to another ward.
    on_ward = wards.always_on(reporting.wards, stay, time - 1, time - 1)
    fell = _any_within(times, stay[on_ward], time[on_ward], time[on_ward])
    doubts = records.falls.doubts
    may_have = _any_within(times, *(doubts[c].to_numpy() for c in ("stay", "start", "end")))
    fall = np.select([~in_period, fell, watched & ~may_have], [-1, 1, 0], -1)

    dispositions = account.open("falls", "all reports", len(falls))
    # Position -1, where there is no earlier window, reads the entry appended here.
    window = np.searchsorted(keyed(times.stay, times.time), keyed(stay, time)) - 1
    has_earlier = np.append(times.stay, -1)[window] == stay
    dispositions.set_aside(~np.isin(stay, times.stay), "its stay has no window")
    dispositions.set_aside(~has_earlier, "it came before its stay's first prediction time")
    dispositions.set_aside(np.append(times.handover, 0)[window] < time, "no window covers its time")
    dispositions.set_aside(
        ~np.append(in_period, False)[window], "reports are not complete for its time"
    )
    dispositions.set_aside(~on_ward, "reports are not complete for its ward")

    worst = np.full(len(times), -1)
    np.maximum.at(worst, window[dispositions.kept], injury[dispositions.kept])
    return Labels(fall, np.bincount(window[dispositions.kept], minlength=len(times)), worst)


def _any_within(times: PredictionTimes, stay: Ints, earliest: Ints, latest: Ints) -> Bools:
    """Whether any of these spans of time, ends included, reaches into each window."""
    begun = np.searchsorted(np.sort(keyed(stay, earliest)), keyed(times.stay, times.end), "right")
    over = np.searchsorted(np.sort(keyed(stay, latest)), keyed(times.stay, times.time), "right")
    return begun > over
