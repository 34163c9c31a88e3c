"""Each concept's state at each prediction time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.clocks import DAY, seconds
from fallrisk.compiled import in_threads
from fallrisk.concept_maps import FALL, Concept, History, TimeRule
from fallrisk.etl.records import Feed, Findings, SiteRecords
from fallrisk.etl.rows import HISTORY_SPAN
from fallrisk.etl.windows.lookback import InForce, Usage, apply_time_rule, worst_lately
from fallrisk.etl.windows.schedule import PredictionTimes, with_earlier_times
from fallrisk.tables import categorical

_LAST_OF_THE_STAY = TimeRule(rule="latest", holds="stay")


class FeatureTable(NamedTuple):
    table: pd.DataFrame  # each concept's state, and `tool_score`
    used_rows: list[Ints]  # of each part of each feed in turn: those that some window rests on


@dataclass(frozen=True)
class Features:
    """Works out concepts for a set of windows, from what was known at their prediction times."""

    records: SiteRecords
    times: PredictionTimes
    _coverage: dict[tuple[str, timedelta | str], Bools] = field(default_factory=dict, init=False)

    def table(self, tool: str | None) -> FeatureTable:
        names = [name for name in self.records.site.graph.concepts if name != FALL]
        found = dict(zip(names, in_threads(self.states_and_usage, names), strict=True))
        # The stay's last known total, however old: it is what a ward would be acting on.
        score, usage = self._value(tool, _LAST_OF_THE_STAY) if tool else (self._unknown(), [])
        columns = {name: states for name, (states, _) in found.items()} | {"tool_score": score}
        used = used_findings(chain(usage, *(usage for _, usage in found.values())))
        rows = [
            np.concatenate(
                [
                    np.empty(0, np.int32),
                    *(f.row[used[f]] for f in part.findings.values() if f in used),
                ]
            )
            for feed in self.records.feeds
            for part in feed.parts
        ]
        return FeatureTable(pd.DataFrame(columns, copy=False), rows)

    def states_and_usage(self, name: str) -> tuple[pd.Categorical, Usage]:
        site = self.records.site
        concept, usage = site.graph.concepts[name], Usage()
        if name in site.settings.leave_out:
            value = self._unknown()
        elif isinstance(concept.computed, History):
            worst, usage = self._worst_lately(concept.computed.worst_lately)
            return categorical(worst, concept.states), usage
        elif concept.time is None:
            value = self._computed(concept)
        else:
            value, usage = self._value(name, concept.time)
            if concept.time.absent == "no":
                for covers in self.coverage(name, concept.time).values():
                    value[np.isnan(value) & covers] = 0
        is_amount = concept.time is None or concept.scale or concept.time.rule == "count"
        state = np.digitize(value, concept.cuts) if concept.cuts and is_amount else value
        codes = np.where(np.isnan(value), -1, state).astype(np.int16)
        return categorical(codes, concept.states), usage

    def in_force(self, target: str, rule: TimeRule) -> InForce:
        sources = (feed.findings(target) for feed in self.records.feeds)
        return apply_time_rule(sources, rule, self.times)

    def coverage(self, name: str, rule: TimeRule) -> dict[str, Bools]:
        """By source, the windows in which it would have shown a record of this concept."""
        return {f.name: self._covered(f, rule) for f in self.records.feeds if name in f.concepts}

    def _value(self, name: str, rule: TimeRule) -> tuple[Floats, Usage]:
        direct = self.in_force(name, rule)
        if not (scale := self.records.site.graph.concepts[name].scale):
            return direct.value, direct.usage
        # The items make a total only when all of them hold. The more recent total counts.
        items = [self.in_force(f"{name}.{item}", rule) for item in scale.items]
        total = np.sum([item.value for item in items], axis=0)
        newer = np.max([item.time for item in items], axis=0) > direct.time
        usage = [used for one in (direct, *items) for used in one.usage]
        return np.where(~np.isnan(total) & newer, total, direct.value), usage

    def _worst_lately(self, name: str) -> tuple[Ints, Usage]:
        extended, own = self._with_earlier_windows
        (states, usage), times = extended.states_and_usage(name), extended.times
        withdrawn = extended._first_withdrawal(name)
        return worst_lately(states.codes, times.stay, times.time, HISTORY_SPAN, withdrawn)[
            own
        ], usage

    @cached_property
    def _with_earlier_windows(self) -> tuple[Features, Ints]:
        """These windows with those that lead up to them, and where these are among them all."""
        site, stays = self.records.site, self.records.stays
        times, own = with_earlier_times(
            self.times, stays, site.settings.schedule, site.zone, HISTORY_SPAN
        )
        return self if len(times) == len(self.times) else Features(self.records, times), own

    def _first_withdrawal(self, name: str) -> Floats:
        """When the first of the records behind each state was retracted or corrected, if any."""
        concept = self.records.site.graph.concepts[name]
        items = concept.scale.items if concept.scale else ()
        # With the time negated as the value, the rule `worst` picks the earliest.
        negated = [
            replace(findings, value=-findings.withdrawn)
            for target in (name, *(f"{name}.{item}" for item in items))
            for feed in self.records.feeds
            for findings in feed.findings(target)
            if findings.withdrawn is not None
        ]
        assert concept.time, "the graph allows a history only of what is read from records"
        rule = concept.time.model_copy(update={"rule": "worst"})
        return -apply_time_rule([negated], rule, self.times).value

    def _covered(self, feed: Feed, rule: TimeRule) -> Bools:
        """Like any input, this rests only on what was known at each prediction time."""
        stay, time = self.times.stay, self.times.time
        if feed.covers is None:
            return np.zeros(len(time), dtype=bool)
        if (key := (feed.name, rule.holds)) not in self._coverage:
            since = self._since(None if rule.holds == "stay" else seconds(rule.holds))
            start, end = feed.covers.bounds(self.records.site.zone)
            unmapped_from, unmapped_until = feed.activity.unmapped_span
            covers = (since >= start) & (time <= end) & ~feed.is_silent(time)
            covers &= (time < unmapped_from) | (time >= unmapped_until)
            if feed.covers.stays == "seen":
                covers &= feed.activity.first_known[stay] <= time
            covers &= self.records.wards.known.always_on(feed.covers.wards, stay, since, time)
            self._coverage[key] = covers
        return self._coverage[key]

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


def used_findings(usage: Iterable[tuple[Findings, Bools]]) -> dict[Findings, Bools]:
    """A finding may serve its concept, that concept's history and the bedside tool."""
    merged: dict[Findings, Bools] = {}
    for findings, used in usage:
        merged[findings] = merged[findings] | used if findings in merged else used
    return merged
