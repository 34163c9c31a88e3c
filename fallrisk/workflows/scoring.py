"""Scoring a site's patients: once, as the stored daily job, for past days, and again."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pandas.api.types import is_list_like

from fallrisk import bn, reports
from fallrisk.clocks import DAY, local_time
from fallrisk.cluster import current_client, in_tasks
from fallrisk.errors import InputError, StaleRecordsError, listing
from fallrisk.etl import Site
from fallrisk.etl.rows import period_of
from fallrisk.etl.site import Period
from fallrisk.etl.windows import portable
from fallrisk.progress import announce, within
from fallrisk.scoring import (
    Deployment,
    Run,
    ScoredPeriod,
    Scores,
    differences,
    instant_of,
    last_scheduled,
    model_of,
    replayed,
    risk_assessments,
)
from fallrisk.tables import as_text, write_table, write_text
from fallrisk.workflows.inputs import AnyModel, AnySite, as_model, as_site

if TYPE_CHECKING:
    from fallrisk.scoring.store import Store

When = str | date | None
_DAYS_AT_ONCE = 30


class Scorer:
    """A site and its model, checked once and kept for many calls, from any number of threads.

    Each call reads the records afresh. To take up a changed site file or model, make a new one.
    """

    def __init__(self, site: AnySite, model: AnyModel) -> None:
        self.site = as_site(site)
        self._deployment = Deployment(self.site, as_model(model))

    def score(
        self,
        at: When = None,
        *,
        stays: Iterable[str | int] | str | int | None = None,
        admissions: bool = False,
    ) -> pd.DataFrame:
        """As `fallrisk.score`, or for these `stays` alone. One not in a bed has `no_score`."""
        ids = None if stays is None else _stay_ids(stays)
        return self._period(at, admissions, ids).scores.to_frame()

    def run(self, at: When = None, *, admissions: bool = False, store: bool = True) -> Scores:
        """The daily job. The run is in the site's store before its scores are returned."""
        period = self._period(at, admissions)
        if not store:
            return period.scores
        saved = store_of(self.site).save(runs := list(period.runs()))
        feeds = runs[-1].feeds.round(1) if runs else pd.DataFrame()
        return replace(period.scores, runs=saved, feeds=_plain_rows(feeds))

    def run_all(self) -> Scores:
        """Every prediction time in the site's period. Nothing is stored, or refused as stale."""
        period = period_of(self.site)
        return ScoredPeriod(self._deployment, period.first, period.last).scores

    def _period(self, at: When, admissions: bool, stays: set[str] | None = None) -> ScoredPeriod:
        site, now = self.site, instant_of(self.site, at)
        scheduled = last_scheduled(site, now)
        if admissions and site.settings.schedule.after_admission is None:
            raise InputError(
                f"{site.path}: to score new admissions, set `schedule.after_admission` (such as "
                "2h), and train again so that the model has seen such times."
            )
        first, last = (scheduled + 1, now) if admissions else (scheduled, scheduled)
        period = ScoredPeriod(self._deployment, first, last, stays)
        stamp = f"{local_time(scheduled, site.zone):%Y-%m-%d %H:%M}"
        if period.is_empty and not admissions:
            raise InputError(
                f"{site.path}: nobody was in a bed at {stamp}. Check the time and `stays`."
            )
        if stale := period.stale_sources(scheduled):
            raise StaleRecordsError(
                f"{site.path}: {listing(stale)} had fallen silent before {stamp}, so the records "
                "are out of date. Refresh them, or choose an earlier time."
            )
        return period


def _stay_ids(stays: object) -> set[str]:
    """Read as the cells of a table of stays are."""
    given = list(stays) if is_list_like(stays) else [stays]  # type: ignore[call-overload]
    ids = as_text(pd.Series(given, dtype=object))
    if (
        isinstance(stays, pd.DataFrame)
        or ids.isna().any()
        or any(isinstance(i, bytes) for i in given)
    ):
        raise InputError("Give `stays` as a list of ids, each text or a number, with none empty.")
    return set(ids.categories)


def score(
    site: AnySite, model: AnyModel, at: When = None, *, admissions: bool = False
) -> pd.DataFrame:
    """Everyone in a bed at the last scheduled time at or before `at`, by default now.

    Each row has a `risk` with its 95% interval, a `band`, the `change` since yesterday and the main
    `reasons`; or else why there is `no_score`. Read `caution` and `attrs["notes"]` too. With
    `admissions`, the rows are of the patients whose own prediction time has come since then.
    """
    return Scorer(site, model).score(at, admissions=admissions)


def run_job(
    site: AnySite, model: AnyModel, at: When = None, *, admissions: bool = False
) -> pd.DataFrame:
    """As `score`, and the run is in the site's store before its scores are returned."""
    return Scorer(site, model).run(at, admissions=admissions).to_frame()


def score_all(site: AnySite, model: AnyModel) -> pd.DataFrame:
    """As `score`, for every prediction time in the site's period. Nothing is refused as stale."""
    return Scorer(site, model).run_all().to_frame()


class BackfillOutcome(StrEnum):
    STORED = "stored"
    UNCHANGED = "unchanged"
    OUT_OF_DATE = "out of date"


def backfill(site: AnySite, model: AnyModel, first: str | date, last: str | date) -> pd.DataFrame:
    """Score and store every prediction time on these days and between. Gives a row for each."""
    site, model = as_site(site), as_model(model)
    days = (local_time(instant_of(site, day), site.zone).date() for day in (first, last))
    start, end = Period.model_construct(start=next(days), until=next(days)).bounds(site.zone)
    if (end := min(end, instant_of(site, None) + 1)) <= start:
        raise InputError(f"No time has passed from {first} until {last}. Give past days, in order.")
    store = store_of(site)
    rows: list[tuple[object, ...]] = []
    work = partial(_backfilled, site if current_client() is None else portable(site), model, end)
    for runs, fresh in in_tasks(work, range(start, end, _DAYS_AT_ONCE * DAY)):
        announce(f"Storing runs: {len(rows):,} done")
        outcomes = {
            run.time: BackfillOutcome.STORED if saved.is_new else BackfillOutcome.UNCHANGED
            for run, saved in zip(fresh, store.save(fresh), strict=True)
        }
        for run in runs:
            outcome = outcomes.get(run.time, BackfillOutcome.OUT_OF_DATE).value
            rows.append((run.time, run.kind, run.scores["risk"].count(), run.is_marked, outcome))
    if not rows:
        raise InputError(f"{site.path}: nobody was in a bed on those days. Check them and `stays`.")
    return pd.DataFrame(rows, columns=["time", "kind", "scored", "marked", "outcome"])


def _backfilled(site: Site, model: bn.Model, end: int, since: int) -> tuple[list[Run], list[Run]]:
    """The runs of one stretch of days, and those of them whose records were not out of date."""
    with within(f"From {local_time(since, site.zone):%Y-%m-%d}"):
        period = ScoredPeriod(
            Deployment(site, model), since, min(since + _DAYS_AT_ONCE * DAY, end) - 1
        )
        runs = list(period.runs(is_backfill=True))
    return runs, [run for run in runs if not period.stale_sources(int(run.time.timestamp()))]


@dataclass(frozen=True)
class Replay:
    run: int
    scores: pd.DataFrame
    # stay, column, was, now. After a rebuild, the columns include concepts.
    differences: pd.DataFrame


def replay(site: AnySite, run: int | When = None, *, rebuild: bool = False) -> Replay:
    """Work a stored run out again, from its stored inputs or, with `rebuild`, from the sources.

    `run` is its id, or a time as for `score`, which takes the first version that a ward was shown.
    """
    site = as_site(site)
    stored = store_of(site).load(number := run if isinstance(run, int) else _first_shown(site, run))
    if stored.site != site.name:
        raise InputError(f"Run {number} is of {stored.site}, not of {site.name}.")
    if not rebuild:
        scores = replayed(stored)
        return Replay(number, scores.to_frame(), differences(stored.scores, scores.table))
    time = int(stored.time.timestamp())
    period = ScoredPeriod(Deployment(site, model_of(stored)), time, time)
    was, *now = (
        run.scores.merge(run.inputs, how="left", on="stay") for run in (stored, *period.runs())
    )
    return Replay(number, period.scores.to_frame(), differences(was, now[0] if now else was[:0]))


def _first_shown(site: Site, at: When) -> int:
    time = local_time(last_scheduled(site, instant_of(site, at)), site.zone)
    runs = store_of(site).runs(site.name, time, time)
    if runs.empty:
        raise InputError(
            f"{site.path}: the store has no run for {time:%Y-%m-%d %H:%M}. Check the time."
        )
    return int(runs.sort_values(["is_backfill", "version"])["id"].iloc[0])


def store_of(site: Site) -> Store:
    from fallrisk.scoring.store import Store  # SQLAlchemy is slow to import

    return Store(site.settings.store.get_secret_value(), site.path.parent)


ENDINGS = (".csv", ".csv.gz", ".tsv", ".parquet", ".xlsx", ".json", ".ndjson", ".html")


def check_scores_path(path: str | Path) -> None:
    """Refuse a name that no scores can be written under, before any work is spent."""
    if not Path(path).name.lower().endswith(ENDINGS):
        raise InputError(f"{path}: end the name in one of {', '.join(ENDINGS)}.")


def write_scores(scores: pd.DataFrame | Scores, path: str | Path, *, site: str = "") -> None:
    """Write a file that only its owner can read, in the format of its extension.

    That is a table, `.json`, `.ndjson` for FHIR RiskAssessment, or `.html` for the ward list.
    `site` names the hospital for a table that has lost its `attrs`, as it does in a merge.
    """
    check_scores_path(path := Path(path))
    table = scores.table if isinstance(scores, Scores) else scores

    def described() -> Scores:
        whole = scores if isinstance(scores, Scores) else Scores.from_frame(scores)
        return replace(whole, site=site or whole.site)

    match path.suffix.lower():
        case ".html":
            reports.write_ward_list(described(), path)
        case ".ndjson":
            lines = [
                json.dumps(one, allow_nan=False) + "\n" for one in risk_assessments(described())
            ]
            write_text(path, "".join(lines), private=True)
        case ".json":
            text = json.dumps(_plain_rows(table), indent=1, default=pd.Timestamp.isoformat)
            write_text(path, text + "\n", private=True)
        case _:
            write_table(table, path, private=True)


def _plain_rows(table: pd.DataFrame) -> list[dict[Hashable, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")
