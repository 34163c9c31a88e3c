"""Where a source's lack of a record means `no`."""

import numpy as np

from fallrisk.arrays import Bools, Ints
from fallrisk.etl.events import Feed
from fallrisk.etl.instants import bounds
from fallrisk.etl.schedule import Moments
from fallrisk.etl.wards import Timeline
from fallrisk.tables.clocks import NEVER


def covered(feed: Feed, moments: Moments, since: Ints, wards: Timeline, zone: str) -> Bools:
    """Whether the source would have shown any record from `since` up to each prediction time.

    This is an input like any other, so it rests only on what was known at that time.
    """
    if feed.covers is None:
        return np.zeros(len(moments), dtype=bool)
    start, end = bounds(feed.covers, zone)
    covers = (since >= start) & (moments.time <= end) & ~silent(feed, moments.time)
    covers &= (moments.time < feed.pulse.unread[0]) | (moments.time >= feed.pulse.unread[1])
    if feed.covers.stays == "seen":
        covers &= feed.pulse.first_known[moments.stay] <= moments.time
    return covers & wards.always_on(feed.covers.wards, moments.stay, since, moments.time)


def silent(feed: Feed, times: Ints) -> Bools:
    """Whether the source had said nothing about anyone for longer than it should."""
    if feed.silence is None:
        return np.zeros(len(times), dtype=bool)
    heard = feed.pulse.heard
    last_heard = np.append(-NEVER, heard)[np.searchsorted(heard, times, side="right")]
    quiet: Bools = times - last_heard >= feed.silence
    return quiet
