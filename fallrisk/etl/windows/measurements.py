"""Summaries of each number and unmapped code at each prediction time.

A site may have tens of thousands of codes, so there is a row only where a window has a record.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.compiled import compiled
from fallrisk.etl.records import Measurement, Observations, Observed, SiteRecords
from fallrisk.etl.rows import HISTORY_DAYS
from fallrisk.etl.windows.schedule import PredictionTimes
from fallrisk.tables import categorical

# The latest value and its age in hours are of the last three days; the others, of the last day.
STATISTICS = LATEST, LOWEST, HIGHEST, CHANGE, RECORDS, HOURS = (
    "latest",
    "lowest",
    "highest",
    "change",
    "records",
    "hours",
)


class Measurements(NamedTuple):
    # By name: label, source, system and code.
    about: pd.DataFrame
    # window (as the windows' table labels it), measurement, and each of the `STATISTICS`.
    summaries: pd.DataFrame
    # By window and source: whether the source was working, and would have shown a record.
    covered: pd.DataFrame


def summarise(
    records: SiteRecords, times: PredictionTimes, covered: pd.DataFrame
) -> tuple[Measurements, dict[Observations, Bools]]:
    """Also gives, for each table of observations, those that some window rests on."""
    observed = [one for feed in records.feeds for part in feed.parts for one in part.observed]
    listed = pd.DataFrame(
        [m for one in observed for m in one.measurements], columns=Measurement._fields
    )
    about = _distinct(listed)
    positions = np.split(
        about.index.get_indexer(pd.Index(listed["name"])),
        np.cumsum([len(one.measurements) for one in observed]),
    )
    tables = [one.observations for one in observed]
    stay, time, known, until, measurement, value = (
        np.concatenate([np.empty(0, kind), *columns])
        for kind, columns in (
            (int, (table.stay for table in tables)),
            (int, (table.time for table in tables)),
            (int, (table.known for table in tables)),
            (int, (_until(records, one) for one in observed)),
            (int, (own[table.measurement] for own, table in zip(positions, tables, strict=False))),
            (float, (table.value for table in tables)),
        )
    )
    used, keys, found = (
        np.zeros(len(stay), dtype=bool),
        np.empty((0, 2), np.int32),
        np.empty((0, len(STATISTICS))),
    )
    if len(stay):
        order = np.argsort(stay * len(about) + measurement, kind="stable")
        given = (
            (times.first_of_stay, times.time),
            order,
            (stay, measurement, time, known, until),
            value,
            used,
        )
        rows = _summarise(*given, keys, found)  # the first pass only counts
        _summarise(
            *given,
            keys := np.empty((rows, 2), np.int32),
            found := np.empty((rows, len(STATISTICS))),
        )
    summaries = pd.DataFrame(found, columns=STATISTICS, copy=False).assign(
        window=keys[:, 0], measurement=categorical(keys[:, 1], about.index)
    )
    usage = np.split(used, np.cumsum([len(table.stay) for table in tables]))
    return Measurements(about, summaries, covered), dict(zip(tables, usage, strict=False))


def joined(parts: Sequence[Measurements], windows: Sequence[Ints]) -> Measurements:
    """From parts that list the same measurements, given each window's new place, or -1 for none."""
    pairs = list(zip(parts, windows, strict=True))
    summaries = pd.concat(
        part.summaries.assign(window=own[part.summaries["window"]]) for part, own in pairs
    )
    covered = pd.concat(part.covered.set_axis(own)[own >= 0] for part, own in pairs).sort_index()
    return Measurements(parts[0].about, summaries[summaries["window"] >= 0], covered)


def _distinct(listed: pd.DataFrame) -> pd.DataFrame:
    """A measurement whose parts of a source disagree on its label goes by its name."""
    by_name = listed.groupby("name")
    about = by_name.first()
    return about.assign(
        label=about["label"].where(by_name["label"].nunique() == 1, about.index.to_series())
    )


def _until(records: SiteRecords, observed: Observed) -> Ints:
    """What is known on admission holds for the stay, and an order until it has stopped."""
    table, settings = observed.observations, records.site.settings
    source = next((settings.events.get(one.source) for one in observed.measurements), None)
    until: Ints = table.time + np.int64(
        HISTORY_DAYS * DAY if source and not source.known_at else 2 * NEVER
    )
    if table.stops:
        until = np.maximum(table.stops.time + DAY * table.stops.had_begun, table.stops.known)
    return until if table.withdrawn is None else np.minimum(until, table.withdrawn)


@compiled
def _summarise(
    windows: tuple[Ints, Ints],
    order: Ints,
    observations: tuple[Ints, Ints, Ints, Ints, Ints],
    value: Floats,
    used: Bools,
    keys: Ints,
    found: Floats,
) -> int:
    """Gives the number of rows, and fills in as many as there is room for.

    `order` puts each stay's observations of one measurement together, in any order of time.
    """
    first_of_stay, window_time = windows
    stay, measurement, time, known, until = observations
    rows, start = 0, 0
    # For each of a stay's windows: the last and the day's first observation, then the day's others.
    last, first, lowest, highest, count = np.empty(
        (5, max(np.diff(first_of_stay).max(), 1)), np.int64
    )
    while start < len(order):
        one, end = order[start], start
        low, own = (
            first_of_stay[stay[one]],
            window_time[first_of_stay[stay[one]] : first_of_stay[stay[one] + 1]],
        )
        last[: len(own)], first[: len(own)], count[: len(own)] = -1, -1, 0
        while (
            end < len(order)
            and stay[order[end]] == stay[one]
            and measurement[order[end]] == measurement[one]
        ):
            new, end = order[end], end + 1
            for window in range(np.searchsorted(own, known[new]), np.searchsorted(own, until[new])):
                used[new] = True
                if last[window] < 0 or _is_after(time, value, new, last[window]):
                    last[window] = new
                if own[window] - time[new] >= DAY:
                    continue
                count[window] += 1
                if np.isnan(value[new]):
                    continue
                if first[window] < 0:
                    first[window] = lowest[window] = highest[window] = new
                if _is_after(time, value, first[window], new):
                    first[window] = new
                if value[new] < value[lowest[window]]:
                    lowest[window] = new
                if value[new] > value[highest[window]]:
                    highest[window] = new
        for window in range(len(own)):
            if last[window] >= 0 and rows < len(found):
                latest, earliest = last[window], first[window]
                keys[rows, 0], keys[rows, 1] = low + window, measurement[one]
                found[rows] = (
                    value[latest],
                    np.nan,
                    np.nan,
                    np.nan,
                    float(count[window]),
                    (own[window] - time[latest]) / 3600,
                )
                if earliest >= 0:
                    found[rows, 1], found[rows, 2] = value[lowest[window]], value[highest[window]]
                    if time[earliest] < time[latest]:
                        found[rows, 3] = round(value[latest] - value[earliest], 9)
            rows += last[window] >= 0
        start = end
    return rows


@compiled
def _is_after(time: Ints, value: Floats, one: int, other: int) -> bool:
    """Of two at one time the higher is the later, so that the order of rows never matters."""
    if time[one] != time[other]:
        return bool(time[one] > time[other])
    return bool(value[one] > value[other] or np.isnan(value[other]))
