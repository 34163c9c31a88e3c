"""Signs that windows are plausible but wrong. Each can also be innocent, so none stops a run."""

from collections.abc import Iterator

import pandas as pd

from fallrisk.concept_maps import FALL
from fallrisk.etl.notices import WindowNote
from fallrisk.etl.records import SiteRecords, Stays
from fallrisk.notices import Notice

# A stretch without falls, in which this many were due, has a chance of about 2 in a billion.
_FALLS_DUE = 20


def implausibilities(
    records: SiteRecords, table: pd.DataFrame, tool: str | None
) -> Iterator[Notice]:
    recorded = {target for feed in records.feeds for target in feed.targets}
    only_absent = [
        name
        for name, concept in records.site.graph.concepts.items()
        if concept.time and not concept.scale and name not in recorded and table[name].count()
    ]
    if only_absent:
        yield WindowNote.NEVER_RECORDED(names=only_absent)
    if tool and len(table) and not table["tool_score"].count():
        yield WindowNote.NO_TOOL_TOTAL(tool=tool)
    yield WindowNote.OVERLAPPING_STAYS(count=_overlapping(records.stays))
    yield from _gap_in_falls(table)


def _overlapping(stays: Stays) -> int:
    spans = pd.DataFrame({"in": stays.admitted, "out": stays.discharged}, stays.patient.codes)
    spans = spans.sort_values(["in", "out"])
    still_in = spans.groupby(level=0)["out"].cummax().groupby(level=0).shift()
    return int((spans["in"] < still_in).sum())


def _gap_in_falls(table: pd.DataFrame) -> Iterator[Notice]:
    """Reports that are missing for part of `falls.complete` label every window there `no`."""
    labelled = table.loc[table[FALL].notna(), ["time", "falls"]]
    days = labelled.groupby(labelled["time"].dt.tz_localize(None).dt.floor("D"))["falls"]
    windows, falls = days.size(), days.sum()
    if falls.all() or not falls.any():
        return
    stretches = windows[falls == 0].groupby((falls > 0).cumsum())
    gap = stretches.get_group(stretches.sum().idxmax())
    if gap.sum() * falls.sum() / windows.sum() >= _FALLS_DUE:
        yield WindowNote.GAP_IN_FALLS(first=gap.index[0], last=gap.index[-1])
