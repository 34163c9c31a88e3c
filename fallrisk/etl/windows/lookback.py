"""Which findings are in force at each prediction time, and the worst state of the last days."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import NEVER, keyed, seconds
from fallrisk.compiled import compiled
from fallrisk.concept_maps import TimeRule
from fallrisk.etl.records import Findings
from fallrisk.etl.windows.schedule import PredictionTimes

# For each table of findings that was looked at, those that were in force at some prediction time.
Usage = list[tuple[Findings, Bools]]


class InForce(NamedTuple):
    """By window: the value that the rule gives (NaN if nothing holds) and when it was observed."""

    value: Floats
    time: Ints
    records: Ints  # how many findings are in force
    latest: Ints  # when the last of those was observed
    usage: Usage


def apply_time_rule(
    sources: Iterable[Sequence[Findings]], rule: TimeRule, times: PredictionTimes
) -> InForce:
    """Choose among, or count, each source's findings that are known and have not expired."""
    best, count = np.full(len(times), np.nan), np.zeros(len(times), dtype=np.int64)
    time, known = np.full(len(times), -NEVER), np.full(len(times), -NEVER)
    records, latest, usage = count.copy(), time.copy(), Usage()
    for parts in sources:
        for findings, until in zip(parts, expiries(parts, rule), strict=True):
            usage.append((findings, used := np.zeros(len(until), dtype=bool)))
            _offer_to_windows(
                (times.first_of_stay, times.time),
                (findings.stay, findings.time.astype(int), findings.known.astype(int), until),
                findings.value.astype(float),
                rule.rule == "latest",
                (best, time, known, count, records, latest),
                used,
            )
    value = np.where(np.isnan(best), np.nan, count) if rule.rule == "count" else best
    return InForce(value, time, records, latest, usage)


def expiries(parts: Sequence[Findings], rule: TimeRule) -> Iterable[Ints]:
    """When each of a source's findings stops holding. In a count, a repeat never holds."""
    untils = (_until(findings, rule) for findings in parts)
    if rule.rule != "count" or not parts:
        return untils
    alike = ("stay", "value", "time", "known", "dated", "record")
    joined = pd.concat(
        pd.DataFrame({c: cells for c in alike if (cells := getattr(findings, c)) is not None})
        for findings in parts
    )
    # Rows with only a date are repeats only if they are the codes of one record.
    joined["record"] = joined.get("record", np.arange(len(joined))) * joined["dated"]
    until = np.concatenate(list(untils))
    longest_first = np.argsort(-until)
    until[longest_first[joined.iloc[longest_first].duplicated()]] = -NEVER
    return np.split(until, np.cumsum([len(findings.stay) for findings in parts])[:-1])


def _until(findings: Findings, rule: TimeRule) -> Ints:
    until: Ints = findings.time + np.int64(
        2 * NEVER if rule.holds == "stay" else seconds(rule.holds)
    )
    if stops := findings.stops:
        until = np.maximum(stops.time + seconds(rule.after_stop) * stops.had_begun, stops.known)
    return until if findings.withdrawn is None else np.minimum(until, findings.withdrawn)


@compiled
def _offer_to_windows(
    windows: tuple[Ints, Ints],
    findings: tuple[Ints, Ints, Ints, Ints],
    value: Floats,
    by_time: bool,
    in_force: tuple[Floats, Ints, Ints, Ints, Ints, Ints],
    used: Bools,
) -> None:
    """Offer each finding to the windows in [known, until). They may come in any order."""
    first_of_stay, window_time = windows
    stay, time, known, until = findings
    best, best_time, best_known, count, records, latest = in_force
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
            records[window] += 1
            latest[window] = max(latest[window], time[new])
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


def worst_lately(
    states: Ints, stay: Ints, time: Ints, span: int, withdrawn: Floats | None = None
) -> Ints:
    """The highest state among each row and its stay's rows up to `span` before it.

    Rows are sorted by stay and time. A blank is -1, so the result is blank only if all of them are.
    A row stops counting for later ones at its `withdrawn` time, if that is not NaN.
    """
    key, worst = keyed(stay, time), states.copy()
    for lag in range(1, len(states)):
        if not (near := key[lag:] - key[:-lag] <= span).any():
            break
        if withdrawn is not None:
            near &= ~(withdrawn[:-lag] <= time[lag:])
        np.maximum(worst[lag:], states[:-lag], out=worst[lag:], where=near)
    return worst
