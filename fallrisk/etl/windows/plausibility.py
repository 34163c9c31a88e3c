"""Signs that windows are plausible but wrong. Each can also be innocent."""

from collections.abc import Iterator

import pandas as pd

from fallrisk.concept_maps import FALL
from fallrisk.etl.notices import WindowNote
from fallrisk.etl.records import SiteRecords, Stays
from fallrisk.notices import Notice

# The chance that a site with all of its reports is told of a stretch without falls.
_FALSE_ALARMS = 0.001
# However few patients they come from, this many falls do not fail to happen by chance.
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
    labelled = table.loc[table[FALL].notna(), ["patient", "time", "falls"]]
    days = labelled.groupby(labelled["time"].dt.tz_localize(None).dt.floor("D"))["falls"]
    windows, falls = days.size(), days.sum()
    if falls.all() or not falls.any():
        return
    stretches = windows[falls == 0].groupby((falls > 0).cumsum())
    gap = stretches.get_group(stretches.sum().idxmax())
    # One patient's falls come together, so each faller counts once. They make one more stretch.
    fallers = labelled.loc[labelled["falls"] > 0, "patient"].nunique()
    share = float(gap.sum() / windows.sum())
    chance = (fallers + 1) * (1 - share) ** fallers
    if chance < _FALSE_ALARMS or share * falls.sum() >= _FALLS_DUE:
        yield WindowNote.GAP_IN_FALLS(first=gap.index[0], last=gap.index[-1], share=share)
