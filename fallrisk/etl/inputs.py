"""Each concept's state at each prediction time."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.concept_maps.graph import Concept, History, TimeRule
from fallrisk.etl.coverage import covered
from fallrisk.etl.events import Feed
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.history import LATELY, worst_lately
from fallrisk.etl.holding import Held, hold
from fallrisk.etl.instants import bounds, seconds
from fallrisk.etl.schedule import Moments, with_earlier_times
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays
from fallrisk.etl.wards import Timeline
from fallrisk.tables import categorical
from fallrisk.tables.clocks import DAY

_LAST_OF_THE_STAY = TimeRule(rule="latest", holds="stay")


@dataclass
class Inputs:
    """Works out concepts for a set of windows."""

    site: Site
    stays: Stays
    wards: Timeline
    feeds: list[Feed]
    falls: FallRecords | None
    moments: Moments
    _coverage: dict[tuple[str, timedelta | str], Bools] = field(default_factory=dict)

    def states(self, name: str) -> pd.Categorical:
        concept = self.site.graph.concepts[name]
        if name in self.site.settings.leave_out:
            value = np.full(len(self.moments), np.nan)
        elif isinstance(concept.computed, History):
            return categorical(self._lately(concept.computed.worst_lately), concept.states)
        elif concept.time is None:
            value = self._computed(concept)
        else:
            value = self._recorded(name, concept.time)
        is_amount = concept.time is None or concept.scale or concept.time.rule == "count"
        state = np.digitize(value, concept.cuts) if concept.cuts and is_amount else value
        codes = np.where(np.isnan(value), -1, state).astype(np.int16)
        return categorical(codes, concept.states)

    def tool_score(self, name: str) -> Floats:
        """The stay's last known total, however old: it is what a ward would be acting on."""
        return self._value(name, _LAST_OF_THE_STAY)

    def coverage(self, name: str, rule: TimeRule) -> dict[str, Bools]:
        """By source, the windows in which it would have shown a record of this concept."""
        return {f.name: self._covered(f, rule) for f in self.feeds if name in f.concepts}

    @cached_property
    def _trail(self) -> tuple[Inputs, Ints]:
        """Inputs for these windows and those that lead up to them, and where these are in it."""
        schedule, zone = self.site.settings.schedule, self.site.zone
        moments, own = with_earlier_times(self.moments, self.stays, schedule, zone, LATELY)
        is_the_same = len(moments) == len(self.moments)
        return self if is_the_same else replace(self, moments=moments, _coverage={}), own

    def _lately(self, name: str) -> Ints:
        trail, own = self._trail
        states, stay, time = trail.states(name).codes, trail.moments.stay, trail.moments.time
        return worst_lately(states, stay, time, LATELY, trail._first_withdrawal(name))[own]

    def _first_withdrawal(self, name: str) -> Floats:
        """When the first of the records behind each state was retracted or corrected, if any."""
        concept = self.site.graph.concepts[name]
        items = concept.scale.items if concept.scale else ()
        tables = [
            findings | {"value": -findings["withdrawn"], "used": findings["used"].copy()}
            for target in (name, *(f"{name}.{item}" for item in items))
            for feed in self.feeds
            for findings in feed.findings(target)
            if "withdrawn" in findings
        ]
        assert concept.time, "the graph allows a history only of what is read from records"
        soonest = concept.time.model_copy(update={"rule": "worst"})
        return -hold([tables], soonest, self.moments).value

    def _recorded(self, name: str, rule: TimeRule) -> Floats:
        value = self._value(name, rule)
        if rule.absent == "no":
            for covers in self.coverage(name, rule).values():
                value[np.isnan(value) & covers] = 0
        return value

    def _value(self, name: str, rule: TimeRule) -> Floats:
        direct = self._hold(name, rule)
        if not (scale := self.site.graph.concepts[name].scale):
            return direct.value
        # The items make a total only when all of them hold. The more recent total counts.
        items = [self._hold(f"{name}.{item}", rule) for item in scale.items]
        total = np.sum([item.value for item in items], axis=0)
        newer = np.max([item.time for item in items], axis=0) > direct.time
        return np.where(~np.isnan(total) & newer, total, direct.value)

    def _hold(self, target: str, rule: TimeRule) -> Held:
        return hold((feed.findings(target) for feed in self.feeds), rule, self.moments)

    def _covered(self, feed: Feed, rule: TimeRule) -> Bools:
        if (key := (feed.name, rule.holds)) not in self._coverage:
            since = self._since(None if rule.holds == "stay" else seconds(rule.holds))
            self._coverage[key] = covered(feed, self.moments, since, self.wards, self.site.zone)
        return self._coverage[key]

    def _since(self, span: int | None) -> Ints:
        """Where a look back over this span starts, within the stay."""
        admitted = self.stays.admitted[self.moments.stay]
        return admitted if span is None else np.maximum(admitted, self.moments.time - span)

    def _computed(self, concept: Concept) -> Floats:
        stay, time = self.moments.stay, self.moments.time
        if concept.computed == "age":
            return self.stays.age(stay, time, self.site.zone)
        if concept.computed == "day_of_stay":
            return ((time - self._since(None)) // DAY + 1).astype(float)
        if concept.computed == "transferred" and self.site.settings.transfers:
            return self.wards.moved(stay, self._since(DAY), time).astype(float)
        if concept.computed == "earlier_fall" and self.falls and self.site.settings.falls:
            reporting, admitted = self.site.settings.falls.complete, self._since(None)
            reports = self.falls.reports.assign(time=self.falls.reports["end"], value=1, used=False)
            findings = {str(name): cells.to_numpy(copy=True) for name, cells in reports.items()}
            fell = hold([[findings]], _LAST_OF_THE_STAY, self.moments).value
            watched = self.wards.always_on(reporting.wards, stay, admitted, time)
            watched &= admitted >= bounds(reporting, self.site.zone)[0]
            return np.where(np.isnan(fell) & watched, 0, fell)
        return np.full(len(self.moments), np.nan)
