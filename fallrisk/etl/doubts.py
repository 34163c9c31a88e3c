"""Signs that windows are plausible but wrong. Each can also be innocent, so none stops a run."""

from collections.abc import Iterator

import pandas as pd

from fallrisk.concept_maps import FALL
from fallrisk.errors import listing
from fallrisk.etl.events import Feed
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays

# A stretch without falls, in which this many were due, has a chance of about 2 in a billion.
_FALLS_DUE = 20


def doubts(
    site: Site, stays: Stays, feeds: list[Feed], table: pd.DataFrame, tool: str | None
) -> Iterator[str]:
    recorded = {target for feed in feeds for target in feed.targets}
    only_absent = [
        name
        for name, concept in site.graph.concepts.items()
        if concept.time and not concept.scale and name not in recorded and table[name].count()
    ]
    if only_absent:
        yield (
            f"No record mentions {listing(only_absent, len(only_absent))}, which therefore read as "
            "absent. Map their codes, or list under `leave_out` those that are not collected."
        )
    if tool and len(table) and not table["tool_score"].count():
        yield f"No window has a total for {tool}. It needs the total, or every item, in the map."
    if overlapping := _overlapping(stays):
        yield f"stays: begun while the patient's earlier stay was still open: {overlapping:,}."
    yield from _gap_in_falls(table)


def _overlapping(stays: Stays) -> int:
    spans = pd.DataFrame({"in": stays.admitted, "out": stays.discharged}, stays.patient.codes)
    spans = spans.sort_values(["in", "out"])
    still_in = spans.groupby(level=0)["out"].cummax().groupby(level=0).shift()
    return int((spans["in"] < still_in).sum())


def _gap_in_falls(table: pd.DataFrame) -> Iterator[str]:
    """Reports that are missing for part of `falls.complete` label every window there `no`."""
    labelled = table.loc[table[FALL].notna(), ["time", "falls"]]
    days = labelled.groupby(labelled["time"].dt.tz_localize(None).dt.floor("D"))["falls"]
    windows, falls = days.size(), days.sum()
    if falls.all() or not falls.any():
        return
    stretches = windows[falls == 0].groupby((falls > 0).cumsum())
    gap = stretches.get_group(stretches.sum().idxmax())
    if gap.sum() * falls.sum() / windows.sum() >= _FALLS_DUE:
        yield (
            f"falls: none from {gap.index[0]:%Y-%m-%d} to {gap.index[-1]:%Y-%m-%d}, which is "
            "unlikely by chance. Check that `falls.complete` is true of those days."
        )
