"""Scoring a site's patients: once, as the stored daily job, for past days, and again."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from fallrisk import bn
from fallrisk.cluster import current_client, in_tasks
from fallrisk.errors import InputError, StaleRecordsError, listing
from fallrisk.etl import Site
from fallrisk.etl.instants import bounds
from fallrisk.etl.scope import period_of
from fallrisk.etl.shards import portable
from fallrisk.etl.site_tables import Period
from fallrisk.progress import announce, within
from fallrisk.scoring.job import Job
from fallrisk.scoring.prediction_time import instant_of, prediction_time
from fallrisk.scoring.replay import differences, model_of, replayed
from fallrisk.scoring.run import Run
from fallrisk.tables.clocks import DAY, local_time
from fallrisk.workflows.models import AnyModel, as_model
from fallrisk.workflows.sites import AnySite, as_site

if TYPE_CHECKING:
    from fallrisk.scoring.store import Store

When = str | date | None
_DAYS_AT_ONCE = 30


def score(
    site: AnySite, model: AnyModel, at: When = None, *, admissions: bool = False
) -> pd.DataFrame:
    """Everyone in a bed at the last scheduled time at or before `at`, by default now.

    Each row has a `risk` with its 95% interval, a `band`, the `change` since yesterday and the main
    `reasons`; or else why there is `no_score`. Read `caution` and `attrs["notes"]` too. With
    `admissions`, the rows are of the patients whose own prediction time has come since then.
    """
    site = as_site(site)
    return _described(site, _job(site, as_model(model), at, admissions))


def run_job(
    site: AnySite, model: AnyModel, at: When = None, *, admissions: bool = False
) -> pd.DataFrame:
    """As `score`, and the run is in the site's store before its scores are returned."""
    site = as_site(site)
    job = _job(site, as_model(model), at, admissions)
    runs, scores = list(job.runs()), _described(site, job)
    saved = store_of(site).save(runs)
    scores.attrs["runs"] = [{"id": one.id, "is_new": one.is_new} for one in saved]
    feeds = runs[-1].feeds.round(1) if runs else pd.DataFrame()
    scores.attrs["feeds"] = feeds.astype(object).where(feeds.notna(), None).to_dict("records")
    return scores


def backfill(site: AnySite, model: AnyModel, first: str | date, last: str | date) -> pd.DataFrame:
    """Score and store every prediction time on these days and between. Gives a row for each."""
    site, model = as_site(site), as_model(model)
    days = (local_time(instant_of(site, day), site.zone).date() for day in (first, last))
    start, end = bounds(Period.model_construct(start=next(days), until=next(days)), site.zone)
    if (end := min(end, instant_of(site, None) + 1)) <= start:
        raise InputError(f"No time has passed from {first} until {last}. Give past days, in order.")
    store = store_of(site)
    rows: list[tuple[object, ...]] = []
    work = partial(_backfilled, site if current_client() is None else portable(site), model, end)
    for runs, fresh in in_tasks(work, range(start, end, _DAYS_AT_ONCE * DAY)):
        announce(f"Storing runs: {len(rows):,} done")
        saved = dict(zip((run.time for run in fresh), store.save(fresh), strict=True))
        for run in runs:
            stored = saved.get(run.time)
            outcome = "out of date" if not stored else "stored" if stored.is_new else "unchanged"
            rows.append((run.time, run.kind, run.scores["risk"].count(), run.is_marked, outcome))
    if not rows:
        raise InputError(f"{site.path}: nobody was in a bed on those days. Check them and `stays`.")
    return pd.DataFrame(rows, columns=["time", "kind", "scored", "marked", "outcome"])


def score_all(site: AnySite, model: AnyModel) -> pd.DataFrame:
    """As `score`, for every prediction time in the site's period. Nothing is refused as stale."""
    site = as_site(site)
    period = period_of(site)
    return _described(site, Job(site, as_model(model), period.first, period.last))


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
    number = run if isinstance(run, int) else _first_shown(site, prediction_time(site, run))
    stored = store_of(site).load(number)
    if stored.site != site.name:
        raise InputError(f"Run {number} is of {stored.site}, not of {site.name}.")
    if not rebuild:
        scores = replayed(stored)
        return Replay(number, scores, differences(stored.scores, scores))
    time = int(stored.time.timestamp())
    job = Job(site, model_of(stored), time, time)
    was, now = _whole(stored), [_whole(again) for again in job.runs()]
    return Replay(number, job.scores, differences(was, now[0] if now else was[:0]))


def store_of(site: Site) -> Store:
    from fallrisk.scoring.store import Store

    return Store(site.settings.store.get_secret_value(), site.path.parent)


def _job(site: Site, model: bn.Model, at: When, admissions: bool) -> Job:
    scheduled = prediction_time(site, at)
    if admissions and site.settings.schedule.after_admission is None:
        raise InputError(
            f"{site.path}: to score new admissions, set `schedule.after_admission` (such as 2h), "
            "and train again so that the model has seen such times."
        )
    first, last = (scheduled + 1, instant_of(site, at)) if admissions else (scheduled, scheduled)
    job = Job(site, model, first, last)
    stamp = f"{local_time(scheduled, site.zone):%Y-%m-%d %H:%M}"
    if job.scores.empty and not admissions:
        raise InputError(
            f"{site.path}: nobody was in a bed at {stamp}. Check the time and `stays`."
        )
    if stale := job.stale_sources(scheduled):
        raise StaleRecordsError(
            f"{site.path}: {listing(stale)} had fallen silent before {stamp}, so the records are "
            "out of date. Refresh them, or choose an earlier time."
        )
    return job


def _backfilled(site: Site, model: bn.Model, end: int, since: int) -> tuple[list[Run], list[Run]]:
    """The runs of one stretch of days, and those of them whose records were not out of date."""
    with within(f"From {local_time(since, site.zone):%Y-%m-%d}"):
        job = Job(site, model, since, min(since + _DAYS_AT_ONCE * DAY, end) - 1)
        runs = list(job.runs(is_backfill=True))
    return runs, [run for run in runs if not job.stale_sources(int(run.time.timestamp()))]


def _described(site: Site, job: Job) -> pd.DataFrame:
    scores = job.scores.copy(deep=False)
    scores.attrs = {"site": site.name, "threshold": job.training.threshold, "notes": job.notes}
    scores.attrs["has_protocol"] = site.settings.protocol is not None
    return scores


def _first_shown(site: Site, instant: int) -> int:
    time = local_time(instant, site.zone)
    runs = store_of(site).runs(site.name, time, time)
    if runs.empty:
        raise InputError(
            f"{site.path}: the store has no run for {time:%Y-%m-%d %H:%M}. Check the time."
        )
    return int(runs.sort_values(["is_backfill", "version"])["id"].iloc[0])


def _whole(run: Run) -> pd.DataFrame:
    return run.scores.merge(run.inputs, how="left", on="stay")
