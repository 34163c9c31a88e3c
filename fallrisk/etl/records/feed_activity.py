"""When a source sent records: about anyone, about each stay, and in codes that the map knows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import DAY, NEVER, keyed, seconds
from fallrisk.etl.records.code_mapping import Codes
from fallrisk.etl.site import Coverage

# With this many codes and none in the map, the map is not for this source.
_MANY_CODES = 20


class PartActivity(NamedTuple):
    """The activity in one part of a source."""

    record_times: Ints
    stays: Ints
    first_known: Ints  # of each of those stays
    last_known: Ints
    daily_last: Ints
    earliest_codes: dict[tuple[str, str], int]
    first_mapped: int


class FeedActivity(NamedTuple):
    # Times that a record became known, in order. Those that cannot end a silence are left out.
    record_times: Ints
    first_known: Ints  # by stay
    last_known: Ints  # by stay, or -NEVER
    daily_last: Ints  # keyed by stay: when its last record of each day and part became known
    unmapped_span: tuple[int, int]  # while it had many codes, and none that the map knows


def part_activity(stay: Ints, codes: Codes, known: Ints, covers: Coverage | None) -> PartActivity:
    by_stay = _earliest(stay, int(stay.max(initial=0)) + 1, known)
    latest = -_earliest(stay, len(by_stay), np.where(known < NEVER, -known, NEVER))
    by_code = _earliest(codes.of_row, len(codes.code), known)
    stays, early = np.flatnonzero(by_stay < NEVER), np.argsort(by_code)[:_MANY_CODES]
    watched = covers and covers.silence != "any" and seconds(covers.silence)
    return PartActivity(
        _ends_of_spans(known, watched) if watched else np.empty(0, dtype=np.int64),
        stays.astype(np.int32),
        by_stay[stays],
        latest[stays],
        _daily_last(stay, known),
        {(codes.systems[codes.system[n]], codes.code[n]): by_code[n] for n in early},
        int(by_code[codes.kind >= 0].min(initial=NEVER)),
    )


def feed_activity(parts: Sequence[PartActivity], stay_count: int) -> FeedActivity:
    first_known = np.full(stay_count, NEVER)
    last_known = np.full(stay_count, -NEVER)
    first_seen: dict[tuple[str, str], int] = {}
    for part in parts:
        first_known[part.stays] = np.minimum(first_known[part.stays], part.first_known)
        last_known[part.stays] = np.maximum(last_known[part.stays], part.last_known)
        first_seen |= {c: min(t, first_seen.get(c, t)) for c, t in part.earliest_codes.items()}
    many = sorted([*first_seen.values(), *[NEVER] * _MANY_CODES])[_MANY_CODES - 1]
    record_times = np.unique(np.concatenate([part.record_times for part in parts]))
    daily_last = np.concatenate([part.daily_last for part in parts])
    unmapped_span = int(many), min(part.first_mapped for part in parts)
    return FeedActivity(record_times, first_known, last_known, daily_last, unmapped_span)


def _daily_last(stay: Ints, known: Ints) -> Ints:
    placed = (stay >= 0) & (known < NEVER)
    stay, known = stay[placed], known[placed]
    group, days = pd.factorize(keyed(stay, known // DAY))
    latest = np.zeros(len(days), dtype=np.int64)
    np.maximum.at(latest, group, keyed(stay, known))
    return latest


def _earliest(group: Ints, groups: int, time: Ints) -> Ints:
    earliest = np.full(groups + 1, NEVER)  # the last entry takes the rows without a group
    np.minimum.at(earliest, group, time)
    return earliest[:-1]


def _ends_of_spans(time: Ints, span: int) -> Ints:
    """The first and last time in each span, between which no gap can be as long as a span."""
    group, spans = pd.factorize(time // span, size_hint=1024)
    return np.append(_earliest(group, len(spans), time), -_earliest(group, len(spans), -time))
