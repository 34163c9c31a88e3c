"""Whether each source has said as much as it usually does. The limits are assumptions."""

from collections.abc import Iterator, Mapping
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints, positions
from fallrisk.etl.coverage import silent
from fallrisk.etl.events import Feed
from fallrisk.etl.hospital import Hospital
from fallrisk.etl.instants import keyed
from fallrisk.etl.schedule import Moments, prediction_times
from fallrisk.etl.site_file import Schedule
from fallrisk.etl.site_tables import STAYS, TRANSFERS
from fallrisk.tables.clocks import DAY, NEVER, clock_reading
from fallrisk.training.record import findings_in

OK, THIN, SILENT = "ok", "thin", "silent"
DAYS_COMPARED = 3
_LAST_HOURS = 6
# A source is thin below this share of what is usual, if chance cannot explain it.
_WHOLE, _LATEST, _ON_A_WARD, _SINCE_TRAINING, _MOVEMENTS = 0.7, 0.3, 0.2, 0.6, 0.15
_STANDARD_ERRORS = 5.5  # of which there are dozens to pass each day
_OUT_OF_DATE = {
    STAYS: "the list of patients may be out of date",
    TRANSFERS: "the list of transfers may be out of date",
}


class Verdict(NamedTuple):
    source: str
    status: str
    records: int
    expected: float
    detail: str = ""
    wards: tuple[str, ...] = ()  # that it concerns, if not all


class _Beds(NamedTuple):
    """The patients in a bed at one time, and at that time on each of the days before."""

    now: Ints
    before: list[Ints]

    def among(self, chosen: Bools) -> "_Beds":
        return _Beds(self.now[chosen[self.now]], [day[chosen[day]] for day in self.before])


class Health:
    """Judges the sources at a schedule's times from `first` to `last`."""

    def __init__(
        self,
        hospital: Hospital,
        schedule: Schedule,
        first: int,
        last: int,
        usual: Mapping[str, float],
    ) -> None:
        site, self._hospital, self._usual = hospital.site, hospital, usual
        schedule = schedule.model_copy(update={"after_admission": None})
        since = first - DAYS_COMPARED * DAY - 3600
        beds = prediction_times(hospital.stays, schedule, site.zone, since, last)
        clock = clock_reading(beds.time, site.zone)
        self._beds_at = positions(clock)
        ward = hospital.wards.known.ward[hospital.wards.known.spell(beds.stay, beds.time)]
        self._wards = {name: ward.codes == n for n, name in enumerate(ward.categories)}
        self._movements = {STAYS: np.sort(hospital.stays.admitted)}
        if site.settings.transfers:
            starts = hospital.wards.known.starts
            self._movements[TRANSFERS] = np.sort(starts[starts > -NEVER])
        self._counts = {
            feed.name: _recent_findings(feed, beds, feed.silence)
            for feed in hospital.feeds
            if feed.silence is not None
        }

    def verdicts(self, time: int, windows: pd.DataFrame) -> list[Verdict]:
        """One each for the admissions, the transfers and each source, given that time's windows."""
        clock = int(clock_reading(np.array([time]), self._hospital.site.zone)[0])
        nobody = np.empty(0, dtype=int)
        now, *before = (
            self._beds_at.get(clock - n * DAY, nobody) for n in range(DAYS_COMPARED + 1)
        )
        verdicts = [_moving(name, times, time) for name, times in self._movements.items()]
        for feed in filter(lambda feed: feed.covers, self._hospital.feeds):
            found = [
                *self._lately(feed, time, _Beds(now, before)),
                self._since_training(feed, windows),
            ]
            verdicts.append(next((one for one in found if one.status != OK), found[0]))
        return verdicts

    def _lately(self, feed: Feed, time: int, beds: _Beds) -> Iterator[Verdict]:
        if feed.name not in self._counts:
            return
        (whole, latest), name = self._counts[feed.name], feed.name
        overall = _compared(name, whole, beds, _WHOLE, f"{name} has fewer records than usual")
        if silent(feed, np.array([time]))[0]:
            yield overall._replace(status=SILENT, detail=f"no recent records from {name}")
        yield overall
        stalled = f"{name} has had few records for {_LAST_HOURS} hours"
        yield _compared(name, latest, beds, _LATEST, stalled)
        by_ward = {
            ward: _compared(name, whole, beds.among(on_it), _ON_A_WARD, "")
            for ward, on_it in self._wards.items()
        }
        if quiet := tuple(ward for ward, verdict in by_ward.items() if verdict.status != OK):
            detail = f"{name} has few records from {', '.join(quiet)}"
            yield overall._replace(status=THIN, detail=detail, wards=quiet)

    def _since_training(self, feed: Feed, windows: pd.DataFrame) -> Verdict:
        """A fault that has lasted for days looks usual beside them, but not beside training."""
        names = sorted(feed.concepts & self._usual.keys())
        found = findings_in(windows, self._hospital.site.graph, names).sum(axis=1).to_numpy()
        rate = sum(self._usual[name] for name in names)
        dispersion = max(found.var() / rate, 1) if rate and len(found) else 1
        detail = f"{feed.name} gives fewer findings than when the model was trained"
        return _judged(
            feed.name, found.sum(), rate * len(found), dispersion, _SINCE_TRAINING, detail
        )


def _moving(source: str, times: Ints, now: int) -> Verdict:
    """The last day against the days before it or, if it had none, before the last that there was.

    A list that has been frozen for days would otherwise look usual.
    """
    yesterday, so_far = np.searchsorted(times, [now - DAY, now], "right")
    end = min(now - DAY, times[so_far - 1]) if so_far else now
    before = np.diff(np.searchsorted(times, end - DAY * np.arange(DAYS_COMPARED, -1, -1), "right"))
    usual, dispersion = float(np.median(before)), 1 + 1 / DAYS_COMPARED
    return _judged(source, so_far - yesterday, usual, dispersion, _MOVEMENTS, _OUT_OF_DATE[source])


def _recent_findings(feed: Feed, beds: Moments, span: int) -> tuple[Ints, Ints]:
    """For each bed, the findings that became known within the span, and in its last hours."""
    tables = (findings for part in feed.parts for findings in part.findings.values())
    keys = [keyed(findings["stay"], findings["known"].astype(int)) for findings in tables]
    known, now = np.sort(np.concatenate([np.empty(0, int), *keys])), keyed(beds.stay, beds.time)
    # A source that may be quiet for days is not expected to speak every few hours.
    hours = _LAST_HOURS * 3600 if span <= DAY else 0
    so_far, *earlier = (np.searchsorted(known, now - back, "right") for back in (0, span, hours))
    return so_far - earlier[0], so_far - earlier[1]


def _compared(source: str, counts: Ints, beds: _Beds, least: float, detail: str) -> Verdict:
    """Today's records against the middle one of the days before, bed for bed."""
    today, days = counts[beds.now], [counts[day] for day in beds.before if len(day)]
    if not days:
        return Verdict(source, OK, int(today.sum()), np.nan)
    rate, before = median(day.mean() for day in days), np.concatenate(days)
    dispersion = max(before.var() / max(before.mean(), 1e-9), 1) * (1 + len(today) / len(before))
    return _judged(source, today.sum(), rate * len(today), dispersion, least, detail)


def _judged(
    source: str, records: float, expected: float, dispersion: float, least: float, detail: str
) -> Verdict:
    """On the scale of square roots, a count's standard error is half the root of its dispersion."""
    shortfall = 2 * (expected**0.5 - records**0.5) / dispersion**0.5
    if records < least * expected and shortfall > _STANDARD_ERRORS:
        return Verdict(source, THIN, int(records), float(expected), detail)
    return Verdict(source, OK, int(records), float(expected))
