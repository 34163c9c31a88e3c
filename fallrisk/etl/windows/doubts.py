"""Where a record that gave no state leaves a concept unknown."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import NEVER
from fallrisk.concept_maps import TimeRule
from fallrisk.etl.records import Feed
from fallrisk.etl.windows.lookback import apply_time_rule
from fallrisk.etl.windows.measurements import HOURS, LATEST, Measurements
from fallrisk.etl.windows.schedule import PredictionTimes

# By source, the windows in which one of its records was not understood and left a concept unknown.
Unclear = Mapping[str, Bools]


class Doubts(NamedTuple):
    """By window, of one concept or item."""

    # By source: when its last record that holds and is not understood was observed, or -NEVER.
    latest: dict[str, Ints]
    # Whether a record holds that says that nothing was assessed.
    unanswered: Bools


def doubts_in_force(
    feeds: Sequence[Feed], target: str, rule: TimeRule, times: PredictionTimes
) -> Doubts:
    rule = rule.model_copy(update={"rule": "any"})
    latest = {
        feed.name: apply_time_rule([tables], rule, times).latest
        for feed in feeds
        if (tables := [part.unclear[target] for part in feed.parts if target in part.unclear])
    }
    blanks = [p.unanswered[target] for f in feeds for p in f.parts if target in p.unanswered]
    if not blanks:
        return Doubts(latest, np.zeros(len(times), dtype=bool))
    return Doubts(latest, apply_time_rule([blanks], rule, times).records > 0)


def overruling(doubts: Doubts, rule: TimeRule, time: Ints, is_finding: Bools) -> Unclear:
    """Where doubts stand in the place of the understood records, which were observed at `time`."""
    if rule.rule != "latest":
        return {s: (latest > -NEVER) & ~is_finding for s, latest in doubts.latest.items()}
    # As among understood records, a tie goes to what may be worse.
    return {
        source: (latest > time) | ((latest == time) & (latest > -NEVER) & ~is_finding)
        for source, latest in doubts.latest.items()
    }


def in_any(unclear: Unclear, windows: int) -> Bools:
    anywhere: Bools = np.any([np.zeros(windows, dtype=bool), *unclear.values()], axis=0)
    return anywhere


def unclear_numbers(
    feeds: Sequence[Feed], measurements: Measurements, times: PredictionTimes
) -> dict[str, Unclear]:
    """By number: where its latest record is one that was not understood."""
    doubted = {name for feed in feeds for part in feed.parts for name in part.unclear}
    summaries, found = measurements.summaries, dict[str, Unclear]()
    for name in sorted(doubted.intersection(measurements.about.index)):
        blank = summaries[(summaries["measurement"] == name) & summaries[LATEST].isna()]
        observed = np.full(len(times), NEVER)
        window = blank["window"].to_numpy()
        observed[window] = times.time[window] - np.rint(blank[HOURS].to_numpy() * 3600).astype(int)
        doubts = doubts_in_force(feeds, name, TimeRule(rule="any", holds="stay"), times)
        found[name] = {source: latest >= observed for source, latest in doubts.latest.items()}
    return found


def unclear_table(by_concept: Iterable[tuple[str, Unclear]] = ()) -> pd.DataFrame:
    """A row for each window, concept and source."""
    pairs = [
        (name, source, np.flatnonzero(windows))
        for name, unclear in by_concept
        for source, windows in unclear.items()
    ]
    counts = [len(windows) for _, _, windows in pairs]
    table = pd.DataFrame(
        {
            "window": np.concatenate([np.empty(0, int), *(windows for _, _, windows in pairs)]),
            "concept": pd.Index([name for name, _, _ in pairs], dtype="str").repeat(counts),
            "source": pd.Index([source for _, source, _ in pairs], dtype="str").repeat(counts),
        }
    )
    return in_order(table)


def in_order(unclear: pd.DataFrame) -> pd.DataFrame:
    return unclear.sort_values(["window", "concept", "source"], ignore_index=True)
