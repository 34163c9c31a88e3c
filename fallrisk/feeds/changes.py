"""A site's windows and records against its baseline: what has changed, and for whom."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, clock_reading
from fallrisk.etl.records import SiteRecords
from fallrisk.feeds.arrivals import Arrivals
from fallrisk.feeds.baseline import BY_WARD, WEEK, Baseline, Measure, Series, UsualCode
from fallrisk.feeds.flows import HOUR, flows
from fallrisk.feeds.limits import Counts, Limits, critical_value, deviation
from fallrisk.feeds.series import Beds, Tally, members

# Fewer of these than usual is no fault.
_ONLY_EXCESS = (
    *(Measure.OUTSIDE_STAY, Measure.LATE, Measure.NEW_CODES, Measure.UNANSWERED),
    *(Measure.EXTREME, Measure.LOW, Measure.HIGH),
)
# These concern every patient in their ward or hospital.
_OF_EVERYONE = (Measure.BEDS, Measure.RECORDS, Measure.LATE, Measure.CODE_RECORDS)


class Change(NamedTuple):
    series: Series
    is_shortfall: bool
    time: int  # of the test
    windows: Ints  # those that it concerns
    ward: str | None = None  # empty for the wards that the baseline does not name
    code: UsualCode | None = None
    is_rescaled: bool = False  # the code's numbers seem to be in another unit


def _family(series: Series, is_of_a_ward: bool) -> tuple[bool, bool, bool]:
    """The few tests of whole feeds are kept apart from the many of codes and of states."""
    is_a_state = series.measure is Measure.STATE
    return is_of_a_ward, is_a_state, bool(series.subject) and not is_a_state


class Comparison:
    """A window goes by the last scheduled time's counts, and by the last whole hour's flows."""

    def __init__(
        self,
        baseline: Baseline,
        records: SiteRecords,
        arrivals: Mapping[str, Arrivals],
        table: pd.DataFrame,
        scheduled: Ints,
    ) -> None:
        self._baseline, self._beds = baseline, Beds(records, arrivals, table)
        self._limits = {
            one.series: Limits(*map(np.array, (one.low, one.high, one.dispersion)))
            for one in baseline.limits
        }
        self._ward = self._beds.ward_among(baseline.wards)
        self._tested_at = scheduled[scheduled.searchsorted(self._beds.time, "right") - 1]
        self._times = np.intersect1d(scheduled, self._beds.time)
        tally = Tally(self._beds, baseline.wards, self._times)
        found = members(self._beds, baseline)
        self._members = {series: found[series] for series in self._limits if series in found}
        self._counts = {s: tally.counts(s, found) for s, found in self._members.items()}
        # Each family of tests gets an equal share of the false alarms.
        tests = Counter(_family(series, is_of_a_ward=False) for series in self._limits)
        for series in (series for series in self._limits if series.measure in BY_WARD):
            tests[_family(series, is_of_a_ward=True)] += len(baseline.wards) + 1
        self._critical = {family: critical_value(len(tests) * n) for family, n in tests.items()}
        self._flags = {series: self._flagged_among_beds(series) for series in self._counts}

    def changes(self) -> list[Change]:
        """In the order of their measures."""
        order = list(Measure)
        found = [*self._of_flows(), *(c for s in self._counts for c in self._among_beds(s))]
        return sorted(found, key=lambda change: order.index(change.series.measure))

    def gaps(self) -> dict[str, Bools]:
        """By source, and under "" for any: the windows that have gone unusually long without."""
        usual = self._baseline.gaps
        return {name: gaps > usual[name] for name, gaps in self._beds.gaps.items() if name in usual}

    def records_at(self, source: str, time: int) -> tuple[int, float]:
        """The last day's records about the patients in a bed, and how many are usual."""
        series, column = Series(Measure.RECORDS, source), np.flatnonzero(self._times <= time)[-1:]
        if series not in self._counts or not len(column):
            return 0, np.nan
        (count, exposure, _), (low, high, _) = self._counts[series], self._limits[series]
        return int(count[0, column[0]]), float((low[0] + high[0]) / 2 * exposure[0, column[0]])

    def is_resting(self, source: str) -> Bools:
        """The windows at which the source is usually silent, as at a weekend."""
        usual = self._baseline.sources.get(source)
        clock = clock_reading(self._tested_at, self._beds.records.site.zone)
        return np.isin(clock % WEEK, usual.rests if usual else [])

    def _flagged(self, series: Series, found: Floats, *, is_of_a_ward: bool = False) -> Ints:
        """For each deviation, -1 for a shortfall, 1 for an excess and otherwise 0."""
        critical = self._critical.get(_family(series, is_of_a_ward), np.inf)
        is_of_blanks = series.measure is Measure.STATE and not series.detail
        is_short = (found < -critical) & (series.measure not in _ONLY_EXCESS and not is_of_blanks)
        flags: Ints = (found > critical).astype(int) - is_short
        return flags

    def _flagged_among_beds(self, series: Series) -> Ints:
        """A row for the hospital, and then one for each ward if it is tested there."""
        limits = self._limits[series]
        found = deviation(self._counts[series].first(len(limits.low)), limits)
        wards = self._flagged(series, found[1:], is_of_a_ward=True)
        return np.vstack([self._flagged(series, found[:1]), wards])

    def _of_flows(self) -> Iterator[Change]:
        records = self._beds.records
        clock = clock_reading(self._beds.time, records.site.zone)
        past_the_hour = 60 * records.site.settings.schedule.scoring_hour.minute
        hours, hour_of = np.unique(clock - (clock - past_the_hour) % HOUR, return_inverse=True)
        counted = flows(records, self._beds.arrivals, self._baseline, hours)
        for series in filter(counted.__contains__, self._limits):
            count, exposure = (values[:, np.newaxis] for values in counted[series])
            counts = Counts(count, exposure, is_share=np.zeros(len(hours), dtype=bool))
            limits = Limits(*(values[hours % DAY // HOUR] for values in self._limits[series]))
            flags = self._flagged(series, deviation(counts, limits))[:, 0]
            for hour in np.flatnonzero(flags):
                windows = np.flatnonzero(hour_of == hour)
                by_ward = Series(Measure.RECORDS, series.source)
                if not self._is_only_in_wards(by_ward, self._tested_at[windows[0]]):
                    yield Change(series, flags[hour] < 0, self._beds.time[windows[0]], windows)

    def _among_beds(self, series: Series) -> Iterator[Change]:
        flags, wards = self._flags[series].copy(), [None, *self._baseline.wards, ""]
        if not flags.any():
            return
        # Either the whole hospital's change is told, or the changes of its wards are.
        for column in np.flatnonzero(flags[0]) if series.measure is not Measure.BEDS else ():
            is_only_in_wards = self._is_only_in_wards(series, self._times[column])
            flags[slice(1) if is_only_in_wards else slice(1, None), column] = 0
        is_member = np.bincount(self._members[series].windows, minlength=len(self._ward)) > 0
        for column, row in np.argwhere(flags.T):
            here = self._tested_at == self._times[column]
            # A ward that has vanished can be pointed out only on the other wards' lists.
            if row > 0 and (on_it := here & (self._ward == row - 1)).any():
                here = on_it
            is_shortfall = bool(flags[row, column] < 0)
            # A shortfall concerns those who lack the thing, and an excess those who have it.
            concerned = here & ((is_member != is_shortfall) | (series.measure in _OF_EVERYONE))
            change = Change(
                series, is_shortfall, self._times[column], np.flatnonzero(concerned), wards[row]
            )
            yield self._with_code(change, here) if series.source and series.subject else change

    def _is_only_in_wards(self, series: Series, time: int) -> bool:
        """Whether the hospital is as usual, once the wards that changed are left out."""
        if series not in self._counts or time not in self._times:
            return False
        column = self._times.searchsorted(time)
        changed = np.zeros(len(self._baseline.wards) + 1, bool)
        for other in series, *self._records_behind(series):
            if other.measure in BY_WARD:
                changed |= self._flags[other][1:, column] != 0
        *by_ward, is_share = self._counts[series]
        count, exposure = (values[1:, [column]][~changed].sum(keepdims=True) for values in by_ward)
        usual = Limits(*(values[:1] for values in self._limits[series]))
        is_usual = not deviation(Counts(count, exposure, is_share[:1]), usual).any()
        return bool(changed.any() and exposure.any() and is_usual)

    def _records_behind(self, series: Series) -> list[Series]:
        return [
            Series(Measure.RECORDS, name)
            for name, usual in self._baseline.sources.items()
            if name in self._beds.arrivals
            and (name == series.source or (not series.source and series.subject in usual.subjects))
        ]

    def _with_code(self, change: Change, here: Bools) -> Change:
        source = change.series.source
        code = self._baseline.sources[source].codes[int(change.series.subject)]
        if change.series.measure is not Measure.EXTREME or not code.percentiles:
            return change._replace(code=code)
        measured, numbers = self._beds.last_day(source).latest_numbers(code.key)
        measured, numbers = measured[here[measured]], numbers[here[measured]]
        if _is_on_another_scale(numbers, *code.percentiles):
            return change._replace(code=code, windows=measured, is_rescaled=True)
        return change._replace(code=code)


def _is_on_another_scale(
    numbers: Floats, least: float, low: float, high: float, most: float
) -> bool:
    """Whether most are beyond the usual range by half as much again, as in no outbreak."""
    if low == high:
        return False  # a score that is nearly always the same has no scale to tell by
    if least > 0:
        factor = (most / least) ** 0.5
        lowest, highest = least / factor, most * factor
    else:
        lowest, highest = least - (most - least) / 2, most + (most - least) / 2
    return bool(((numbers < lowest) | (numbers > highest)).mean() > 0.5)
