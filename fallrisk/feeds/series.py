"""Counting among the patients in a bed: their states, and their last day's records."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints, positions
from fallrisk.clocks import DAY, instants, keyed
from fallrisk.etl.records import SiteRecords
from fallrisk.feeds.arrivals import Arrivals, Code, Records
from fallrisk.feeds.baseline import LONGEST_GAP, Baseline, Measure, Series, UsualSource
from fallrisk.feeds.limits import Counts
from fallrisk.tables import normalize_text

_NOBODY = np.empty(0, dtype=int)


class Beds:
    """A table of windows, sorted by stay and time, and the records that reached each in a day."""

    def __init__(
        self, records: SiteRecords, arrivals: Mapping[str, Arrivals], table: pd.DataFrame
    ) -> None:
        self.records, self.arrivals, self.table = records, arrivals, table
        self.stay, self.time = table["stay"].cat.codes.to_numpy(), instants(table["time"])
        self.patient = records.stays.patient.codes[self.stay]
        self._last_day: dict[str, LastDay] = {}

    def last_day(self, source: str) -> "LastDay":
        if source not in self._last_day:
            self._last_day[source] = LastDay(keyed(self.stay, self.time), self.arrivals[source])
        return self._last_day[source]

    def ward_among(self, wards: list[str]) -> Ints:
        """Each window's place among these wards, or the place after them for any other."""
        place = {normalize_text(ward): n for n, ward in enumerate(wards)}
        own = [place.get(normalize_text(w), len(wards)) for w in self.table["ward"].cat.categories]
        found: Ints = np.array([*own, len(wards)])[self.table["ward"].cat.codes]
        return found

    @cached_property
    def gaps(self) -> dict[str, Ints]:
        """By source, and under "" for any: the seconds since a stay's last record or start."""
        now = keyed(self.stay, self.time)
        longest = np.minimum(self.time - self.records.stays.admitted[self.stay], LONGEST_GAP)
        gaps = {}
        for source, (records, *_) in self.arrivals.items():
            sent = np.sort(
                np.append(now.min(initial=0) - LONGEST_GAP, keyed(records.stay, records.known))
            )
            gaps[source] = np.minimum(now - sent[sent.searchsorted(now, "right") - 1], longest)
        return gaps | ({"": np.min(list(gaps.values()), axis=0)} if gaps else {})


class LastDay:
    """One source's records, each repeated for every window that it reached within a day."""

    def __init__(self, windows: Ints, arrivals: Arrivals) -> None:
        self.arrivals, records = arrivals, arrivals.records
        sent = keyed(records.stay, records.known)
        first = windows.searchsorted(sent)
        reached = windows.searchsorted(sent + DAY) - first
        record = np.repeat(np.arange(len(sent)), reached)
        self.window: Ints = np.arange(len(record)) - (reached.cumsum() - reached - first)[record]
        self.records: Records = records.take(record)
        self._of_code = positions(self.records.code)
        self._place = {code: n for n, code in enumerate(arrivals.codes)}

    def of_code(self, code: Code) -> Ints:
        return self._of_code.get(self._place.get(code, -1), _NOBODY)

    def where(self, by_code: Bools | list[bool]) -> Ints:
        return np.flatnonzero(np.array(by_code, dtype=bool)[self.records.code])

    def patients(self, records: Ints) -> Ints:
        """The windows that have any of these records."""
        return np.flatnonzero(np.bincount(self.window[records]))

    def latest_numbers(self, code: Code) -> tuple[Ints, Floats]:
        """The windows that have a number for it, and the last to arrive of each."""
        own = self.of_code(code)
        own = own[~np.isnan(self.records.number[own])]
        window, number = self.window[own], self.records.number[own]
        order = np.lexsort((number, keyed(window, self.records.known[own])))
        last = order[np.diff(window[order], append=-1) != 0]
        return window[last], number[last]


def is_informative(arrivals: Arrivals, usual: UsualSource) -> Bools:
    """For each code, whether it speaks of anything that the source usually speaks of."""
    subjects = set(usual.subjects)
    return np.array([not subjects.isdisjoint(own) for own in arrivals.subjects], dtype=bool)


class Members(NamedTuple):
    """The windows that count towards a series. In a count of records, once for each record."""

    windows: Ints
    among: Ints | None = None  # by default, all of them


def members(beds: Beds, baseline: Baseline) -> dict[Series, Members]:
    found = {Series(Measure.BEDS): Members(np.arange(len(beds.table)))}
    for source, usual in baseline.sources.items():
        if source in beds.arrivals:
            found |= dict(_of_source(source, usual, beds.last_day(source)))
            found |= dict(_of_codes(source, usual, beds.last_day(source)))
    for concept in filter(beds.table.columns.__contains__, baseline.concepts):
        codes = beds.table[concept].cat.codes.to_numpy()
        for n, state in enumerate(["", *beds.table[concept].cat.categories], -1):
            found[Series(Measure.STATE, "", concept, state)] = Members(np.flatnonzero(codes == n))
    return found


def _of_source(source: str, usual: UsualSource, day: LastDay) -> Iterator[tuple[Series, Members]]:
    arrivals = day.arrivals
    informative = day.where(is_informative(arrivals, usual))
    yield Series(Measure.RECORDS, source), Members(day.window[informative])
    late = informative[day.records.delay[informative] > usual.delay]
    yield Series(Measure.LATE, source), Members(day.patients(late))
    known = {*usual.other_codes, *(one.code for one in usual.codes)}
    is_new = arrivals.is_unmapped & np.array([c.code not in known for c in arrivals.codes], bool)
    yield Series(Measure.NEW_CODES, source), Members(day.patients(day.where(is_new)))


def _of_codes(source: str, usual: UsualSource, day: LastDay) -> Iterator[tuple[Series, Members]]:
    """Among the patients with any record from the source, so that a quiet day changes nothing."""
    among, frequent = day.patients(np.arange(len(day.window))), [one.key for one in usual.codes]
    stand_ins: dict[str, list[Ints]] = {}
    for code, subjects in zip(day.arrivals.codes, day.arrivals.subjects, strict=True):
        for subject in subjects if subjects and code not in frequent else ():
            stand_ins.setdefault(subject, []).append(day.of_code(code))
    for n, one in enumerate(usual.codes):
        # A code that is renamed is made up for once the map reads its new name.
        others = (records for subject in one.subjects for records in stand_ins.get(subject, ()))
        own = np.concatenate([day.of_code(one.key), np.unique(np.concatenate([_NOBODY, *others]))])
        found = {
            Measure.CODE: day.patients(own),
            Measure.CODE_RECORDS: day.window[own],
            Measure.UNANSWERED: day.patients(own[~day.records.is_answered[own]]),
        }
        if one.percentiles:
            least, low, high, most = one.percentiles
            window, number = day.latest_numbers(one.key)
            found[Measure.EXTREME] = window[(number < least) | (number > most)]
            found[Measure.LOW], found[Measure.HIGH] = window[number < low], window[number > high]
        for measure, windows in found.items():
            yield Series(measure, source, str(n)), Members(windows, among)


class Tally:
    """Counts at some times: in the whole hospital, and then in each ward."""

    def __init__(self, beds: Beds, wards: list[str], times: Ints) -> None:
        self._shape = len(wards) + 1, len(times) + 1
        # Windows at other times go to a last column, which is dropped.
        column = np.where(np.isin(beds.time, times), times.searchsorted(beds.time), len(times))
        self._cell = beds.ward_among(wards) * self._shape[1] + column
        self._beds = self._counted(np.arange(len(column)))

    def counts(self, series: Series, members: Members) -> Counts:
        count = self._counted(members.windows)
        exposure = self._beds if members.among is None else self._counted(members.among)
        is_share = np.full(
            len(count), series.measure not in (Measure.RECORDS, Measure.CODE_RECORDS)
        )
        if series.measure is Measure.BEDS:
            # The hospital's patients are a plain count, and a ward's are a share of those.
            is_share[0] = False
            exposure = np.where(is_share[:, np.newaxis], exposure[0], 1)
        return Counts(count, exposure, is_share)

    def _counted(self, windows: Ints) -> Floats:
        cells = np.bincount(self._cell[windows], minlength=self._shape[0] * self._shape[1])
        by_ward = cells.reshape(self._shape)[:, :-1]
        return np.vstack([by_ward.sum(axis=0), by_ward], dtype=float)
