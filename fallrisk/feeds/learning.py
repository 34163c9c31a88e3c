"""What is usual at a site, from a model's training days or else from the site's own past."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, as_local, clock_reading, instants, seconds
from fallrisk.concept_maps import FALL, History
from fallrisk.etl import Site
from fallrisk.etl.records import EventRows, SiteRecords
from fallrisk.etl.windows import Features, exclusions, prediction_times, scheduled_times
from fallrisk.feeds.arrivals import Arrivals, Code, PartArrivals, arrivals_in, arrivals_of
from fallrisk.feeds.baseline import (
    BY_WARD,
    LONGEST_GAP,
    WEEK,
    Baseline,
    Measure,
    Series,
    UsualCode,
    UsualSeries,
    UsualSource,
)
from fallrisk.feeds.flows import HOUR, flows
from fallrisk.feeds.limits import TOLERANCE, Counts, Limits, usual_limits
from fallrisk.feeds.series import Beds, LastDay, Tally, members
from fallrisk.tables import categorical

_TRAINING_SPAN, OWN_PAST = 364 * DAY, 91 * DAY
# The weeks at one end of the span that settle what is usual, if it changed along the way.
_ANCHOR, _REFERENCE = 2 * WEEK, 4 * WEEK
_MOST_TIMES, _MOST_WARDS, _MOST_CODES, _MOST_OTHER_CODES = 1_100, 60, 200, 5_000
# A code or a ward is named only if so many patients have it, so it is no patient's own text.
_FEWEST_PATIENTS = 20
_FEWEST_BED_DAYS, _MANY_RECORDS, _FULL = 50, 100, 0.8
_CENSUS_SWING, _MORE_BLANKS = 1.2, 0.08
# The share of windows that may be marked for going without records, and the least such gap.
_MARKED_FOR_A_GAP, _SHORTEST_GAP = 0.004, 18 * HOUR


def training_arrivals(records: SiteRecords, events: EventRows) -> PartArrivals:
    """What `baseline_of_training` needs of each part of a source."""
    last = min(records.stays.scope.last, records.last_movement)
    return arrivals_in(last - _TRAINING_SPAN - 2 * LONGEST_GAP, last + DAY, records, events)


def baseline_of_training(
    records: SiteRecords,
    parts: Mapping[str, Sequence[PartArrivals]],
    table: pd.DataFrame,
    used: Collection[str],
) -> Baseline | None:
    """From the last year of windows. A practice that changed is taken as it was at the end."""
    last, time = min(records.stays.scope.last, records.last_movement), instants(table["time"])
    span = min(_TRAINING_SPAN, _MOST_TIMES * seconds(records.site.settings.schedule.stride))
    table = table[(time > last - span) & (time <= last)]
    table = table.assign(stay=table["stay"].cat.set_categories(records.stays.ids))
    beds = Beds(records, arrivals_of(records.feeds, parts, used), table)
    return _learned(beds, used, goes_by_the_end=True)


def baseline_of_own_past(
    records: SiteRecords,
    arrivals: Mapping[str, Arrivals],
    between: tuple[int, int],
    used: Collection[str],
    findings: Mapping[str, float],
) -> Baseline | None:
    """Nobody has accepted a change in these days, so it is taken as it was at the start.

    `findings` is the share of windows with a finding of each concept, which format 1 models kept.
    """
    site, stays, wards = records.site, records.stays, records.wards.known
    schedule = site.settings.schedule.model_copy(update={"after_admission": None})
    times = prediction_times(stays, schedule, site.zone, *between)
    times = times[~np.any(list(exclusions(site, stays, wards, times).values()), axis=0)]
    features = Features(records, times)
    table = pd.DataFrame(
        {
            "stay": categorical(times.stay, stays.ids),
            "time": as_local(times.time, site.zone),
            "ward": wards.ward[wards.spell(times.stay, times.time)],
            **{name: features.states_and_usage(name)[0] for name in _concepts(records, used)},
        }
    )
    # An extract may go back further for the stays than for their records.
    starts = [
        sent.known.min() for sent, *_ in arrivals.values() if len(sent.known) >= _MANY_RECORDS
    ]
    table = table[times.time >= max(starts, default=0) + DAY]
    if baseline := _learned(Beds(records, arrivals, table), used, goes_by_the_end=False):
        baseline.limits = [_as_in_training(one, site, findings) for one in baseline.limits]
    return baseline


def _as_in_training(usual: UsualSeries, site: Site, findings: Mapping[str, float]) -> UsualSeries:
    """Centred on the model's own share, if it has one. That shows a fault older than the past."""
    measure, _, name, state = usual.series
    if measure is not Measure.STATE or name not in findings:
        return usual
    concept = site.graph.concepts[name]
    is_yes_or_no = concept.time and concept.time.absent == "no"
    if (state,) != (concept.states[1:] if is_yes_or_no else ("",)):
        return usual
    share = findings[name] if is_yes_or_no else 1 - findings[name]
    margin = (usual.high[0] - usual.low[0]) / 2 + _MORE_BLANKS / 2 * (not state)
    low, high = [max(share - margin, 0), *usual.low[1:]], [share + margin, *usual.high[1:]]
    return usual.model_copy(update={"low": low, "high": high})


def _concepts(records: SiteRecords, used: Collection[str]) -> list[str]:
    """A history only repeats its concept, and the day of the stay only the admissions."""
    return [
        name
        for name, concept in records.site.graph.concepts.items()
        if name in used
        and name != FALL
        and not isinstance(concept.computed, History)
        and concept.computed not in ("day_of_stay", "earlier_fall")
    ]


def _learned(beds: Beds, used: Collection[str], *, goes_by_the_end: bool) -> Baseline | None:
    """None if there is less than a week to go by."""
    site, times = beds.records.site, _full_times(beds)
    if not len(times) or np.ptp(times) < WEEK - DAY - HOUR:
        return None
    end = times[-1 if goes_by_the_end else 0]
    reference = np.isin(beds.time, times[abs(times - end) < _REFERENCE])
    watched = [name for name, table in site.settings.events.items() if table.is_watched]
    sources = {name: _usual_source(beds, name, reference, times) for name in watched}
    patients = pd.Series(beds.patient).groupby(beds.table["ward"].to_numpy()).nunique()
    last_days = times[-1] - DAY * np.arange(_REFERENCE // DAY, -1, -1)
    baseline = Baseline(
        wards=sorted(patients[patients >= _FEWEST_PATIENTS].nlargest(_MOST_WARDS).index),
        concepts=_concepts(beds.records, used),
        sources={name: usual for name, usual in sources.items() if usual.subjects},
        gaps=_usual_gaps(beds, reference),
        days=last_days.tolist(),
        admissions=np.histogram(beds.records.stays.admitted, last_days)[0].tolist(),
    )

    clock, tally = clock_reading(times, site.zone), Tally(beds, baseline.wards, times)
    shifted = []
    for series, counted in members(beds, baseline).items():
        counts = tally.counts(series, counted)
        counts = counts if series.measure in BY_WARD else counts.first(1)
        usual, has_shifted = _fitted(series, counts, clock, abs(times - end) < _ANCHOR)
        baseline.limits.append(usual)
        shifted += [_name(series, baseline)] * (has_shifted and series.measure in BY_WARD)
    baseline.shifted = list(dict.fromkeys(shifted))

    # Each day's 24 whole hours, as a row for each hour. The last day may not be whole.
    days = np.unique(clock // DAY)[1:-1] * DAY
    hours = (np.arange(24) * HOUR + clock[0] % HOUR)[:, np.newaxis] + days
    for series, found in flows(beds.records, beds.arrivals, baseline, hours).items():
        counts = Counts(*found, is_share=np.zeros(24, dtype=bool))
        baseline.limits.append(_fitted(series, counts, days, abs(days - end) < _ANCHOR)[0])
    return baseline


def _name(series: Series, baseline: Baseline) -> str:
    if series.source and series.subject:
        return f"{series.source} {baseline.sources[series.source].codes[int(series.subject)].code}"
    return series.subject or series.source or "the number of patients"


def _full_times(beds: Beds) -> Ints:
    """The scheduled times, less those at either end at which an extract is filling or emptying."""
    if not len(beds.time):
        return beds.time
    site, (times, patients) = beds.records.site, np.unique(beds.time, return_counts=True)
    scheduled = scheduled_times(site.settings.schedule, site.zone, times[0], times[-1])[0]
    times, patients = times[is_scheduled := np.isin(times, scheduled)], patients[is_scheduled]
    full = np.flatnonzero(patients >= _FULL * np.median(patients)) if len(times) else [0]
    full_times: Ints = times[full[0] : full[-1] + 1]
    return full_times


def _fitted(series: Series, counts: Counts, clock: Ints, anchor: Bools) -> tuple[UsualSeries, bool]:
    """Also says whether it has shifted anywhere."""
    limits, has_shifted = usual_limits(counts, clock % WEEK, anchor, len(np.unique(clock // DAY)))
    limits = _with_allowances(series, counts, limits)
    low, high, dispersion = ([float(f"{value:.3g}") for value in row] for row in limits)
    return UsualSeries(series=series, low=low, high=high, dispersion=dispersion), any(has_shifted)


def _with_allowances(series: Series, counts: Counts, limits: Limits) -> Limits:
    low, high, dispersion = (values.copy() for values in limits)
    if series.measure is Measure.BEDS:
        # A long holiday empties a hospital more than any weekend. Its wards keep their shares.
        low[0], high[0] = low[0] / _CENSUS_SWING, high[0] * _CENSUS_SWING
        return Limits(low, high, dispersion)
    # A ward that was seldom open, or is new, is expected to be like the whole hospital.
    for values in low, high, dispersion:
        values[counts.exposure.sum(axis=1) < _FEWEST_BED_DAYS] = values[0]
    # Where nearly everyone is assessed, a small lapse doubles the blanks.
    is_of_blanks = series.measure is Measure.STATE and not series.detail and high[0] > 0
    return Limits(low, high + _MORE_BLANKS * is_of_blanks, dispersion)


def _usual_source(beds: Beds, source: str, reference: Bools, times: Ints) -> UsualSource:
    day, arrivals = beds.last_day(source), beds.arrivals[source]
    chosen = reference[day.window]
    patient = beds.patient[day.window[chosen]]
    pairs = pd.DataFrame({"code": day.records.code[chosen], "patient": patient})
    patients = pairs.drop_duplicates()["code"].value_counts().sort_index()
    frequent = patients[patients >= _FEWEST_PATIENTS]
    frequent = frequent.sort_values(ascending=False, kind="stable").index.to_series()
    codes = [
        UsualCode(
            **arrivals.codes[n]._asdict(),
            subjects=sorted(arrivals.subjects[n]),
            percentiles=_percentiles(beds, source, day, arrivals.codes[n], reference),
        )
        for n in [n for n in frequent if arrivals.subjects[n]][:_MOST_CODES]
    ]
    others = dict.fromkeys(arrivals.codes[n].code for n in frequent if arrivals.is_unmapped[n])
    delays = day.records.delay[chosen]
    feed = next(feed for feed in beds.records.feeds if feed.name == source)
    time_of_week = clock_reading(times, beds.records.site.zone) % WEEK
    silent = pd.Series(feed.is_silent(times)).groupby(time_of_week).mean()
    return UsualSource(
        subjects=sorted(set().union(*(arrivals.subjects[n] for n in patients.index))),
        codes=codes,
        other_codes=list(others)[:_MOST_OTHER_CODES],
        delay=int(np.quantile(delays, 0.95) if len(delays) else 0) + HOUR,
        rests=silent.index[silent > 0.5].tolist() if silent.min() < 0.5 else [],
    )


def _percentiles(
    beds: Beds, source: str, day: LastDay, code: Code, reference: Bools
) -> tuple[float, float, float, float] | None:
    window, numbers = day.latest_numbers(code)
    if len(numbers := numbers[reference[window]]) < _FEWEST_PATIENTS:
        return None
    least, low, high, most = np.percentile(numbers, [1, 25, 75, 99], method="nearest").tolist()
    # A dose says the same whatever its size.
    source_map = beds.records.site.source_map(source, code.system)
    probes: Floats = np.array([0.01, abs(low) + 1, abs(high) + 1, 10_000])
    first, *others = (source_map.read(code.code, f"{probe:g}") for probe in probes)
    is_a_dose = isinstance(first, dict) and all(other == first for other in others)
    return None if is_a_dose else (least, low, high, most)


def _usual_gaps(beds: Beds, reference: Bools) -> dict[str, int]:
    longest = {
        source: TOLERANCE * np.quantile(gaps[reference], 1 - _MARKED_FOR_A_GAP / len(beds.gaps))
        for source, gaps in beds.gaps.items()
    }
    return {s: int(max(gap, _SHORTEST_GAP)) for s, gap in longest.items() if gap < LONGEST_GAP}
