"""A site's windows and records against its baseline: what has changed, and for whom."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, clock_reading
from fallrisk.etl.records import SiteRecords
from fallrisk.feeds.arrivals import Arrivals, Code
from fallrisk.feeds.baseline import Baseline, Measure, Series, UsualCode
from fallrisk.feeds.flows import HOUR, flows
from fallrisk.feeds.limits import Counts, Limits, critical_value, deviation
from fallrisk.feeds.series import Beds, Tally, members

# Fewer of these than usual is no fault.
_ONLY_EXCESS = (
    *(Measure.OUTSIDE_STAY, Measure.LATE, Measure.NEW_CODES),
    *(Measure.EXTREME, Measure.LOW, Measure.HIGH),
)
# These concern every patient in their ward or hospital.
_OF_EVERYONE = (Measure.BEDS, Measure.RECORDS, Measure.LATE, Measure.CODE_RECORDS)
# No outbreak takes this share of a code's numbers beyond nearly all the usual ones.
_ON_ANOTHER_SCALE = 0.8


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
        self._counts = {s: tally.counts(s, windows) for s, windows in self._members.items()}
        self._tests = Counter(
            _family(series, is_of_a_ward=n > 0)
            for series in self._limits
            for n in range(len(self._counts[series].count) if series in self._counts else 1)
        )
        self._by_ward = {s: self._flagged(s, counts) for s, counts in self._counts.items()}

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

    def _flagged(self, series: Series, counts: Counts, limits: Limits | None = None) -> Ints:
        """For each count, -1 for a shortfall, 1 for an excess and otherwise 0."""
        # Each family of tests gets an equal share of the false alarms.
        families = [_family(series, n > 0 and not limits) for n in range(len(counts.count))]
        tests = {family: len(self._tests) * self._tests[family] for family in families}
        values = {family: critical_value(count) for family, count in tests.items()}
        critical = np.array([values[family] for family in families])[:, np.newaxis]
        found = deviation(counts, limits or self._limits[series])
        is_short = (found < -critical) & (series.measure not in _ONLY_EXCESS)
        flags: Ints = (found > critical).astype(int) - is_short
        return flags

    def _of_flows(self) -> Iterator[Change]:
        records = self._beds.records
        clock = clock_reading(self._beds.time, records.site.zone)
        past_the_hour = 60 * records.site.settings.schedule.scoring_hour.minute
        hours, hour_of = np.unique(clock - (clock - past_the_hour) % HOUR, return_inverse=True)
        counted = flows(records, self._beds.arrivals, self._baseline, hours)
        for series in filter(counted.__contains__, self._limits):
            count, exposure = (values[:, np.newaxis] for values in counted[series])
            limits = Limits(*(values[hours % DAY // HOUR] for values in self._limits[series]))
            flags = self._flagged(
                series, Counts(count, exposure, np.zeros(len(hours), dtype=bool)), limits
            )[:, 0]
            for hour in np.flatnonzero(flags):
                windows = np.flatnonzero(hour_of == hour)
                by_ward = Series(Measure.RECORDS, series.source)
                if not self._is_only_in_wards(by_ward, self._tested_at[windows[0]]):
                    yield Change(series, flags[hour] < 0, self._beds.time[windows[0]], windows)

    def _among_beds(self, series: Series) -> Iterator[Change]:
        flags, wards = self._by_ward[series], [None, *self._baseline.wards, ""]
        if not flags.any():
            return
        is_member = np.bincount(self._members[series], minlength=len(self._ward)) > 0
        for column, row in np.argwhere(flags.T):
            if series.measure is not Measure.BEDS and flags[0, column]:
                # Either the whole hospital's change is told, or its wards' changes are.
                is_only_in_wards = self._is_only_in_wards(series, self._times[column])
                if is_only_in_wards == (row == 0):
                    continue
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
        changed = np.zeros(len(self._baseline.wards) + 1, dtype=bool)
        for other in series, *self._records_behind(series):
            if len(flags := self._by_ward[other]) > 1:
                changed |= flags[1:, self._times.searchsorted(time)] != 0
        rest = (self._beds.time == time) & ~changed[self._ward]
        if not changed.any() or not rest.any():
            return False
        count, exposure = np.reshape([rest[self._members[series]].sum(), rest.sum()], (2, 1, 1))
        counts = Counts(count, exposure, self._counts[series].is_share[:1])
        return not deviation(counts, Limits(*(row[:1] for row in self._limits[series]))).any()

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
        day = self._beds.last_day(source)
        measured = day.latest_numbers(Code(code.system, code.code, code.unit))[0]
        measured = measured[here[measured]]
        _, low, high, _ = code.percentiles
        # A score that is nearly always the same has no scale to tell by.
        if low < high and len(change.windows) >= _ON_ANOTHER_SCALE * len(measured):
            return change._replace(code=code, windows=measured, is_rescaled=True)
        return change._replace(code=code)
