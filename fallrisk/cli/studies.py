"""The commands that evaluate models, and move models and results between hospitals."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import fallrisk
from fallrisk.cli.arguments import (
    Budget,
    FallNode,
    ModelOut,
    Scheduler,
    Sensitivity,
    SiteFile,
    protect_inputs,
)
from fallrisk.cli.networks import save
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show
from fallrisk.errors import InputError, suggestion

if TYPE_CHECKING:
    from fallrisk.etl import Site

ReportOut = Annotated[
    Path,
    Option("--out", "-o", metavar="DIR", help="The folder to write to, or an .html file alone."),
]
Folds = Annotated[int, Option(metavar="N", help="Folds, grouped by patient.")]
Resamples = Annotated[int, Option(metavar="N", help="Resamples of patients, for intervals.")]
Seed = Annotated[int, Option(metavar="N", help="For the folds and the resamples.")]
MinPatients = Annotated[int, Option(metavar="N", help="Hide what rests on fewer patients.")]
Quick = Annotated[
    bool, Option("--quick", help="Leave out the rival models and the learning curves.")
]
Published = Annotated[
    bool, Option("--published", help="Also run the published study's protocol, for comparison.")
]


def evaluate(
    site: SiteFile,
    out: ReportOut,
    model: Annotated[
        list[Path] | None,
        Option("--model", metavar="MODEL", help="Another site's model to try here. Repeatable."),
    ] = None,
    folds: Folds = 10,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    fall_node: FallNode = "logistic",
    budget: Budget = None,
    sensitivity: Sensitivity = None,
    min_patients: MinPatients = 5,
    quick: Quick = False,
    published: Published = False,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate a site's model beside its bedside tool, and try other sites' models there."""
    _spare(loaded := fallrisk.load_site(site), out)
    alerts = fallrisk.AlertRule(budget, sensitivity)
    design = fallrisk.Design(
        folds, resamples, seed, fall_node, alerts, min_patients, quick, published
    )
    with fallrisk.on_cluster(scheduler):
        study = fallrisk.evaluate(loaded, model or (), design)
    _report(study, out)


def validate(
    sites: Annotated[list[Path], Argument(metavar="SITE...", help="Two or more site files.")],
    out: ReportOut,
    folds: Folds = 10,
    resamples: Resamples = 1000,
    seed: Seed = 0,
    fall_node: FallNode = "logistic",
    budget: Budget = None,
    sensitivity: Sensitivity = None,
    min_patients: MinPatients = 5,
    quick: Quick = False,
    published: Published = False,
    scheduler: Scheduler = None,
) -> None:
    """Try each site's model at the others: frozen, recalibrated and refitted.

    Run it again to resume. Exits with 3 if some sites failed.
    """
    from fallrisk.reports import is_page

    for path in sites:
        try:
            site = fallrisk.load_site(path)
        except InputError:  # the run names it, and goes on without it
            continue
        _spare(site, out)
    alerts = fallrisk.AlertRule(budget, sensitivity)
    design = fallrisk.Design(
        folds, resamples, seed, fall_node, alerts, min_patients, quick, published
    )
    keep = None if is_page(out) else out / "private-work"
    with fallrisk.on_cluster(scheduler):
        study = fallrisk.validate(sites, design, keep=keep, tell=lambda text: note([text]))
    _report(study, out)
    if not study["failures"].empty:
        raise Exit(NEEDS_A_LOOK)


def report(
    results: Annotated[
        list[Path], Argument(metavar="RESULTS...", help="Each site's results.json, or its folder.")
    ],
    out: ReportOut,
    site: Annotated[
        str | None, Option(metavar="NAME", help="Report on this site alone, in full.")
    ] = None,
) -> None:
    """Merge the results that several sites have sent into one report."""
    from fallrisk.reports import report_files

    protect_inputs(report_files(out), [p / "results.json" if p.is_dir() else p for p in results])
    study = fallrisk.Study.merged(map(fallrisk.Study.read, results))
    if site and site not in (names := list(study["sites"]["site"])):
        raise InputError(f"These results have no site named {site!r}. {suggestion(site, names)}")
    _report(study.at(site) if site else study, out)


def share(
    model: Annotated[Path, Argument(metavar="MODEL", help="A fitted .model file.")],
    out: ModelOut,
    min_patients: MinPatients = 5,
) -> None:
    """Make a copy of a model that is safe to send to another hospital."""
    protect_inputs([out], [model])
    shared = fallrisk.share(model, min_patients)
    note(shared.notes)
    save(shared, out)


def pool(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Other hospitals' models.")],
    out: ModelOut,
) -> None:
    """Pool several hospitals' models into one prior."""
    protect_inputs([out], models)
    save(fallrisk.pool(models), out)


def _spare(site: Site, out: Path) -> None:
    """Refuse a report that would overwrite one of the site's files."""
    from fallrisk.reports import report_files
    from fallrisk.workflows import files_read

    protect_inputs(report_files(out), files_read(site))


def _report(study: fallrisk.Study, out: Path) -> None:
    from fallrisk.evaluation import is_many, overview, summary

    page = fallrisk.write_report(study, out)
    if is_many(study):
        table = overview(study)
        shown = {"site": "", "falls": ",.0f"} | dict.fromkeys(["local", "tool", "frozen"], ".3f")
        say("\nAUROC at each site")
        show(table, shown | {"refitted": ".3f", "advice": ""})
        for line in summary(table):
            say(f"- {line}")
    else:
        for site in study.by_site():
            _show_site(site)
    for name, reason in study["failures"].itertuples(index=False):
        say(f"\n{name} has no results. {reason}")
    say(f"\nWrote {page}.")


def _show_site(site: fallrisk.Study) -> None:
    from fallrisk.evaluation import conclusions

    columns = {"auroc": "AUROC", "observed_over_expected": "O/E", "log_loss": "log loss"}
    columns |= {"alerts_per_100_days": "alerts/100", "sensitivity": "caught"}
    formats = dict(
        zip(["model", *columns.values()], ["", ".3f", ".2f", ".5f", ".1f", ".0%"], strict=True)
    )
    say(f"\n{site['sites']['site'].iloc[0]}")
    show(site.estimates.rename(columns=columns).reset_index(), formats)
    for line in conclusions(site):
        say(f"- {line}")


COMMANDS = (evaluate, validate, report, share, pool)
