"""Sources of coded records, read and mapped to findings about concepts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import NEVER, seconds
from fallrisk.concept_maps import MIXED, NOT_UNDERSTOOD, Miss, SourceMap
from fallrisk.errors import InputError
from fallrisk.etl.notices import RecordNote
from fallrisk.etl.records.code_mapping import UNIT_MISSES, CodedValues, distinct_codes, map_codes
from fallrisk.etl.records.event_rows import (
    EventRows,
    Timing,
    Versions,
    corrections,
    read_event_rows,
    versions_of,
)
from fallrisk.etl.records.feed_activity import (
    FeedActivity,
    PartActivity,
    feed_activity,
    part_activity,
)
from fallrisk.etl.records.notices import AnswerNote
from fallrisk.etl.records.observations import Observations, Observed, of_concept, of_unmapped_codes
from fallrisk.etl.records.stay_linkage import UnmatchedIds, check_unmatched
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.records.units import settled_units
from fallrisk.etl.rows import Account, RowDispositions, Rows, Source, read_in_parts
from fallrisk.etl.site import STAYS, Coverage, Site
from fallrisk.tables import categorical

Summary = TypeVar("Summary")


@dataclass(frozen=True, eq=False, kw_only=True)
class Findings(Timing):
    """What some records say of one concept, or of one item of a bedside tool."""

    row: Ints  # within their part of the source
    value: NDArray[Any]  # a state's position, or a tool's points


Records = TypeVar("Records", Findings, Observations)


@dataclass(frozen=True)
class Part:
    """What is kept of some records once they are mapped."""

    findings: Mapping[str, Findings]  # by concept or `tool.item`
    unmapped: pd.DataFrame
    activity: PartActivity
    dispositions: RowDispositions
    observed: Sequence[Observed]
    # Records that give a target no state: those not understood, and those like "not assessed".
    unclear: Mapping[str, Findings]
    unanswered: Mapping[str, Findings]
    units: set[tuple[str, str]]  # see `Reading.units`

    def with_each(self, change: Callable[[Any], Any]) -> Self:
        """With this change made to each table of findings or observations."""

        def changed(tables: Mapping[str, Findings]) -> dict[str, Findings]:
            return {target: change(table) for target, table in tables.items()}

        observed = [one._replace(observations=change(one.observations)) for one in self.observed]
        return replace(
            self,
            findings=changed(self.findings),
            unclear=changed(self.unclear),
            unanswered=changed(self.unanswered),
            observed=observed,
        )


@dataclass(frozen=True)
class Feed:
    """One source's findings, and what is needed to tell where it covers."""

    name: str
    covers: Coverage | None  # None where the lack of a record never means `no`
    concepts: set[str]
    parts: Sequence[Part]
    activity: FeedActivity
    unmapped: pd.DataFrame  # system, code, value, problem, records

    @property
    def silence(self) -> int | None:
        """After how many seconds without a record it is taken to be down, if ever."""
        if self.covers is None or self.covers.silence == "any":
            return None
        return seconds(self.covers.silence)

    def is_silent(self, times: Ints) -> Bools:
        """Whether the source had sent nothing about anyone for longer than it should."""
        if self.silence is None:
            return np.zeros(len(times), dtype=bool)
        sent = self.activity.record_times
        last_sent = np.append(-NEVER, sent)[np.searchsorted(sent, times, side="right")]
        quiet: Bools = times - last_sent >= self.silence
        return quiet

    @property
    def units(self) -> dict[str, str]:
        """The unit that each measure came in, where the site states none."""
        return settled_units(pair for part in self.parts for pair in part.units)

    @property
    def targets(self) -> set[str]:
        return {target for part in self.parts for target in part.findings}

    def findings(self, target: str) -> list[Findings]:
        return [part.findings[target] for part in self.parts if target in part.findings]


class _ReadPart(NamedTuple, Generic[Summary]):
    """A part, with what is needed of it only until the whole table has been read."""

    part: Part
    unmatched: UnmatchedIds
    timed: int
    outside_stay: int
    versions: Versions | None
    summary: Summary


def read_feed(
    site: Site, name: str, stays: Stays, account: Account, summarise: Callable[[EventRows], Summary]
) -> tuple[Feed, list[Summary]]:
    """The feed, and what `summarise` made of each part's rows before their cells were let go."""
    table = site.settings.events[name]
    source = stays.source(site, table, "records", name)
    mapper = _Mapper(site, name)
    covers = None if table.known_at == "discharge" else table.covers

    def read(mapper: _Mapper, rows: Rows) -> _ReadPart[Summary]:
        events = read_event_rows(rows, table, stays)
        # What `keep` leaves out may be another feed's rows, which say nothing of this one's health.
        sent = np.where(events.wanted, events.timing.known, NEVER)
        part = mapper.part(events.coded, events.timing, sent, covers, rows.dispositions, rows)
        versions = versions_of(events) if rows.has("id") else None
        counts = events.unmatched, events.timed, events.outside_stay
        return _ReadPart(part, *counts, versions, summarise(events))

    parts = read_in_parts(source, own := Account(), partial(read, mapper))
    units = settled_units(pair for one in parts for pair in one.part.units)
    # Only the whole table shows that units are mixed, so its numbers must then be read again.
    mixed = {measure: unit for measure, unit in units.items() if unit == MIXED}
    if mixed.items() - site.map.units.items():
        parts.clear()
        mapper = _Mapper(site.with_units(mixed), name)
        parts = read_in_parts(source, own := Account(), partial(read, mapper))
    account.absorb(own)
    check_unmatched(source, stays, [part.unmatched for part in parts], account)
    if 2 * (outside := sum(part.outside_stay for part in parts)) > sum(p.timed for p in parts):
        account.note(RecordNote.OUTSIDE_STAY(name, outside))
    feed = _feed(site, name, covers, _corrected(parts), len(stays))
    for system in set(feed.unmapped["system"]):
        _check_leading_zeros(source, mapper.maps(system), account)
    _note_values(feed, account)
    if table.unmapped == "learn":
        account.note(RecordNote.CANDIDATES(name, (feed.unmapped["problem"] == Miss.CODE).sum()))
    elif feed.activity.unmapped_span[0] < feed.activity.unmapped_span[1] == NEVER:
        account.note(RecordNote.NO_CODE_MAPPED(name, len(feed.unmapped)))
    return feed, [part.summary for part in parts]


def facts_feed(site: Site, stays: Stays, account: Account) -> Feed:
    """The stays' own columns, as records that are known on admission."""
    names = list(stays.facts)
    stay = np.tile(np.arange(len(stays), dtype=np.int32), len(names))
    code = categorical(np.repeat(np.arange(len(names)), len(stays)), names)
    value = pd.Categorical(pd.concat([pd.Series(c, dtype="str") for c in stays.facts.values()]))
    dispositions = account.open("records", STAYS, len(stay))
    dispositions.set_aside(value.codes < 0, "it is empty")
    admitted, never = stays.admitted[stay], np.full(len(stay), False)
    coded = CodedValues(categorical(np.full(len(stay), -1), []), code, value, never)
    timing = Timing(stay=stay, time=admitted, known=admitted, dated=never)
    # An empty cell here is not known, so it covers nothing.
    part = _Mapper(site, STAYS).part(coded, timing, admitted, None, dispositions)
    feed = _feed(site, STAYS, None, [part], len(stays))
    _note_values(feed, account)
    return feed


class _Mapper:
    def __init__(self, site: Site, source: str) -> None:
        self._source, self._numbers = source, site.graph.numbers
        self._learns = (table := site.settings.events.get(source)) and table.unmapped == "learn"
        self.maps = cache(partial(site.source_map, source))

    def part(
        self,
        coded: CodedValues,
        timing: Timing,
        sent: Ints,
        covers: Coverage | None,
        dispositions: RowDispositions,
        rows: Rows | None = None,
    ) -> Part:
        codes, observed = distinct_codes(coded, self.maps), []
        narrow = replace(timing, time=_narrowed(timing.time), known=_narrowed(timing.known))
        if self._learns and rows is not None:
            unmapped = np.flatnonzero(rows.kept & np.append(codes.kind < 0, False)[codes.of_row])
            observed.append(
                of_unmapped_codes(self._source, coded, codes, rows.text("label"), narrow, unmapped)
            )
        refuse = None if rows is None else rows.skip_or_refuse
        labels = None if rows is None else partial(rows.text, "label")
        mapped = map_codes(coded, codes, self.maps, dispositions, refuse, labels)

        def doubts(by_target: Mapping[str, Ints]) -> dict[str, Findings]:
            return {
                target: Findings(
                    row=row, value=np.ones(len(row), np.int8), **vars(narrow.take(row))
                )
                for target, row in by_target.items()
            }

        findings = {}
        for target, row in mapped.unclear.items():
            if concept := self._numbers.get(target):  # it was measured, and its value is unknown
                blank = np.full(len(row), np.nan)
                observed.append(of_concept(self._source, target, concept, narrow, row, blank))
        for target, (row, value) in mapped.rows.items():
            if concept := self._numbers.get(target):
                observed.append(of_concept(self._source, target, concept, narrow, row, value))
            else:
                findings[target] = Findings(row=row, value=value, **vars(narrow.take(row)))
        activity = part_activity(timing.stay, codes, sent, covers)
        return Part(
            findings,
            mapped.unmapped,
            activity,
            dispositions,
            observed,
            doubts(mapped.unclear),
            doubts(mapped.unanswered),
            mapped.units,
        )


def _narrowed(times: Ints) -> Ints:
    """Times from 1970 to 2106 fit in half the room."""
    fit = times.min(initial=0) >= 0 and times.max(initial=0) < 2**32
    return times.astype(np.uint32) if fit else times


def _corrected(read: Sequence[_ReadPart[Any]]) -> list[Part]:
    """The parts, with each record withdrawn once a later version of it is known."""

    def withdrawn(corrected: Ints, records: Records) -> Records:
        retracted = NEVER if records.withdrawn is None else records.withdrawn
        return replace(records, withdrawn=np.minimum(retracted, corrected[records.row]))

    parts = [one.part for one in read]
    if not (versions := [one.versions for one in read if one.versions]):
        return parts
    pairs = zip(parts, corrections(versions), strict=True)
    return [part.with_each(partial(withdrawn, times)) for part, times in pairs]


def _note_values(feed: Feed, account: Account) -> None:
    problem, value, records = (feed.unmapped[c].to_numpy() for c in ("problem", "value", "records"))
    of_values = [miss for miss in NOT_UNDERSTOOD if miss not in UNIT_MISSES]
    unread = np.isin(problem, of_values) & (value != "")
    account.note(AnswerNote.NOT_UNDERSTOOD(feed.name, records[unread].sum()))
    account.note(AnswerNote.UNCONVERTED(feed.name, records[problem == Miss.UNIT].sum()))
    unstated = records[problem == Miss.UNSTATED_UNIT].sum()
    account.note(AnswerNote.UNSTATED_UNIT(feed.name, unstated))


def _check_leading_zeros(source: Source, source_map: SourceMap, account: Account) -> None:
    if not (lost := source_map.lost_zeros()):
        return
    code, line = lost
    notice = RecordNote.LOST_ZEROS(
        source.name, code=code, line=line.origin, written=line.written[2]
    )
    if not source.scope.skip_bad_rows:
        raise InputError(f"{source.site.path}: events.{notice}")
    account.note(notice)
    account.note_unreadable(source.name, "", [])


def _feed(site: Site, name: str, covers: Coverage | None, parts: list[Part], stays: int) -> Feed:
    unmapped = pd.concat(part.unmapped for part in parts)
    unmapped = unmapped.groupby(["system", "code", "value", "problem"]).sum().reset_index()
    activity = feed_activity([part.activity for part in parts], stays)
    return Feed(name, covers, site.concepts_in(name), parts, activity, unmapped)
