"""From what has changed in the feeds to whose scores are in doubt, and why."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.clocks import instants
from fallrisk.concept_maps import Concept
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.site import STAYS
from fallrisk.feeds import Change, Comparison, Measure
from fallrisk.notices import Notice
from fallrisk.scoring.doubts import Doubt, subjects_of
from fallrisk.scoring.notices import Caution

OK, THIN, SILENT, CHANGED = "ok", "thin", "silent", "changed"

# For a shortfall, and for an excess.
_CAUTIONS = {
    Measure.ADMISSIONS: (Caution.STALE_STAYS, Caution.MORE_MOVEMENTS),
    Measure.DISCHARGES: (Caution.STALE_STAYS, Caution.MORE_MOVEMENTS),
    Measure.TRANSFERS: (Caution.STALE_TRANSFERS, Caution.MORE_MOVEMENTS),
    Measure.FLOW: (Caution.FEWER_THAN_USUAL, Caution.MORE_THAN_USUAL),
    Measure.OUTSIDE_STAY: (Caution.MISTIMED, Caution.MISTIMED),
    Measure.BEDS: (Caution.FEWER_PATIENTS, Caution.MORE_PATIENTS),
    Measure.RECORDS: (Caution.FEWER_THAN_USUAL, Caution.MORE_THAN_USUAL),
    Measure.LATE: (Caution.LATE, Caution.LATE),
    Measure.EXTREME: (Caution.OTHER_NUMBERS, Caution.OTHER_NUMBERS),
    Measure.CODE: (Caution.FEWER_OF_A_CODE, Caution.MORE_OF_A_CODE),
    Measure.CODE_RECORDS: (Caution.FEWER_OF_A_CODE, Caution.MORE_OF_A_CODE),
    Measure.UNANSWERED: (Caution.UNANSWERED, Caution.UNANSWERED),
    Measure.NEW_CODES: (Caution.NEW_CODES, Caution.NEW_CODES),
    Measure.LOW: (Caution.OTHER_NUMBERS, Caution.OTHER_NUMBERS),
    Measure.HIGH: (Caution.OTHER_NUMBERS, Caution.OTHER_NUMBERS),
    Measure.STATE: (Caution.RARER_FINDINGS, Caution.COMMONER_FINDINGS),
}
_SHORTFALLS = {shortfall for shortfall, excess in _CAUTIONS.values() if shortfall != excess}
_SHORTFALLS |= {Caution.STALLED, Caution.QUIET_WARDS}

# An excess of these shows that records are repeated or mistimed, so their number means little.
_DISTORTING = (
    Measure.FLOW,
    Measure.RECORDS,
    Measure.CODE_RECORDS,
    Measure.LATE,
    Measure.OUTSIDE_STAY,
)


class FeedStatus(NamedTuple):
    source: str
    status: str
    records: int  # of the last day, about the patients in a bed
    expected: float
    detail: str


def silences(
    records: SiteRecords, windows: Windows, comparison: Comparison | None
) -> Iterator[Doubt]:
    times = instants(windows.table["time"])
    for feed in records.feeds:
        is_resting = comparison.is_resting(feed.name) if comparison else np.False_
        rows = np.flatnonzero(feed.is_silent(times) & ~is_resting)
        yield Doubt(Caution.SILENT(feed.name), rows, subjects_of(records, windows, feed.name))


def change_doubts(records: SiteRecords, windows: Windows, changes: Iterable[Change]) -> list[Doubt]:
    """The widest faults come first, since they explain the others."""

    def is_of_a_normal_state(change: Change) -> bool:
        concept = records.site.graph.concepts.get(change.series.subject)
        return concept is not None and change.series.detail == concept.states[0]

    # Changes of one kind in one source share a caution, which lists their codes or their wards.
    alike: dict[tuple[int, Caution, str], list[Change]] = {}
    for change in sorted(changes, key=is_of_a_normal_state):
        alike.setdefault((change.time, _kind(change), _source(records, change)), []).append(change)
    doubts = []
    for (_, kind, source), group in alike.items():
        names = list(dict.fromkeys(_name(records, kind, change) for change in group))
        caution = kind(source, names=names, hours=group[0].series.detail)
        doubts += [_doubt(records, windows, caution, change) for change in group]
    return doubts


def _kind(change: Change) -> Caution:
    measure, _, _, hours = change.series
    kind = _CAUTIONS[measure][not change.is_shortfall]
    if change.is_rescaled:
        return Caution.RESCALED
    if kind is Caution.FEWER_THAN_USUAL and change.ward is not None:
        return Caution.QUIET_WARDS
    return (
        Caution.STALLED if kind is Caution.FEWER_THAN_USUAL and hours and int(hours) < 24 else kind
    )


def _source(records: SiteRecords, change: Change) -> str:
    """A concept goes by the first source that gives it, and anything else by the stays."""
    givers = (feed.name for feed in records.feeds if change.series.subject in feed.concepts)
    return change.series.source or next(givers, STAYS)


def _name(records: SiteRecords, kind: Caution, change: Change) -> str:
    measure, _, concept, state = change.series
    if change.code:
        return change.code.code
    if measure is Measure.STATE:
        label = records.site.graph.concepts[concept].label
        return f"{label} ({state.replace('_', ' ') or 'not known'})"
    if kind is Caution.MORE_MOVEMENTS:
        return str(measure)
    return "the hospital" if change.ward is None else change.ward or "a new or seldom used ward"


def _doubt(records: SiteRecords, windows: Windows, caution: Notice, change: Change) -> Doubt:
    measure, source, concept, state = change.series
    if measure is Measure.STATE:
        subjects = frozenset([concept])
        # Findings have gone missing if a recorded state is rarer, or the lack of one is commoner.
        is_unproven = change.is_shortfall == _is_recorded(
            records.site.graph.concepts[concept], state
        )
    else:
        own = change.code and frozenset(change.code.subjects)
        subjects = own or subjects_of(records, windows, source)
        is_unproven = change.is_shortfall or measure in _DISTORTING
    unproven, unusable = (
        subjects if it else frozenset() for it in (is_unproven, change.is_rescaled)
    )
    return Doubt(caution, change.windows, unproven, unusable)


def _is_recorded(concept: Concept, state: str) -> bool:
    stands_for_no_record = concept.time and concept.time.absent == "no" and concept.states[0]
    return state not in ("", stands_for_no_record)


def gap_doubts(records: SiteRecords, windows: Windows, comparison: Comparison) -> Iterator[Doubt]:
    gaps = comparison.gaps()
    from_any = gaps.pop("", np.zeros(len(windows.table), dtype=bool))
    for feed in records.feeds:
        if feed.silence is not None:
            subjects = subjects_of(records, windows, feed.name)
            yield Doubt(Caution.NO_RECORDS(feed.name), np.flatnonzero(from_any), subjects)
            rows = np.flatnonzero(gaps.get(feed.name, from_any))
            yield Doubt(Caution.NO_RECORDS_IN_A_SOURCE(feed.name), rows, subjects)


def statuses(
    sources: Iterable[str],
    doubts: Iterable[Doubt],
    comparison: Comparison | None,
    time: int,
    rows: Ints,
) -> list[FeedStatus]:
    """Each source at one time, whose windows are these rows."""
    found: dict[str, Notice] = {}
    for doubt in doubts:
        if doubt.caution.source not in found and np.isin(doubt.rows, rows).any():
            found[doubt.caution.source] = doubt.caution

    def status(caution: Notice | None) -> str:
        if caution is None:
            return OK
        if caution.kind is Caution.SILENT:
            return SILENT
        return THIN if caution.kind in _SHORTFALLS else CHANGED

    return [
        FeedStatus(
            source,
            status(found.get(source)),
            *(comparison.records_at(source, time) if comparison else (0, np.nan)),
            str(found.get(source, "")),
        )
        for source in sources
    ]
