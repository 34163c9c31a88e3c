"""Every check of the model in use, and the one thing to do next."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta

import pandas as pd

from fallrisk.bn import Model
from fallrisk.errors import InputError
from fallrisk.etl import Site
from fallrisk.notices import Notice
from fallrisk.progress import announce
from fallrisk.scoring.monitoring import drift
from fallrisk.scoring.monitoring.charts import chart_findings, daily_charts
from fallrisk.scoring.monitoring.measures import by_month
from fallrisk.scoring.monitoring.outcomes import with_falls
from fallrisk.scoring.notices import (
    ACTIONS,
    FIX,
    RECALIBRATE,
    Alarm,
    MonitoringAlarm,
    MonitoringNote,
)
from fallrisk.scoring.replay import model_of
from fallrisk.scoring.store.store import Store
from fallrisk.training import ModelMetadata, metadata_of

# With fewer, a fault that was there from the start may well not have shown yet.
FEWEST_FALLS = 50
# If complete fall reports trail the scores by more, "fine" would be old news.
_STALE = timedelta(days=60)


@dataclass(frozen=True)
class Monitoring:
    """It holds no patient's identifier."""

    site: str
    model: ModelMetadata
    # One of ACTIONS, "fine", or "too few falls to tell".
    recommendation: str
    # Most urgent first.
    findings: list[Alarm]
    # What to run next, if anything.
    command: str
    # period, scores, alert_rate, falls, expected, and measures with their 95% intervals.
    months: pd.DataFrame
    # By day with complete reports: falls, expected, and the height of each chart.
    days: pd.DataFrame
    # concept, measure (known or present), first, latest, has_moved.
    concepts: pd.DataFrame
    notes: list[str]

    @property
    def needs_action(self) -> bool:
        return self.recommendation in ACTIONS

    @property
    def reports_fewer_falls(self) -> bool:
        return any(found.notice.kind is MonitoringAlarm.FEWER_FALLS for found in self.findings)

    @property
    def extent(self) -> str:
        if self.days.empty:
            return "No day can be judged on its falls yet."
        first, last = self.days.index[0].date(), self.days.index[-1].date()
        return f"It is judged from {first} to {last}. Falls: {self.days['falls'].sum():,}."


def in_use(site: Site, store: Store) -> tuple[str, Model]:
    """The digest and model of the latest run. A backfill counts only if there is nothing else."""
    runs = store.runs(site.name)
    if runs.empty:
        raise InputError(f"{site.path}: its store holds no run. Run `fallrisk score` first.")
    latest = runs.sort_values("is_backfill", ascending=False, kind="stable").iloc[-1]
    return latest["model"], model_of(store.load(latest["id"]))


def review_model(site: Site, store: Store) -> Monitoring:
    announce("Reading the scores")
    digest, model = in_use(site, store)
    metadata, scores = metadata_of(model), _scores(site, store, digest)
    announce("Reading the falls")
    outcomes, notes = _outcomes(site, model, scores)
    announce("Measuring")
    days = daily_charts(outcomes)
    concepts, findings = _drift(site, store, metadata, scores)
    findings = sorted([*findings, *chart_findings(days)], key=lambda f: ACTIONS.index(f.action))

    if concepts.empty:
        needed = drift.FEWEST_FIRST_DAYS + drift.LATEST_DAYS
        notes.append(MonitoringNote.TOO_FEW_DAYS(days=needed))
    if is_stale := len(days) and scores["day"].max() - days.index[-1] > _STALE:
        notes.append(MonitoringNote.OLD_REPORTS(day=days.index[-1]))
    can_tell = days["falls"].sum() >= FEWEST_FALLS and not is_stale
    quiet = "fine" if can_tell else "too few falls to tell"
    return Monitoring(
        site=site.name,
        model=metadata,
        recommendation=findings[0].action if findings else quiet,
        findings=findings,
        command=_command(site, findings[0], scores["day"].max()) if findings else "",
        months=by_month(scores, outcomes),
        days=days,
        concepts=concepts,
        notes=list(map(str, notes)),
    )


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(day=table["time"].dt.tz_localize(None).dt.floor("D"))


def _scores(site: Site, store: Store, digest: str) -> pd.DataFrame:
    runs = store.runs(site.name)
    since = runs.loc[runs["model"] == digest, "time"].min()
    scheduled = store.scores(site.name, since)
    admissions = store.scores(site.name, since, kind="admission")
    scores = pd.concat([scheduled.assign(is_census=True), admissions.assign(is_census=False)])
    scores = scores[(scores["model"] == digest) & scores["risk"].notna()]
    columns = ["run", "is_census", "stay", "patient", "time", "risk", "alert"]
    return _dated(scores[columns].drop_duplicates(["stay", "time"]).astype({"alert": bool}))


def _outcomes(site: Site, model: Model, scores: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Never of days that the model learned from, which would flatter it."""
    unseen, notes = scores, []
    for source in model.lineage.everything:
        if source.place == site.name:
            unseen = unseen[~unseen["day"].between(source.first_day, source.last_day)]
    if seen := len(scores) - len(unseen):
        notes.append(MonitoringNote.LEARNED_FROM(count=seen))
    if not site.settings.falls:
        notes.append(MonitoringNote.NO_FALLS_SOURCE())
    if unseen.empty or not site.settings.falls:
        return unseen[:0].assign(fell=False, falls=0, expected=0.0), notes
    outcomes, left_out = with_falls(site, unseen)
    return outcomes, notes + left_out


def _drift(
    site: Site, store: Store, metadata: ModelMetadata, scores: pd.DataFrame
) -> tuple[pd.DataFrame, list[Alarm]]:
    scores = scores[scores["is_census"]]
    days = sorted(scores["day"].unique())
    latest = scores[scores["day"].isin(days[-drift.LATEST_DAYS :])]
    feeds = store.feeds(site.name, latest["time"].min() if days else None)
    findings = list(drift.feed_findings(_dated(feeds[feeds["run"].isin(latest["run"])])))
    if len(days) < drift.FEWEST_FIRST_DAYS + drift.LATEST_DAYS:
        return pd.DataFrame(), findings
    first = scores[scores["day"].isin(days[: -drift.LATEST_DAYS][: drift.FIRST_DAYS])]

    def stored(read: Callable[..., pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for period in (first, latest):
            table = read(site.name, period["time"].min(), period["time"].max())
            yield _dated(table[table["run"].isin(period["run"])])

    concepts = drift.concept_drift(metadata.graph, *stored(store.inputs))
    findings += drift.code_findings(drift.code_drift(*stored(store.codes)))
    findings += drift.concept_findings(concepts)
    findings += drift.alert_findings(latest, metadata.alert_rate, metadata.patients)
    return concepts, findings


def _command(site: Site, finding: Alarm, day: pd.Timestamp) -> str:
    if finding.action == FIX:
        return shlex.join(["fallrisk", "check", str(site.path), "-o", "checks"])
    words = ["fallrisk", "update", str(site.path), "-o", f"updated-{day:%Y-%m-%d}.model"]
    words += ["--since", str(finding.since)] if finding.since else []
    return shlex.join(words + ["--recalibrate"] * (finding.action == RECALIBRATE))
