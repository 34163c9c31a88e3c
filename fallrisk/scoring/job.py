"""A site's records and its model to scores, and those to a run for each prediction time."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd

from fallrisk import bn
from fallrisk.arrays import positions
from fallrisk.bn.model_file import model_text
from fallrisk.concept_maps import FALL
from fallrisk.etl import KEY_COLUMNS, Site
from fallrisk.etl.instants import seconds
from fallrisk.scoring.bedside import bedside_of
from fallrisk.scoring.census import instants, later_on_the_clock, take_census
from fallrisk.scoring.health import SILENT, Verdict
from fallrisk.scoring.run import SCORE_TYPES, Run
from fallrisk.scoring.scores import scores_of
from fallrisk.tables.clocks import DAY
from fallrisk.training.meaning import check_for_scoring
from fallrisk.training.record import FALLING, mismatches, training_of


class Job:
    """Scores every prediction time from `first` to `last`."""

    def __init__(self, site: Site, model: bn.Model, first: int, last: int) -> None:
        self._site, self._model, self.training = site, model, training_of(model)
        notes = check_for_scoring(self.training, site)
        self._bedside = bedside_of(site)
        self._census = census = take_census(site, self.training, first, last)
        self.notes = [*notes, *model.notes, *mismatches(self.training, census.windows)]
        self.notes += census.windows.notes

        table = census.windows.table.astype({"stay": "str"})
        risks = bn.predict(model, table, FALLING)["risk"].set_axis(
            _keys(table["stay"], table["time"])
        )
        before = _keys(table["stay"], later_on_the_clock(table["time"], -DAY))
        table["risk_before"] = risks.reindex(before).to_numpy()
        self._inputs = table[instants(table["time"]) >= first]
        scored = self._inputs[[*KEY_COLUMNS, "caution"]]
        if len(scored):
            scored = scored.join(scores_of(model, self.training, self._bedside, self._inputs))
        when = instants(census.unscored["time"])
        unscored = census.unscored[(when >= first) & (when <= last)]
        self.scores = self._tidy(pd.concat([scored, unscored]))

    def stale_sources(self, time: int) -> list[str]:
        """The silent sources, if they are most, so that a score would rest on little but age."""
        watched = [table for table in self._site.settings.events.values() if table.is_watched]
        silent = [verdict.source for verdict in self._verdicts(time) if verdict.status == SILENT]
        return silent if 2 * len(silent) > len(watched) else []

    def runs(self, *, is_backfill: bool = False) -> Iterator[Run]:
        names = [name for name in self._site.graph.concepts if name != FALL]
        inputs = self._inputs[["stay", "tool_score", "risk_before", *names]]
        inputs = inputs.astype(dict.fromkeys(names, "str"))
        rows_at = positions(instants(self._inputs["time"]))
        model, mapping = model_text(self._model), self._bedside.model_dump_json()
        for time, scores in self.scores.groupby(instants(self.scores["time"])):
            assert isinstance(time, int)
            is_scheduled = time in self._census.scheduled
            feeds = pd.DataFrame(self._verdicts(time), columns=Verdict._fields)
            yield Run(
                site=self._site.name,
                time=scores["time"].iloc[0],
                kind="scheduled" if is_scheduled else "admission",
                is_backfill=is_backfill,
                model=model,
                mapping=mapping,
                scores=scores.reset_index(drop=True),
                inputs=inputs.iloc[rows_at.get(time, [])].reset_index(drop=True),
                feeds=feeds.drop(columns="wards"),
                codes=self._codes(time, scores["stay"] if is_scheduled else scores["stay"][:0]),
                account=self._census.windows.account,
                notes=tuple(self.notes),
            )

    def _verdicts(self, time: int) -> list[Verdict]:
        verdicts, scheduled = self._census.verdicts, self._census.scheduled
        last_scheduled = int(scheduled[scheduled <= time].max(initial=0))
        return verdicts.get(time) or verdicts.get(last_scheduled, [])

    @cached_property
    def _heard(self) -> pd.DataFrame:
        return self._census.heard.sort_values("known")

    def _codes(self, time: int, stays: pd.Series) -> pd.DataFrame:
        start, stop = self._heard["known"].searchsorted([time - DAY, time], side="right")
        recent = self._heard.iloc[start : stop if len(stays) else start]
        recent = recent[recent["stay"].isin(stays)]
        return recent.groupby(["source", "code", "mapped"]).size().reset_index(name="records")

    def _tidy(self, scores: pd.DataFrame) -> pd.DataFrame:
        scores = scores.reindex(columns=list(SCORE_TYPES))
        scores = scores.astype({name: kind for name, kind in SCORE_TYPES.items() if kind != "time"})
        scores = scores.fillna({name: "" for name, kind in SCORE_TYPES.items() if kind == "str"})
        # As it was known then, and not cut short by a discharge that has happened since.
        length = seconds(self._site.settings.schedule.length)
        scores["end"] = later_on_the_clock(scores["time"], length)
        order = ["time", "ward", "risk", "stay"]
        return scores.sort_values(order, ascending=[True, True, False, True], ignore_index=True)


def _keys(stay: pd.Series, time: pd.Series | pd.DatetimeIndex) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([stay, time])
