"""Whether each source has sent as many records as it usually does. The limits are assumptions."""

from collections.abc import Iterator, Mapping
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints, positions
from fallrisk.clocks import DAY, NEVER, clock_reading, keyed
from fallrisk.etl.records import Feed, SiteRecords, Timing
from fallrisk.etl.site import STAYS, TRANSFERS, Schedule
from fallrisk.etl.windows import PredictionTimes, prediction_times
from fallrisk.notices import Notice
from fallrisk.scoring.notices import Caution
from fallrisk.training import findings_in

OK, THIN, SILENT = "ok", "thin", "silent"
DAYS_COMPARED = 3
_LAST_HOURS = 6
# A source is thin below this share of what is usual, if chance cannot explain it.
_WHOLE, _LATEST, _ON_A_WARD, _SINCE_TRAINING, _MOVEMENTS = 0.7, 0.3, 0.2, 0.6, 0.15
_STANDARD_ERRORS = 5.5  # high, since dozens of these tests are made each day


class FeedStatus(NamedTuple):
    source: str
    status: str
    records: int  # that gave a finding lately
    expected: float
    caution: Notice | None = None
    wards: tuple[str, ...] = ()  # that it concerns, if not all


class _Beds(NamedTuple):
    """The patients in a bed at one time, and at that time on each of the days before."""

    now: Ints
    before: list[Ints]

    def among(self, chosen: Bools) -> "_Beds":
        return _Beds(self.now[chosen[self.now]], [day[chosen[day]] for day in self.before])


class FeedMonitor:
    """Tests the sources at a schedule's times from `first` to `last`."""

    def __init__(
        self,
        records: SiteRecords,
        schedule: Schedule,
        first: int,
        last: int,
        usual: Mapping[str, float],
    ) -> None:
        site, self._records, self._usual = records.site, records, usual
        schedule = schedule.model_copy(update={"after_admission": None})
        since = first - DAYS_COMPARED * DAY - 3600
        beds = prediction_times(records.stays, schedule, site.zone, since, last)
        clock = clock_reading(beds.time, site.zone)
        self._beds_at = positions(clock)
        ward = records.wards.known.ward[records.wards.known.spell(beds.stay, beds.time)]
        self._wards = {name: ward.codes == n for n, name in enumerate(ward.categories)}
        self._movements = {STAYS: np.sort(records.stays.admitted)}
        if site.settings.transfers:
            starts = records.wards.known.starts
            self._movements[TRANSFERS] = np.sort(starts[starts > -NEVER])
        self._counts = {
            feed.name: _recent_findings(feed, beds, feed.silence)
            for feed in records.feeds
            if feed.silence is not None
        }

    def statuses(self, time: int, windows: pd.DataFrame) -> list[FeedStatus]:
        """One each for the admissions, the transfers and each source, given that time's windows."""
        clock = int(clock_reading(np.array([time]), self._records.site.zone)[0])
        nobody = np.empty(0, dtype=int)
        now, *before = (
            self._beds_at.get(clock - n * DAY, nobody) for n in range(DAYS_COMPARED + 1)
        )
        statuses = [_moving(name, times, time) for name, times in self._movements.items()]
        for feed in filter(lambda feed: feed.covers, self._records.feeds):
            found = [
                *self._lately(feed, time, _Beds(now, before)),
                self._since_training(feed, windows),
            ]
            statuses.append(next((one for one in found if one.status != OK), found[0]))
        return statuses

    def _lately(self, feed: Feed, time: int, beds: _Beds) -> Iterator[FeedStatus]:
        if feed.name not in self._counts:
            return
        (whole, latest), name = self._counts[feed.name], feed.name
        overall = _compared(name, whole, beds, _WHOLE, Caution.FEWER_THAN_USUAL(name))
        if feed.is_silent(np.array([time]))[0]:
            yield overall._replace(status=SILENT, caution=Caution.SILENT(name))
        yield overall
        stalled = Caution.STALLED(name, hours=_LAST_HOURS)
        yield _compared(name, latest, beds, _LATEST, stalled)
        by_ward = {
            ward: _compared(
                name, whole, beds.among(on_it), _ON_A_WARD, Caution.FEWER_THAN_USUAL(name)
            )
            for ward, on_it in self._wards.items()
        }
        if quiet := tuple(ward for ward, found in by_ward.items() if found.status != OK):
            caution = Caution.QUIET_WARDS(name, wards=quiet)
            yield overall._replace(status=THIN, caution=caution, wards=quiet)

    def _since_training(self, feed: Feed, windows: pd.DataFrame) -> FeedStatus:
        """A fault that has lasted for days looks usual beside them, but not beside training."""
        names = sorted(feed.concepts & self._usual.keys())
        found = findings_in(windows, self._records.site.graph, names).sum(axis=1).to_numpy()
        rate = sum(self._usual[name] for name in names)
        dispersion = max(found.var() / rate, 1) if rate and len(found) else 1
        caution = Caution.FEWER_THAN_IN_TRAINING(feed.name)
        return _tested(
            feed.name, found.sum(), rate * len(found), dispersion, _SINCE_TRAINING, caution
        )


def _moving(source: str, times: Ints, now: int) -> FeedStatus:
    """The last day against the days before it or, if it had none, before the last that there was.

    A list that has been frozen for days would otherwise look usual.
    """
    yesterday, so_far = np.searchsorted(times, [now - DAY, now], "right")
    end = min(now - DAY, times[so_far - 1]) if so_far else now
    before = np.diff(np.searchsorted(times, end - DAY * np.arange(DAYS_COMPARED, -1, -1), "right"))
    usual, dispersion = float(np.median(before)), 1 + 1 / DAYS_COMPARED
    stale = Caution.STALE_STAYS if source == STAYS else Caution.STALE_TRANSFERS
    return _tested(source, so_far - yesterday, usual, dispersion, _MOVEMENTS, stale(source))


def _recent_findings(feed: Feed, beds: PredictionTimes, span: int) -> tuple[Ints, Ints]:
    """For each bed, the findings that became known within the span, and in its last hours."""
    tables: list[Timing] = [findings for part in feed.parts for findings in part.findings.values()]
    tables += [one.observations for part in feed.parts for one in part.observed]
    keys = [keyed(findings.stay, findings.known.astype(int)) for findings in tables]
    known, now = np.sort(np.concatenate([np.empty(0, int), *keys])), keyed(beds.stay, beds.time)
    # A source that may be quiet for days is not expected to speak every few hours.
    hours = _LAST_HOURS * 3600 if span <= DAY else 0
    so_far, *earlier = (np.searchsorted(known, now - back, "right") for back in (0, span, hours))
    return so_far - earlier[0], so_far - earlier[1]


def _compared(source: str, counts: Ints, beds: _Beds, least: float, caution: Notice) -> FeedStatus:
    """Today's records against the middle one of the days before, bed for bed."""
    today, days = counts[beds.now], [counts[day] for day in beds.before if len(day)]
    if not days:
        return FeedStatus(source, OK, int(today.sum()), np.nan)
    rate, before = median(day.mean() for day in days), np.concatenate(days)
    dispersion = max(before.var() / max(before.mean(), 1e-9), 1) * (1 + len(today) / len(before))
    return _tested(source, today.sum(), rate * len(today), dispersion, least, caution)


def _tested(
    source: str, records: float, expected: float, dispersion: float, least: float, caution: Notice
) -> FeedStatus:
    """On the scale of square roots, a count's standard error is half the root of its dispersion."""
    shortfall = 2 * (expected**0.5 - records**0.5) / dispersion**0.5
    if records < least * expected and shortfall > _STANDARD_ERRORS:
        return FeedStatus(source, THIN, int(records), float(expected), caution)
    return FeedStatus(source, OK, int(records), float(expected))
