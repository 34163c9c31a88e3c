"""Stored scores beside the falls that followed them, labelled as for training."""

import pandas as pd

from fallrisk.etl import Site
from fallrisk.etl.account import Account
from fallrisk.etl.falls import read_falls
from fallrisk.etl.labels import label
from fallrisk.etl.schedule import prediction_times
from fallrisk.etl.scope import Scope
from fallrisk.etl.site_file import Falls
from fallrisk.etl.stays import read_stays
from fallrisk.etl.wards import read_wards
from fallrisk.tables.clocks import as_local


def with_falls(site: Site, reports: Falls, scores: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The scores whose outcome is known, with `fell`, `falls` and `expected`, and notes.

    A fall is among the `falls` of the last score before it alone, however windows overlap.
    """
    first, last = (int(time.timestamp()) for time in scores["time"].agg(["min", "max"]))
    account = Account()
    stays = read_stays(site, account, Scope(first, last))
    wards, falls = read_wards(site, stays, account), read_falls(site, reports, stays, account)
    moments = prediction_times(stays, site.settings.schedule, site.zone, first, last)
    labels = label(moments, falls.falls, reports.complete, wards.actual, site.zone, account)
    windows = pd.DataFrame(
        {
            "stay": stays.ids[moments.stay],
            "time": as_local(moments.time, site.zone),
            "is_known": labels.fall >= 0,
            "fell": labels.fall == 1,
            "falls": labels.falls.clip(max=1),  # a risk is of at least one
            "length": moments.end - moments.time,
            "in_force": moments.handover - moments.time,
        }
    )
    matched = scores.merge(windows, on=["stay", "time"])
    known = matched[matched["is_known"]]
    # Where windows overlap, a score answers only for the time until the next one.
    share = known["in_force"].sum() / max(known["length"].sum(), 1)
    uncounted = labels.falls.sum() - known["falls"].sum()
    left_out = {
        "Scores left out, as their stay no longer covers their time": len(scores) - len(matched),
        "Scores left out, as fall reports are not complete for them": len(matched) - len(known),
        "Falls left out, as their window had no score or an earlier fall": uncounted,
    }
    notes = [f"{what}: {count:,}." for what, count in left_out.items() if count]
    joined = known[[*scores.columns, "fell", "falls"]].assign(expected=known["risk"] * share)
    return joined, notes
