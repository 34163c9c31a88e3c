"""Each concept's state at each prediction time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, NEVER, seconds
from fallrisk.compiled import in_threads
from fallrisk.concept_maps import FALL, Concept, History, TimeRule
from fallrisk.etl.records import Feed, Findings, SiteRecords
from fallrisk.etl.rows import HISTORY_SPAN
from fallrisk.etl.windows.absence import proper_sources
from fallrisk.etl.windows.doubts import (
    Doubts,
    Unclear,
    doubts_in_force,
    in_any,
    overruling,
    unclear_numbers,
    unclear_table,
)
from fallrisk.etl.windows.lookback import InForce, Usage, apply_time_rule, worst_lately
from fallrisk.etl.windows.measurements import HOURS, RECORDS, Measurements, summarise
from fallrisk.etl.windows.schedule import PredictionTimes, with_earlier_times
from fallrisk.tables import categorical

_LAST_OF_THE_STAY = TimeRule(rule="latest", holds="stay")


CHARTED_STATES = ("no", "yes")


def charting_columns(concept: str) -> tuple[str, str, str]:
    """Whether a concept was charted, in how many records, and how many hours ago."""
    return f"{concept} (charted)", f"{concept} ({RECORDS})", f"{concept} ({HOURS})"


class _Feature(NamedTuple):
    states: pd.Categorical
    usage: Usage
    charting: dict[str, Any]
    unclear: Unclear


class _Recorded(NamedTuple):
    """What the records say of a concept. Its value is NaN wherever it is `unclear`."""

    found: InForce
    unclear: Unclear
    is_open: Bools  # a record about it gave no state, so a blank does not mean that there was none


class FeatureTable(NamedTuple):
    table: pd.DataFrame  # each concept's state, how it was charted, and `tool_score`
    measurements: Measurements
    used_rows: list[Ints]  # of each part of each feed in turn: those that some window rests on
    unclear: pd.DataFrame  # window, concept, source


@dataclass(frozen=True)
class Features:
    """Works out concepts for a set of windows, from what was known at their prediction times."""

    records: SiteRecords
    times: PredictionTimes
    _coverage: dict[tuple[str, int | None, bool], Bools] = field(default_factory=dict, init=False)

    def table(self, tool: str | None) -> FeatureTable:
        feeds, concepts = self.records.feeds, self.records.site.graph.concepts
        names = [name for name in concepts if name != FALL]
        found = list(in_threads(self._feature, names))
        columns: dict[str, Any] = {name: one.states for name, one in zip(names, found, strict=True)}
        columns |= {name: cells for one in found for name, cells in one.charting.items()}
        # The stay's last known total, however old: it is what a ward would be acting on.
        total = self._recorded(tool, _LAST_OF_THE_STAY).found if tool else None
        columns["tool_score"] = total.value if total else self._unknown()

        observing = (feed for feed in feeds if any(part.observed for part in feed.parts))
        covered = {feed.name: self._covered(feed, DAY, of_charting=True) for feed in observing}
        measurements, observations = summarise(
            self.records, self.times, pd.DataFrame(covered, range(len(self.times)))
        )
        findings = used_findings(chain(total.usage if total else [], *(one.usage for one in found)))
        rows = [
            np.concatenate(
                [
                    np.empty(0, np.int32),
                    *(f.row[findings[f]] for f in part.findings.values() if f in findings),
                    *(table.row[observations[table]] for _, table in part.observed),
                ]
            )
            for feed in feeds
            for part in feed.parts
        ]
        unclear = {name: one.unclear for name, one in zip(names, found, strict=True)}
        unclear |= unclear_numbers(feeds, measurements, self.times)
        table = pd.DataFrame(columns, copy=False)
        return FeatureTable(table, measurements, rows, unclear_table(unclear.items()))

    def states_and_usage(self, name: str) -> tuple[pd.Categorical, Usage]:
        return self._feature(name)[:2]

    def last_states(self, name: str) -> pd.Categorical:
        """What the stay's last record of a concept said, however old."""
        last = self._recorded(name, _LAST_OF_THE_STAY).found
        return _states(self.records.site.graph.concepts[name], last.value)

    def unclear(self, name: str) -> Unclear:
        return self._feature(name).unclear

    def _feature(self, name: str) -> _Feature:
        site = self.records.site
        concept = site.graph.concepts[name]
        if name in site.settings.leave_out:
            return _Feature(_states(concept, self._unknown()), [], {}, {})
        if isinstance(concept.computed, History):
            return self._worst_lately(concept.computed.worst_lately)
        if concept.time is None:
            return _Feature(_states(concept, self._computed(concept)), [], {}, {})
        found, unclear, is_open = self._recorded(name, concept.time)
        if concept.time.absent == "missing":
            charting = self._charting(name, concept.time, found, is_open)
            return _Feature(_states(concept, found.value), found.usage, charting, unclear)
        for covers in self.coverage(name, concept.time).values():
            found.value[np.isnan(found.value) & covers & ~is_open] = 0
        return _Feature(_states(concept, found.value), found.usage, {}, unclear)

    def _charting(
        self, name: str, rule: TimeRule, found: InForce, is_open: Bools
    ) -> dict[str, Any]:
        """A blank is "not charted" only while every source of the concept is working."""
        if not (feeds := [f for f in self.records.feeds if f.covers and name in f.concepts]):
            return {}
        is_charted = ~np.isnan(found.value)
        working = np.all([self._covered(f, _span(rule), of_charting=True) for f in feeds], axis=0)
        blank = (working & ~is_open) - 1
        charted = categorical(np.where(is_charted, 1, blank).astype(np.int8), CHARTED_STATES)
        amounts = found.records, (self.times.time - found.latest) / 3600
        cells = (np.where(is_charted & working, a, np.nan).astype(np.float32) for a in amounts)
        return dict(zip(charting_columns(name), (charted, *cells), strict=True))

    def in_force(self, target: str, rule: TimeRule) -> InForce:
        sources = (feed.findings(target) for feed in self.records.feeds)
        return apply_time_rule(sources, rule, self.times)

    def coverage(self, name: str, rule: TimeRule) -> dict[str, Bools]:
        """By source, the windows in which it would have shown a record of this concept.

        None proves anything while another that should have shown one is down.
        """
        feeds = proper_sources(self.records.feeds, self.records.site, name)
        covered = {feed.name: self._covered(feed, _span(rule)) for feed in feeds}
        if len(feeds) < 2:
            return covered
        is_down = np.any([self._is_down(feed) for feed in feeds], axis=0)
        return {source: covers & ~is_down for source, covers in covered.items()}

    def _recorded(self, name: str, rule: TimeRule) -> _Recorded:
        concept = self.records.site.graph.concepts[name]
        items = [f"{name}.{item}" for item in (concept.scale.items if concept.scale else ())]
        found, doubts = self.unless_doubted(name, rule)
        is_open = doubts.unanswered
        latest = dict(doubts.latest)
        if items:
            parts = [self.unless_doubted(item, rule) for item in items]
            found = _with_items(found, [part for part, _ in parts])
            for _, own in parts:
                is_open = is_open | own.unanswered
                latest |= {s: np.maximum(t, latest.get(s, t)) for s, t in own.latest.items()}
        if not latest:
            return _Recorded(found, {}, is_open)
        # A total from its items, or a recorded one, stands in for the other only if it is as new.
        is_blank = np.isnan(found.value)
        unclear = {s: (t > -NEVER) & (is_blank | (t > found.time)) for s, t in latest.items()}
        is_unclear = in_any(unclear, len(self.times))
        found.value[is_unclear] = np.nan
        return _Recorded(found, unclear, is_open | is_unclear)

    def unless_doubted(self, target: str, rule: TimeRule) -> tuple[InForce, Doubts]:
        """What is in force, less what doubts overrule; and only the doubts that do."""
        found = self.in_force(target, rule)
        doubts = doubts_in_force(self.records.feeds, target, rule, self.times)
        if not doubts.latest:
            return found, doubts
        concept = self.records.site.graph.concepts.get(target)
        is_finding = (_states(concept, found.value).codes if concept else found.value) > 0
        unclear = overruling(doubts, rule, found.time, is_finding)
        found.value[in_any(unclear, len(self.times))] = np.nan
        latest = {s: np.where(unclear[s], t, -NEVER) for s, t in doubts.latest.items()}
        return found, doubts._replace(latest=latest)

    def _worst_lately(self, name: str) -> _Feature:
        extended, own = self._with_earlier_windows
        present, times = extended._feature(name), extended.times

        def lately(states: Ints, *, of_doubts: bool = False) -> Ints:
            withdrawn = extended._first_withdrawal(name, of_doubts=of_doubts)
            return worst_lately(states, times.stay, times.time, HISTORY_SPAN, withdrawn)[own]

        worst = lately(present.states.codes)
        unclear = {
            source: (lately(windows.astype(np.int8), of_doubts=True) > 0) & (worst <= 0)
            for source, windows in present.unclear.items()
        }
        worst[in_any(unclear, len(worst))] = -1
        return _Feature(categorical(worst, present.states.categories), present.usage, {}, unclear)

    @cached_property
    def _with_earlier_windows(self) -> tuple[Features, Ints]:
        """These windows with those that lead up to them, and where these are among them all."""
        site, stays = self.records.site, self.records.stays
        times, own = with_earlier_times(
            self.times, stays, site.settings.schedule, site.zone, HISTORY_SPAN
        )
        return self if len(times) == len(self.times) else Features(self.records, times), own

    def _first_withdrawal(self, name: str, *, of_doubts: bool) -> Floats:
        """When the first of the records behind each state was retracted or corrected, if any."""
        concept = self.records.site.graph.concepts[name]
        items = concept.scale.items if concept.scale else ()
        # With the time negated as the value, the rule `worst` picks the earliest.
        negated = [
            replace(findings, value=-findings.withdrawn)
            for target in (name, *(f"{name}.{item}" for item in items))
            for feed in self.records.feeds
            for part in feed.parts
            if (findings := (part.unclear if of_doubts else part.findings).get(target))
            and findings.withdrawn is not None
        ]
        assert concept.time, "the graph allows a history only of what is read from records"
        rule = concept.time.model_copy(update={"rule": "worst"})
        return -apply_time_rule([negated], rule, self.times).value

    def _covered(self, feed: Feed, span: int | None, *, of_charting: bool = False) -> Bools:
        """Like any input, this rests only on what was known at each prediction time.

        To prove a finding absent, a source must by default have spoken of the stay, in codes that
        the map reads. To show that nobody charted it, the source need only be working.
        """
        stay, time = self.times.stay, self.times.time
        if feed.covers is None:
            return np.zeros(len(time), dtype=bool)
        if (key := (feed.name, span, of_charting)) not in self._coverage:
            since, (start, end) = self._since(span), feed.covers.bounds(self.records.site.zone)
            covers = (since >= start) & (time <= end) & ~feed.is_silent(time)
            covers &= self.records.wards.known.always_on(feed.covers.wards, stay, since, time)
            if not of_charting:
                unmapped_from, unmapped_until = feed.activity.unmapped_span
                covers &= (time < unmapped_from) | (time >= unmapped_until)
            if feed.covers.stays == "seen" and (
                not of_charting or "stays" in feed.covers.model_fields_set
            ):
                covers &= feed.activity.first_known[stay] <= time
            self._coverage[key] = covers
        return self._coverage[key]

    def _is_down(self, feed: Feed) -> Bools:
        """Silent, at a time and on a ward where it is in use."""
        assert feed.covers, "only a source that covers something is watched"
        stay, time = self.times.stay, self.times.time
        start, end = feed.covers.bounds(self.records.site.zone)
        is_down = feed.is_silent(time) & (time >= start) & (time <= end)
        return is_down & self.records.wards.known.always_on(feed.covers.wards, stay, time, time)

    def _since(self, span: int | None) -> Ints:
        """Where a look back over this span starts, within the stay."""
        admitted = self.records.stays.admitted[self.times.stay]
        return admitted if span is None else np.maximum(admitted, self.times.time - span)

    def _computed(self, concept: Concept) -> Floats:
        site, stays, wards, _, falls, _ = self.records
        stay, time = self.times.stay, self.times.time
        if concept.computed == "age":
            return stays.age(stay, time, site.zone)
        if concept.computed == "day_of_stay":
            return ((time - self._since(None)) // DAY + 1).astype(float)
        if concept.computed == "transferred" and site.settings.transfers:
            return wards.known.moved(stay, self._since(DAY), time).astype(float)
        if concept.computed == "earlier_fall" and falls and site.settings.falls:
            reporting, admitted = site.settings.falls.complete, self._since(None)
            fell = apply_time_rule([[falls.reports]], _LAST_OF_THE_STAY, self.times).value
            watched = wards.known.always_on(reporting.wards, stay, admitted, time)
            watched &= admitted >= reporting.bounds(site.zone)[0]
            return np.where(np.isnan(fell) & watched, 0, fell)
        return self._unknown()

    def _unknown(self) -> Floats:
        return np.full(len(self.times), np.nan)


def _with_items(direct: InForce, items: list[InForce]) -> InForce:
    """The items make a total only when all of them hold. The more recent total counts."""
    total = np.sum([item.value for item in items], axis=0)
    time = np.max([item.time for item in items], axis=0)
    newer = ~np.isnan(total) & ((time > direct.time) | np.isnan(direct.value))
    return InForce(
        np.where(newer, total, direct.value),
        np.where(newer, time, direct.time),
        np.maximum(direct.records, np.min([item.records for item in items], axis=0)),
        np.maximum(direct.latest, np.min([item.latest for item in items], axis=0)),
        [used for one in (direct, *items) for used in one.usage],
    )


def _span(rule: TimeRule) -> int | None:
    return None if rule.holds == "stay" else seconds(rule.holds)


def _states(concept: Concept, value: Floats) -> pd.Categorical:
    is_amount = concept.cuts and not concept.is_read_as_states
    state = np.digitize(value, concept.cuts) if is_amount else value
    return categorical(np.where(np.isnan(value), -1, state).astype(np.int16), concept.states)


def used_findings(usage: Iterable[tuple[Findings, Bools]]) -> dict[Findings, Bools]:
    """A finding may serve its concept, that concept's history and the bedside tool."""
    merged: dict[Findings, Bools] = {}
    for findings, used in usage:
        merged[findings] = merged[findings] | used if findings in merged else used
    return merged
