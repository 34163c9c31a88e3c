"""Which findings hold at each prediction time."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.compiled import compiled
from fallrisk.concept_maps.graph import TimeRule
from fallrisk.etl.events import Findings
from fallrisk.etl.instants import seconds
from fallrisk.etl.schedule import Moments
from fallrisk.tables.clocks import NEVER


class Held(NamedTuple):
    """By window: the value that the rule gives (NaN if nothing holds) and when it was observed."""

    value: Floats
    time: Ints


def hold(sources: Iterable[Sequence[Findings]], rule: TimeRule, moments: Moments) -> Held:
    """Apply a concept's time rule to each source's findings, and mark those that hold as `used`."""
    best, count = np.full(len(moments), np.nan), np.zeros(len(moments), dtype=np.int64)
    time, known = np.full(len(moments), -NEVER), np.full(len(moments), -NEVER)
    spans = (zip(tables, expiries(tables, rule), strict=True) for tables in sources)
    for findings, until in chain.from_iterable(spans):
        happened, became_known = (findings[c].astype(np.int64) for c in ("time", "known"))
        _scatter(
            (moments.first_of_stay, moments.time),
            (findings["stay"], happened, became_known, until),
            findings["value"].astype(float),
            rule.rule == "latest",
            (best, time, known, count),
            findings["used"],
        )
    return Held(np.where(np.isnan(best), np.nan, count) if rule.rule == "count" else best, time)


def expiries(tables: Sequence[Findings], rule: TimeRule) -> Iterable[Ints]:
    """When each of a source's findings stops holding. In a count, a repeat never holds."""
    untils = (_until(findings, rule) for findings in tables)
    if rule.rule != "count" or not tables:
        return untils
    alike = ["stay", "value", "time", "known", "dated"]
    joined = pd.concat(
        pd.DataFrame({c: t[c] for c in (*alike, "record") if c in t}) for t in tables
    )
    # Rows with only a date are repeats only if they are the codes of one record.
    joined["record"] = joined.get("record", np.arange(len(joined))) * joined["dated"]
    until = np.concatenate(list(untils))
    longest_first = np.argsort(-until)
    until[longest_first[joined.iloc[longest_first].duplicated()]] = -NEVER
    return np.split(until, np.cumsum([len(findings["stay"]) for findings in tables])[:-1])


def _until(findings: Findings, rule: TimeRule) -> Ints:
    until: Ints = findings["time"] + np.int64(
        2 * NEVER if rule.holds == "stay" else seconds(rule.holds)
    )
    if "stop" in findings:
        # What was stopped before it started never took effect, so it does not linger.
        lingering = findings["stop"] + seconds(rule.after_stop) * findings["begun"]
        until = np.maximum(lingering, findings["stop_known"])
    if "withdrawn" in findings:
        until = np.minimum(until, findings["withdrawn"])
    return until


@compiled
def _scatter(
    windows: tuple[Ints, Ints],
    findings: tuple[Ints, Ints, Ints, Ints],
    value: Floats,
    by_time: bool,
    held: tuple[Floats, Ints, Ints, Ints],
    used: Bools,
) -> None:
    """Offer each finding to the windows in [known, until). They may come in any order."""
    first_of_stay, window_time = windows
    stay, time, known, until = findings
    best, best_time, best_known, count = held
    for new in range(len(stay)):
        low, stop = first_of_stay[stay[new]], first_of_stay[stay[new] + 1]
        left = stop - low
        while left > 1:  # a binary search with no branch to mispredict
            half = left // 2
            low += half * (window_time[low + half - 1] < known[new])
            left -= half
        for window in range(low + (left > 0 and window_time[low] < known[new]), stop):
            if window_time[window] >= until[new]:
                break
            used[new] = True
            count[window] += value[new] > 0
            if by_time and time[new] != best_time[window]:
                wins = time[new] > best_time[window]
            elif by_time and known[new] != best_known[window]:
                wins = known[new] > best_known[window]
            else:
                wins = not value[new] <= best[window]  # which is NaN at first
            if wins:
                best[window], best_time[window] = value[new], time[new]
                best_known[window] = known[new]
