"""A site's records and its model to scores, and those to a run for each prediction time."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.arrays import Bools, positions
from fallrisk.bn import model_text
from fallrisk.clocks import DAY, as_local, instants, later_on_the_clock, seconds
from fallrisk.concept_maps import FALL
from fallrisk.etl import Site
from fallrisk.etl.site import KEY_COLUMNS
from fallrisk.etl.windows import charting_columns
from fallrisk.scoring.census import take_census
from fallrisk.scoring.feed_health import FeedStatus
from fallrisk.scoring.patients import OVERDUE, score_patients
from fallrisk.scoring.protocol import protocol_of
from fallrisk.scoring.run import SCORE_TYPES, Run, Scores, listed_by_row
from fallrisk.training import FALLING, check_for_scoring, metadata_of, mismatches, model_inputs

NOT_IN_A_BED = "this stay was not in a bed at that time"
NOT_NEWLY_ADMITTED = "this stay has had no prediction time of its own since the last scheduled one"


class Deployment:
    """A model at a site that it suits. It holds no record and no time, and never changes."""

    def __init__(self, site: Site, model: bn.Model) -> None:
        self.site, self.model, self.metadata = site, model, metadata_of(model)
        self.notices = check_for_scoring(self.metadata, site)
        self.protocol = protocol_of(site)


class ScoredPeriod:
    """The scores at every prediction time from `first` to `last`, of all stays or of some.

    The feeds are always tested on the whole hospital, so a stay's score is the same either way.
    """

    def __init__(
        self, deployment: Deployment, first: int, last: int, stays: Collection[str] | None = None
    ) -> None:
        self._deployment, self._first, self._last, self._stays = deployment, first, last, stays
        self._census = census = take_census(deployment.site, deployment.metadata, first, last)
        inputs = model_inputs(deployment.model, census.trusted)
        inputs = _with_risk_before(deployment.model, inputs[self._is_asked_for(inputs)])
        inputs = inputs[self._is_in_period(inputs)]
        self._inputs = _with_overdue(deployment, inputs, census.overdue.loc[inputs.index])
        cautions = {c: rows[self._inputs.index] for c, rows in census.cautions.items()}
        self._cautions = {caution: rows for caution, rows in cautions.items() if rows.any()}
        unscored = census.unscored.reindex(columns=[*KEY_COLUMNS, "no_score", "caution"])
        self._unscored = unscored[self._is_asked_for(unscored) & self._is_in_period(unscored)]

    @property
    def is_empty(self) -> bool:
        """Whether nobody at all has a prediction time in it."""
        return not any(
            self._is_in_period(t).any() for t in (self._census.windows.table, self._census.unscored)
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        deployment, inputs, unscored = self._deployment, self._inputs, self._unscored
        scored = inputs[list(KEY_COLUMNS)].assign(
            caution=listed_by_row(self._cautions, len(inputs))
        )
        if len(scored):
            scored = scored.join(
                score_patients(deployment.model, deployment.metadata, deployment.protocol, inputs)
            )
        tables = [scored, unscored.assign(caution=unscored["caution"].map(str, "ignore"))]
        if absent := sorted(set(self._stays or ()).difference(*(t["stay"] for t in tables))):
            time = as_local(np.full(len(absent), self._last), deployment.site.zone)
            why = NOT_IN_A_BED if self._first in self._census.scheduled else NOT_NEWLY_ADMITTED
            tables.append(pd.DataFrame({"stay": absent, "time": time, "no_score": why}))
        return self._in_stored_form(pd.concat(tables))

    @cached_property
    def scores(self) -> Scores:
        deployment, windows = self._deployment, self._census.windows
        notices = (
            *deployment.notices,
            *self._census.notices,
            *mismatches(deployment.metadata, windows),
            *windows.notices,
        )
        counts = Counter({caution: int(rows.sum()) for caution, rows in self._cautions.items()})
        counts.update(self._unscored["caution"].dropna())
        return Scores(
            self.table,
            deployment.site.name,
            deployment.metadata.threshold,
            has_protocol=bool(deployment.protocol.protocol),
            notes=(*deployment.model.notes, *map(str, notices)),
            routine={str(notice) for notice in notices if notice.is_routine},
            cautions=dict((+counts).most_common()),
            outcome=deployment.metadata.outcome,
        )

    def stale_sources(self, time: int) -> list[str]:
        """The silent sources, if they are most, so that a score would rest on little but age."""
        watched = sum(table.is_watched for table in self._deployment.site.settings.events.values())
        silent = [feed.name for feed in self._census.feeds if feed.is_silent(np.array([time]))[0]]
        return silent if 2 * len(silent) > watched else []

    def runs(self, *, is_backfill: bool = False) -> Iterator[Run]:
        deployment, census = self._deployment, self._census
        names = [name for name in deployment.site.graph.concepts if name != FALL]
        names += [name for name in (*deployment.model.network, *OVERDUE) if name in self._inputs]
        inputs = self._inputs[list(dict.fromkeys(["stay", "tool_score", "risk_before", *names]))]
        inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes("category"), "str"))
        rows_at = positions(instants(self._inputs["time"]))
        model, mapping = model_text(deployment.model), deployment.protocol.model_dump_json()
        for time, scores in self.table.groupby(instants(self.table["time"])):
            assert isinstance(time, int)
            is_scheduled = time in census.scheduled
            yield Run(
                site=deployment.site.name,
                time=scores["time"].iloc[0],
                kind="scheduled" if is_scheduled else "admission",
                is_backfill=is_backfill,
                model=model,
                mapping=mapping,
                scores=scores.reset_index(drop=True),
                inputs=inputs.iloc[rows_at.get(time, [])].reset_index(drop=True),
                feeds=pd.DataFrame(census.feeds_at(time), columns=FeedStatus._fields),
                codes=self._codes(time, scores["stay"] if is_scheduled else scores["stay"][:0]),
                account=census.windows.account,
                notes=tuple(self.scores.notes),
            )

    def _is_asked_for(self, table: pd.DataFrame) -> Bools:
        if self._stays is None:
            return np.full(len(table), True)
        return table["stay"].isin(self._stays).to_numpy()

    def _is_in_period(self, table: pd.DataFrame) -> Bools:
        times = instants(table["time"])
        return (times >= self._first) & (times <= self._last)

    def _codes(self, time: int, stays: pd.Series) -> pd.DataFrame:
        """How many records of each code became known about these stays in the last day."""
        codes = self._census.recent_codes
        start, stop = codes["known"].searchsorted([time - DAY, time], side="right")
        recent = codes.iloc[start : stop if len(stays) else start]
        recent = recent[recent["stay"].isin(stays)]
        return recent.groupby(["source", "code", "mapped"]).size().reset_index(name="records")

    def _in_stored_form(self, scores: pd.DataFrame) -> pd.DataFrame:
        scores = scores.reindex(columns=list(SCORE_TYPES))
        scores = scores.astype({name: kind for name, kind in SCORE_TYPES.items() if kind != "time"})
        scores = scores.fillna({name: "" for name, kind in SCORE_TYPES.items() if kind == "str"})
        # As it was known then, and not cut short by a discharge that has happened since.
        length = seconds(self._deployment.site.settings.schedule.length)
        scores["end"] = later_on_the_clock(scores["time"], length)
        order = ["time", "ward", "risk", "stay"]
        return scores.sort_values(order, ascending=[True, True, False, True], ignore_index=True)


def _with_risk_before(model: bn.Model, table: pd.DataFrame) -> pd.DataFrame:
    """With each stay's risk at the same time on the day before, if it had a window then."""
    # One copy joins the columns into blocks. Otherwise pandas warns of a wide, fragmented table.
    table = table.astype({"stay": "str"}).copy()
    now = pd.MultiIndex.from_arrays([table["stay"], table["time"]])
    before = pd.MultiIndex.from_arrays([table["stay"], later_on_the_clock(table["time"], -DAY)])
    risks = bn.predict(model, table, FALLING)["risk"].set_axis(now)
    return table.assign(risk_before=risks.reindex(before).to_numpy())


def _with_overdue(
    deployment: Deployment, table: pd.DataFrame, overdue: pd.DataFrame
) -> pd.DataFrame:
    """With the assessments that are overdue, and the risk if each had been repeated unchanged."""
    if not (rows := overdue.notna().any(axis=1)).any():
        return table
    model, graph = deployment.model, deployment.metadata.graph
    repeated, overdue = table[rows], overdue[rows]
    for name, last in overdue.items():
        charted, *amounts = charting_columns(name := str(name))
        is_overdue = last.notna()
        repeated.loc[is_overdue, name] = last[is_overdue]
        repeated.loc[is_overdue, charted], repeated.loc[is_overdue, amounts] = "yes", np.nan
        for past in (past for past, present in graph.histories.items() if present == name):
            is_worse = last.cat.codes > repeated[past].cat.codes
            repeated.loc[is_worse, past] = last[is_worse]
    labels = {
        graph.concepts[str(name)].label: last.notna().to_numpy() for name, last in overdue.items()
    }
    found = (
        pd.Series(listed_by_row(labels, len(overdue)), overdue.index, "str"),
        bn.predict(model, repeated, FALLING)["risk"],
    )
    return table.assign(**dict(zip(OVERDUE, found, strict=True)))
