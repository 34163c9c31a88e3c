"""The latest week's records beside those of the model's first weeks. It needs no falls."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fallrisk.concept_maps import ConceptGraph
from fallrisk.scoring.feed_health import OK
from fallrisk.scoring.notices import FIX, RECALIBRATE, Alarm, MonitoringAlarm

LATEST_DAYS, FIRST_DAYS, FEWEST_FIRST_DAYS = 7, 28, 14
# A share has moved if the change is beyond chance, and also large: by a factor or by points.
_STANDARD_ERRORS, _FACTOR, _POINTS = 5, 2, 0.2
# A code is regular if it came on this share of days, and gone at this share of its usual records.
_REGULAR, _GONE = 0.9, 0.1
# A code with fewer records a day may belong to one patient, so it counts only if it was replaced.
_BUSY = 10
# The job itself marks each day on which a feed is wanting. This many in a week are a pattern.
_LASTING = 3


def _has_moved(before: float, now: float, stays_before: int, stays_now: int) -> bool:
    """A stay's days are alike, so each stay counts as one observation."""
    difference = 2 * abs(np.arcsin(before**0.5) - np.arcsin(now**0.5))
    is_clear = difference > _STANDARD_ERRORS * (1 / stays_before + 1 / stays_now) ** 0.5
    is_large = max(before, now) > _FACTOR * min(before, now) or abs(before - now) > _POINTS
    return bool(is_clear and is_large)


def concept_drift(graph: ConceptGraph, first: pd.DataFrame, latest: pd.DataFrame) -> pd.DataFrame:
    """The shares of windows in which each concept is known, and is past its first state."""
    stays, rows = (first["stay"].nunique(), latest["stay"].nunique()), []
    for name, concept in graph.concepts.items():
        if name in first and name in latest:
            for measure, states in [("known", concept.states), ("present", concept.states[1:])]:
                before, now = (inputs[name].isin(states).mean() for inputs in (first, latest))
                rows.append((name, measure, before, now, _has_moved(before, now, *stays)))
    return pd.DataFrame(rows, columns=["concept", "measure", "first", "latest", "has_moved"])


def concept_findings(drift: pd.DataFrame) -> Iterator[Alarm]:
    moved = drift[drift["has_moved"]].drop_duplicates("concept")
    changes = [
        MonitoringAlarm.CONCEPT_MOVED(row.pop("concept"), **{str(k): v for k, v in row.items()})
        for row in moved.to_dict("records")
    ]
    if changes:
        yield Alarm(FIX, MonitoringAlarm.CONCEPTS_MOVED(changes=changes))


def code_drift(first: pd.DataFrame, latest: pd.DataFrame) -> pd.DataFrame:
    """Each code's records a day, and the share of the first days on which it came."""
    key = ["source", "code", "mapped"]

    def a_day(codes: pd.DataFrame) -> pd.Series:
        return codes.groupby(key)["records"].sum() / codes["day"].nunique()

    regularity = first.groupby(key)["day"].nunique() / first["day"].nunique()
    columns = {"first": a_day(first), "latest": a_day(latest), "regularity": regularity}
    return pd.DataFrame(columns).fillna(0).reset_index()


def code_findings(drift: pd.DataFrame) -> Iterator[Alarm]:
    """An unmapped code is never named, as it may be free text."""
    for source, codes in drift.groupby("source"):
        regular = codes[codes["mapped"] & (codes["regularity"] >= _REGULAR)]
        gone = regular[regular["latest"] < _GONE * regular["first"]]
        new = codes[codes["first"] < _GONE * codes["latest"]]
        remapped, unread = (new.loc[new["mapped"] == m, "latest"].sum() for m in (True, False))
        lost = gone["first"].sum()
        is_renamed = unread > lost / 2
        if remapped < lost / 2 and (is_renamed or gone["first"].max() >= _BUSY):
            alarm = MonitoringAlarm.CODES_RENAMED if is_renamed else MonitoringAlarm.CODES_GONE
            names, now = list(gone["code"]), gone["latest"].sum()
            yield Alarm(FIX, alarm(str(source), codes=names, before=lost, now=now))


def feed_findings(feeds: pd.DataFrame) -> Iterator[Alarm]:
    faulty = feeds[feeds["status"] != OK]
    for source, days in faulty.groupby("source")["day"].nunique().items():
        if days >= _LASTING:
            yield Alarm(FIX, MonitoringAlarm.FAULTY_FEED(str(source), days=days))


def alert_findings(latest: pd.DataFrame, intended: float, patients: int) -> Iterator[Alarm]:
    """Against the alert rate in training, among that many patients."""
    rate = float(latest["alert"].mean())
    if _has_moved(intended, rate, patients, latest["stay"].nunique()):
        yield Alarm(RECALIBRATE, MonitoringAlarm.ALERT_RATE(now=rate, intended=intended))
