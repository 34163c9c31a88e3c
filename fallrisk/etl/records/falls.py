"""Fall reports from each source, and the distinct falls that they describe."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, get_args

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER, seconds
from fallrisk.errors import InputError, listing
from fallrisk.etl.notices import RecordNote
from fallrisk.etl.records.events import Findings
from fallrisk.etl.records.fall_placement import LostReports, in_each_stay, place_reports
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import Account, RowDispositions, Rows, read_whole
from fallrisk.etl.site import Falls, Injury, Site
from fallrisk.tables import normalize_text, shown

INJURIES: tuple[str, ...] = get_args(Injury)


class FallRecords(NamedTuple):
    reports: Findings  # each as it came, for what was known at a time
    # Each fall once: stay, start, end (later than start if only a date is known), injury.
    falls: pd.DataFrame
    # stay, start, end: the spans, ends included, in which the patient fell or may have.
    doubts: pd.DataFrame
    lost: dict[str, LostReports]  # by source


@dataclass
class _Fall:
    stay: int
    start: int
    end: int
    injury: int
    sources: set[str]


def read_falls(site: Site, settings: Falls, stays: Stays, account: Account) -> FallRecords:
    tables, dispositions, placements = [], {}, {}
    for name, table in settings.reports.items():
        rows = read_whole(stays.source(site, table, "fall reports", name), account)
        placements[name] = place_reports(rows, table, settings, stays)
        if not stays.scope.skip_bad_rows:  # scoring has no use for labels
            rows.note(RecordNote.LOST_FALLS, placements[name].lost.lost)
        stay = placements[name].stay
        start, end, _ = rows.times("time")
        report = {"stay": stay, "start": start, "end": end, "known": rows.known(end)}
        report["withdrawn"] = rows.times("retracted").end
        report["injury"] = _injuries(rows, table.injury_levels)
        tables.append(pd.DataFrame(report).assign(source=name)[rows.kept])
        rows.set_aside(report["withdrawn"] < NEVER, "it was retracted")
        dispositions[name] = rows.dispositions
    reports = pd.concat(tables).rename_axis("row").reset_index()
    standing = reports[reports["withdrawn"] == NEVER]
    falls = _merged(standing, seconds(settings.merge_within), dispositions)
    doubts = _doubts(falls, [placed.doubts for placed in placements.values()], stays)
    lost = {name: placed.lost for name, placed in placements.items()}
    return FallRecords(_as_findings(reports), falls, doubts, lost)


def _as_findings(reports: pd.DataFrame) -> Findings:
    cells = reports.assign(time=reports["end"], dated=reports["start"] < reports["end"], value=1)
    names = "row", "value", "stay", "time", "known", "dated", "withdrawn"
    columns: dict[str, Any] = {name: cells[name].to_numpy() for name in names}
    return Findings(**columns)


def _doubts(falls: pd.DataFrame, unplaced: list[pd.DataFrame], stays: Stays) -> pd.DataFrame:
    """A fall counts in one stay. The patient's other stays at that time cannot say `no`."""
    dated = falls["start"] < falls["end"]
    spans = pd.DataFrame({"start": falls["start"] + dated, "end": falls["end"] - dated})
    spans["patient"] = stays.patient.codes[falls["stay"]]
    return pd.concat([in_each_stay(spans, stays), *unplaced], ignore_index=True).astype(np.int64)


def _injuries(rows: Rows, local: Mapping[str, str]) -> Ints:
    """Each report's level as its position in INJURIES, or -1 where it is not known."""
    levels = {level: n for n, level in enumerate(INJURIES)} | {"unknown": -1}
    levels |= {normalize_text(word): levels[level] for word, level in local.items()}
    text = rows.text("injury")
    found: Ints = np.array([*(levels.get(normalize_text(w), -2) for w in text.categories), -1])[
        text.codes
    ]
    # Bad rows are skipped only in scoring, which makes no use of the injury.
    if (unlisted := (found == -2) & rows.kept).any() and not rows.source.scope.skip_bad_rows:
        row = int(unlisted.argmax())
        raise InputError(
            f"{rows.location(row)}: {shown(text[row])} is not an injury level. Under "
            f"`injury_levels`, say which it is: {listing(INJURIES)} or unknown."
        )
    return np.maximum(found, -1)


def _merged(
    reports: pd.DataFrame, within: int, dispositions: dict[str, RowDispositions]
) -> pd.DataFrame:
    """Join reports of one fall. It keeps the earliest exact time and the worst injury.

    Reports from different sources are one fall when they are close in time, or when one has only a
    date and the other falls on it. Reports from one source are one fall only if their times agree.
    """
    by_stay: dict[int, list[_Fall]] = {}
    firsts: dict[str, list[int]] = {source: [] for source in dispositions}
    same: dict[tuple[int, int, int, str], _Fall] = {}
    ordered = reports.assign(dated=reports["start"] < reports["end"])
    ordered = ordered.sort_values(["dated", "start", "source", "injury"])
    columns = ["row", "stay", "start", "end", "injury", "source"]
    for row, stay, start, end, injury, source in ordered[columns].itertuples(index=False):
        earliest, latest = (start, end - 1) if start < end else (start - within, start)
        falls = by_stay.setdefault(stay, [])
        near = [f for f in falls if source not in f.sources and earliest <= f.start <= latest]
        fall = same.get((stay, start, end, source)) or (near[-1] if near else None)
        if fall is None:
            falls.append(fall := _Fall(stay, start, end, injury, set()))
            firsts[source].append(row)
        fall.injury = max(fall.injury, injury)
        fall.sources.add(source)
        same[stay, start, end, source] = fall
    for source, rows in firsts.items():
        dispositions[source].keep_only(
            np.array(rows, dtype=int), "it is merged with another report"
        )
    merged = [(f.stay, f.start, f.end, f.injury) for falls in by_stay.values() for f in falls]
    table = pd.DataFrame(sorted(merged), columns=["stay", "start", "end", "injury"])
    return table.astype(np.int64)
