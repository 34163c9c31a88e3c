"""Stored scores beside the falls that followed them, labelled as for training."""

import pandas as pd

from fallrisk.clocks import as_local
from fallrisk.etl import Site
from fallrisk.etl.records import read_records
from fallrisk.etl.rows import Scope
from fallrisk.etl.windows import label, prediction_times
from fallrisk.notices import Notice
from fallrisk.scoring.notices import MonitoringNote


def with_falls(site: Site, scores: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """The scores whose outcome is known, with `fell`, `falls` and `expected`, and notices.

    A fall is among the `falls` of the last score before it alone, however windows overlap.
    """
    first, last = (int(time.timestamp()) for time in scores["time"].agg(["min", "max"]))
    records = read_records(site, Scope(first, last), read_feeds=lambda _: [])
    times = prediction_times(records.stays, site.settings.schedule, site.zone, first, last)
    labels = label(records, times, records.account)
    windows = pd.DataFrame(
        {
            "stay": records.stays.ids[times.stay],
            "time": as_local(times.time, site.zone),
            "is_known": labels.fall >= 0,
            "fell": labels.fall == 1,
            "falls": labels.falls.clip(max=1),  # a risk is of at least one
            "length": times.end - times.time,
            "in_force": times.handover - times.time,
        }
    )
    matched = scores.merge(windows, on=["stay", "time"])
    known = matched[matched["is_known"]]
    # Where windows overlap, a score answers only for the time until the next one.
    share = known["in_force"].sum() / max(known["length"].sum(), 1)
    uncounted = labels.falls.sum() - known["falls"].sum()
    left_out = [
        MonitoringNote.OUTSIDE_STAY(count=len(scores) - len(matched)),
        MonitoringNote.UNREPORTED(count=len(matched) - len(known)),
        MonitoringNote.UNSCORED_FALLS(count=uncounted),
    ]
    joined = known[[*scores.columns, "fell", "falls"]].assign(expected=known["risk"] * share)
    return joined, [notice for notice in left_out if notice.count]
