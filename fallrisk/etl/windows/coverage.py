"""Where a source's lack of a record means `no`."""

import numpy as np

from fallrisk.arrays import Bools, Ints
from fallrisk.etl.records import Feed, WardTimeline
from fallrisk.etl.windows.schedule import PredictionTimes
from fallrisk.tables import NEVER


def covered(
    feed: Feed, times: PredictionTimes, since: Ints, wards: WardTimeline, zone: str
) -> Bools:
    """Whether the source would have shown any record from `since` up to each prediction time.

    This is an input like any other, so it rests only on what was known at that time.
    """
    if feed.covers is None:
        return np.zeros(len(times), dtype=bool)
    start, end = feed.covers.bounds(zone)
    unmapped_from, unmapped_until = feed.activity.unmapped_span
    covers = (since >= start) & (times.time <= end) & ~silent(feed, times.time)
    covers &= (times.time < unmapped_from) | (times.time >= unmapped_until)
    if feed.covers.stays == "seen":
        covers &= feed.activity.first_known[times.stay] <= times.time
    return covers & wards.always_on(feed.covers.wards, times.stay, since, times.time)


def silent(feed: Feed, times: Ints) -> Bools:
    """Whether the source had said nothing about anyone for longer than it should."""
    if feed.silence is None:
        return np.zeros(len(times), dtype=bool)
    sent = feed.activity.record_times
    last_sent = np.append(-NEVER, sent)[np.searchsorted(sent, times, side="right")]
    quiet: Bools = times - last_sent >= feed.silence
    return quiet
