"""The commands that score the wards each day, and watch over the model in use."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import fallrisk
from fallrisk import scoring, tables, training, workflows
from fallrisk.cli.arguments import At, ModelOut, OptionalTableOut, Scheduler, SiteFile
from fallrisk.cli.log import Log, logging_to, public_words
from fallrisk.cli.networks import save
from fallrisk.cli.streams import lost_streams
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show, warn, write
from fallrisk.cli.training import say_threshold
from fallrisk.errors import InputError

_LOG_SUFFIXES = ("", ".log", ".jsonl")
SiteModel = Annotated[Path, Argument(metavar="MODEL", help="A model from `fallrisk train`.")]
_MONTH_FORMATS = {
    "period": "",
    "scores": ",",
    "alert_rate": ".0%",
    "falls": ",",
    "expected": ",.1f",
    "observed_over_expected": ".2f",
    "auroc": ".2f",
}


def score(
    site: SiteFile,
    model: SiteModel,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="OUT",
            help="A .csv, .parquet, .xlsx, .json, .ndjson (FHIR) or .html (ward list). Repeatable.",
        ),
    ] = None,
    at: At = None,
    admissions: Annotated[
        bool, Option("--admissions", help="Score those admitted since that time instead.")
    ] = False,
    every: Annotated[
        bool, Option("--all", help="Score every prediction time, and store nothing.")
    ] = False,
    store: Annotated[bool, Option(help="Keep the run in the site's store.")] = True,
    log: Annotated[
        Path | None, Option(metavar="FILE", help="Append JSON lines to this .log, or - for stderr.")
    ] = None,
) -> None:
    """Score everyone in a bed. Exits with 3 if any score carries a caution."""
    loaded = _check_log(log, site) if log else site
    with logging_to(log, "score") as event:
        if every and (at or admissions):
            raise InputError("--all takes neither --at nor --admissions.")
        if not out and (every or not store):
            raise InputError("The scores would go nowhere. Give --out.")
        for path in out or ():
            workflows.check_scores_path(path)
        scorer = fallrisk.Scorer(loaded, model)
        scores = scorer.run_all() if every else scorer.run(at, admissions=admissions, store=store)
        _report(scores, event)
        for path in out or ():
            fallrisk.write_scores(scores, path)
            event("wrote", path=path)
            say(f"Wrote {path}.")
        if lost_streams() or (not every and scores.cautions):
            raise Exit(NEEDS_A_LOOK)
    if lost_streams():  # by the log's last line
        raise Exit(NEEDS_A_LOOK)


def _check_log(log: Path, site: Path) -> fallrisk.Site | Path:
    """The log is opened before the job begins, so it is checked here. Returns the site to score."""
    if log.suffix not in _LOG_SUFFIXES:  # or a slip would append to the model or the store
        raise InputError(f"{log}: name the log with .log or .jsonl at its end.")
    try:
        loaded = fallrisk.load_site(site)
    except (InputError, OSError):  # the job meets the same error, and logs it
        return site
    tables.refuse_overwrite([log], list(workflows.files_read(loaded)))
    return loaded


def _report(scores: fallrisk.Scores, event: Log) -> None:
    note(text for text in scores.notes if text not in scores.routine)
    for feed in scores.feeds:
        event("feed", **feed)
    for caution, count in scores.cautions.items():
        warn(f"Caution on {count:,} scores: {caution}.")
        event(
            "caution", caution=public_words(caution, _patients_with(caution, scores)), scores=count
        )
    site, table = scores.site, scores.table
    scored, alerts = int(table["risk"].count()), int(table["alert"].sum())
    unscored, times = len(table) - scored, table["time"].unique()
    when = f"{times[0]:%Y-%m-%d %H:%M}" if len(times) == 1 else f"{len(times):,} prediction times"
    event("scored", site=site, time=when, scored=scored, alerts=alerts, not_scored=unscored)
    say(f"{site} at {when}: {scored:,} scored, {alerts:,} alerts, {unscored:,} not scored.")
    for run in scores.runs:
        event("stored", run=run.id, is_new=run.is_new)
    if len(runs := scores.runs) == 1:
        say(f"{'Stored' if runs[0].is_new else 'Already in the store'} as run {runs[0].id}.")


def _patients_with(caution: object, scores: fallrisk.Scores) -> int:
    """One patient may have many scores, and one score several cautions."""
    cautions = "; " + scores.table["caution"] + "; "
    marked = cautions.str.contains(f"; {caution}; ", regex=False)
    return int(scores.table.loc[marked, "patient"].nunique())


def backfill(
    site: SiteFile,
    model: SiteModel,
    first: Annotated[str, Option("--from", metavar="DAY", help="The first day to score.")],
    last: Annotated[str, Option("--until", metavar="DAY", help="The last day to score.")],
    scheduler: Scheduler = None,
) -> None:
    """Score a range of past days into the store. Exits with 3 if any was out of date."""
    with fallrisk.on_cluster(scheduler):
        runs = fallrisk.backfill(site, model, first, last)
    summary = runs.groupby("outcome").agg(
        runs=("time", "size"), marked=("marked", "sum"), first=("time", "min"), last=("time", "max")
    )
    days = dict.fromkeys(["first", "last"], "%Y-%m-%d")
    show(summary.reset_index(), {"outcome": "", "runs": ",", "marked": ","} | days)
    if fallrisk.BackfillOutcome.OUT_OF_DATE in summary.index:
        raise Exit(NEEDS_A_LOOK)


def replay(
    site: SiteFile,
    at: At = None,
    run: Annotated[int | None, Option(metavar="ID", help="Or a run's id in the store.")] = None,
    rebuild: Annotated[
        bool, Option("--rebuild", help="From the sources as they now are, not the stored inputs.")
    ] = False,
    out: OptionalTableOut = None,
) -> None:
    """Work a stored run out again, and list what differs. Exits with 3 if anything does."""
    if at and run is not None:
        raise InputError("Give either --at or --run.")
    again = fallrisk.replay(site, at if run is None else run, rebuild=rebuild)
    found = again.differences
    say(f"Run {again.run}: {found['stay'].nunique():,} of {len(again.scores):,} patients differ.")
    if out:
        write(found, out, "differences")
    if len(found):
        counts = found["column"].value_counts().reset_index(name="patients")
        show(counts, {"column": "", "patients": ","})
        raise Exit(NEEDS_A_LOOK)


def monitor(
    site: SiteFile,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="PAGE", help="Also write this .html page.")
    ] = None,
) -> None:
    """Judge the stored scores by the falls since. Exits with 3 if it recommends action."""
    monitoring = fallrisk.monitor(site)
    model = monitoring.model
    note(monitoring.notes)
    say(f"The model in use is from {model.site}, {model.first_day} to {model.last_day}.")
    say(monitoring.extent)
    show(monitoring.months, _MONTH_FORMATS)
    say(f"\nRecommendation: {monitoring.recommendation}.")
    for finding in monitoring.findings:
        say(f"  {finding.message}")
    if monitoring.command:
        say(f"Run: {monitoring.command}")
    elif monitoring.days["falls"].sum() < monitoring.days["expected"].sum():
        say(scoring.CARE_CHANGES)
    if out:
        fallrisk.write_monitoring_page(monitoring, out)
        say(f"Wrote {out}.")
    if monitoring.needs_action:
        raise Exit(NEEDS_A_LOOK)


def update(
    site: SiteFile,
    out: ModelOut,
    model: Annotated[
        Path | None, Argument(metavar="[MODEL]", help="Default: the model of the latest run.")
    ] = None,
    recalibrate: Annotated[
        bool, Option("--recalibrate", help="Change only the base rate, slope and threshold.")
    ] = False,
    since: Annotated[
        datetime | None,
        Option(metavar="DAY", formats=["%Y-%m-%d"], help="Leave out the days before this one."),
    ] = None,
) -> None:
    """Make a new model from an old one and the days that it has not learned from."""
    if out.exists():
        raise InputError(f"{out} exists, and may be in use. Choose a new name.")
    new = fallrisk.update(site, model, recalibrate=recalibrate, since=since and since.date())
    learned = training.metadata_of(new)
    note(learned.notes)
    say(f"Learned from {learned.first_day} to {learned.last_day}: {learned.basis}.")
    say_threshold(learned)
    save(new, out)
    say("Nothing changes on the wards until `fallrisk score` is given this file.")
