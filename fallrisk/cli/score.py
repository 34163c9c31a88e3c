"""The daily job's commands."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import fallrisk
from fallrisk.cli.arguments import At, OptionalTableOut, Scheduler, SiteFile, protect_inputs
from fallrisk.cli.log import Log, logging_to
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show, warn
from fallrisk.errors import InputError

_LOG_SUFFIXES = ("", ".log", ".jsonl")
SiteModel = Annotated[Path, Argument(metavar="MODEL", help="A model from `fallrisk train`.")]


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
    if log and log.suffix not in _LOG_SUFFIXES:  # or a slip would append to the model or the store
        raise InputError(f"{log}: name the log with .log or .jsonl at its end.")
    with logging_to(log, "score") as event:
        from fallrisk.workflows import check_scores_path, files_read

        if every and (at or admissions):
            raise InputError("--all takes neither --at nor --admissions.")
        if not out and (every or not store):
            raise InputError("The scores would go nowhere. Give --out.")
        loaded, paths = fallrisk.load_site(site), out or []
        for path in paths:
            check_scores_path(path)
        protect_inputs(paths, [model, *files_read(loaded)])
        scorer = fallrisk.Scorer(loaded, model)
        scores = scorer.run_all() if every else scorer.run(at, admissions=admissions, store=store)
        _report(scores, event)
        for path in paths:
            fallrisk.write_scores(scores, path)
            event("wrote", path=path)
            say(f"Wrote {path}.")
        if not every and scores.cautions:
            raise Exit(NEEDS_A_LOOK)


def _report(scores: fallrisk.Scores, event: Log) -> None:
    note(scores.notes)
    for feed in scores.feeds:
        event("feed", **feed)
    for caution, count in scores.cautions.items():
        warn(f"Caution on {count:,} scores: {caution}.")
        event("caution", caution=str(caution), scores=count)
    site, table = scores.site, scores.table
    scored, alerts, times = (
        int(table["risk"].count()),
        int(table["alert"].sum()),
        table["time"].unique(),
    )
    unscored = len(table) - scored
    when = f"{times[0]:%Y-%m-%d %H:%M}" if len(times) == 1 else f"{len(times):,} prediction times"
    event("scored", site=site, time=when, scored=scored, alerts=alerts, not_scored=unscored)
    say(f"{site} at {when}: {scored:,} scored, {alerts:,} alerts, {unscored:,} not scored.")
    for run in scores.runs:
        event("stored", run=run.id, is_new=run.is_new)
    if len(runs := scores.runs) == 1:
        say(f"{'Stored' if runs[0].is_new else 'Already in the store'} as run {runs[0].id}.")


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
    from fallrisk.tables import write_table
    from fallrisk.workflows import files_read

    if at and run is not None:
        raise InputError("Give either --at or --run.")
    loaded = fallrisk.load_site(site)
    protect_inputs([out] if out else [], files_read(loaded))
    again = fallrisk.replay(loaded, at if run is None else run, rebuild=rebuild)
    found = again.differences
    say(f"Run {again.run}: {found['stay'].nunique():,} of {len(again.scores):,} patients differ.")
    if out:
        write_table(found, out, private=True)
        say(f"Wrote {len(found):,} differences to {out}.")
    if len(found):
        counts = found["column"].value_counts().reset_index(name="patients")
        show(counts, {"column": "", "patients": ","})
        raise Exit(NEEDS_A_LOOK)


COMMANDS = (score, backfill, replay)
