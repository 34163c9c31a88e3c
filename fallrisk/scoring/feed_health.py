"""From what has changed in the feeds to whose scores are in doubt, and why."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Ints, positions
from fallrisk.clocks import instants
from fallrisk.etl import Windows
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.site import TRANSFERS
from fallrisk.feeds import Change, Comparison, Measure
from fallrisk.notices import Notice
from fallrisk.scoring.doubts import Doubt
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
    Measure.NEW_CODES: (Caution.NEW_CODES, Caution.NEW_CODES),
    Measure.LOW: (Caution.OTHER_NUMBERS, Caution.OTHER_NUMBERS),
    Measure.HIGH: (Caution.OTHER_NUMBERS, Caution.OTHER_NUMBERS),
    Measure.STATE: (Caution.RARER_FINDINGS, Caution.COMMONER_FINDINGS),
}
_SHORTFALLS = {shortfall for shortfall, excess in _CAUTIONS.values() if shortfall != excess}
_SHORTFALLS |= {Caution.STALLED, Caution.QUIET_WARDS}


class FeedStatus(NamedTuple):
    source: str
    status: str
    records: int  # of the last day, about the patients in a bed
    expected: float
    detail: str


def feed_doubts(
    records: SiteRecords, windows: Windows, comparison: Comparison | None
) -> list[Doubt]:
    """The widest faults come first, since they explain the others."""
    times = instants(windows.table["time"])
    doubts = [
        Doubt(Caution.SILENT(feed.name), feed.name, rows, subjects_of(records, windows, feed.name))
        for feed in records.feeds
        if len(rows := np.flatnonzero(feed.is_silent(times)))
    ]
    if comparison is None:
        return doubts
    changes = comparison.changes()
    for at_one_time in positions(np.array([change.time for change in changes], int)).values():
        doubts += _named_together(_doubt(records, windows, changes[n]) for n in at_one_time)
    return doubts


def gap_doubts(records: SiteRecords, windows: Windows, comparison: Comparison) -> Iterator[Doubt]:
    gaps = comparison.gaps()
    from_any = gaps.pop("", np.zeros(len(windows.table), dtype=bool))
    for feed in records.feeds:
        if feed.silence is not None:
            subjects = subjects_of(records, windows, feed.name)
            yield Doubt(Caution.NO_RECORDS(), feed.name, np.flatnonzero(from_any), subjects)
            rows = np.flatnonzero(gaps.get(feed.name, from_any))
            yield Doubt(Caution.NO_RECORDS_IN_A_SOURCE(feed.name), feed.name, rows, subjects)


def subjects_of(records: SiteRecords, windows: Windows, source: str) -> frozenset[str]:
    """The concepts that rest on a source. Its own name stands for its numbers and other codes."""
    falls = records.site.settings.falls
    names = {name for feed in records.feeds if feed.name == source for name in feed.concepts}
    names |= {
        name
        for name, concept in records.site.graph.concepts.items()
        if (concept.computed == "transferred" and source == TRANSFERS)
        or (concept.computed == "earlier_fall" and falls and source in falls.reports)
    }
    return frozenset(names | ({source} & set(windows.measurements.covered)))


def _doubt(records: SiteRecords, windows: Windows, change: Change) -> Doubt:
    measure, source, subject, detail = change.series
    kind = _CAUTIONS[measure][not change.is_shortfall]
    where = "the hospital" if change.ward is None else change.ward or "a new or seldom used ward"
    if measure is Measure.STATE:
        return _of_a_state(records, change)
    if change.code:
        subjects = frozenset(change.code.subjects)
        caution = (Caution.RESCALED if change.is_rescaled else kind)(
            source, what=[change.code.code]
        )
    else:
        subjects = subjects_of(records, windows, source)
        caution = kind(source)
    if kind is Caution.MORE_MOVEMENTS:
        caution = kind(what=str(measure))
    elif measure is Measure.BEDS:
        caution = kind(where=[where])
    elif kind is Caution.FEWER_THAN_USUAL and change.ward is not None:
        caution = Caution.QUIET_WARDS(source, where=[where])
    elif kind is Caution.FEWER_THAN_USUAL and detail and int(detail) < 24:
        caution = Caution.STALLED(source, hours=int(detail))
    is_short = change.is_shortfall or measure in (Measure.LATE, Measure.OUTSIDE_STAY)
    is_repeated = kind is Caution.MORE_THAN_USUAL or measure is Measure.CODE_RECORDS
    return Doubt(
        caution,
        source or str(measure),
        change.windows,
        unproven=subjects if is_short or is_repeated else frozenset(),
        unusable=subjects if change.is_rescaled else frozenset(),
    )


def _of_a_state(records: SiteRecords, change: Change) -> Doubt:
    _, _, name, state = change.series
    concept = records.site.graph.concepts[name]
    source = next((feed.name for feed in records.feeds if name in feed.concepts), name)
    is_no_record = not state or (
        state == concept.states[0] and concept.time and concept.time.absent == "no"
    )
    kind = Caution.RARER_FINDINGS if change.is_shortfall else Caution.COMMONER_FINDINGS
    finding = f"{concept.label} ({state.replace('_', ' ') or 'not known'})"
    # Findings have gone missing if a recorded state is rarer, or the lack of a record commoner.
    is_short = change.is_shortfall != bool(is_no_record)
    return Doubt(kind(what=[finding]), source, change.windows, frozenset([name] * is_short))


def _named_together(doubts: Iterable[Doubt]) -> list[Doubt]:
    """Doubts of one kind about one source get one caution, which lists all their codes or wards."""

    def key(doubt: Doubt) -> tuple[int, str]:
        return order[doubt.caution.kind], doubt.source

    doubts = list(doubts)
    order = {kind: n for n, kind in enumerate(dict.fromkeys(d.caution.kind for d in doubts))}
    together = []
    for _, group in groupby(sorted(doubts, key=key), key):
        first, *others = alike = list(group)
        caution = first.caution
        if others and caution.details and isinstance(caution.details[0][1], tuple):
            names = dict.fromkeys(name for one in alike for name in _listed(one.caution))
            caution = replace(caution, details=((caution.details[0][0], tuple(names)),))
        together += [one._replace(caution=caution) for one in alike]
    return together


def _listed(caution: Notice) -> tuple[object, ...]:
    names = caution.details[0][1]
    assert isinstance(names, tuple)
    return names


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
        if doubt.source not in found and np.isin(doubt.rows, rows).any():
            found[doubt.source] = doubt.caution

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
