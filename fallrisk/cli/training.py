"""The commands that train and evaluate models, and move them between hospitals."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

import fallrisk
from fallrisk import checking, evaluation, reports, tables, training, workflows
from fallrisk.cli.arguments import ModelOut, Prior, Scheduler, SiteFile, options_of
from fallrisk.cli.networks import save, save_learned
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show
from fallrisk.errors import InputError, suggestion
from fallrisk.privacy import MIN_PATIENTS

FallNode = Annotated[
    Literal["logistic", "table"],
    Option(help="Logistic in every concept, or a plain table on the few strongest."),
]
Budget = Annotated[
    float | None,
    Option(metavar="N", help="Alerts per 100 patient-days. Default: as many as the bedside tool."),
]
Sensitivity = Annotated[
    float | None, Option(metavar="SHARE", help="Or the share of falls to catch, such as 0.7.")
]
ReportOut = Annotated[
    Path,
    Option("--out", "-o", metavar="DIR", help="The folder to write to, or an .html file alone."),
]
MinPatients = Annotated[int, Option(metavar="N", help="Hide what rests on fewer patients.")]


def train(
    site: SiteFile,
    out: ModelOut,
    fall_node: FallNode = "logistic",
    prior: Prior = None,
    recalibrate: Annotated[
        bool,
        Option("--recalibrate", help="Change only the prior's base rate, slope and threshold."),
    ] = False,
    budget: Budget = None,
    sensitivity: Sensitivity = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a site's model on all of its windows."""
    fallrisk.bn.check_model_path(out)
    alerts = fallrisk.AlertRule(budget, sensitivity)
    with fallrisk.on_cluster(scheduler):
        built = workflows.training_windows(site)
        model = fallrisk.train(
            built, fall_node=fall_node, prior=prior, recalibrate=recalibrate, alerts=alerts
        )
    learned = training.metadata_of(model)
    note([*(str(one) for one in built.notices if not one.is_routine), *learned.notes])
    # What reading found is among those notes already.
    remarks = checking.remarks(checking.refuse_unfit_windows(built))
    note(one.text for one in remarks if one.severity != checking.NOTE and one.topic != "reading")
    say(f"{learned.site}, {learned.first_day} to {learned.last_day}. Basis: {learned.basis}.")
    say_threshold(learned)
    if recalibrate:
        save(model, out)
    else:
        save_learned(model, out, f"{learned.windows:,} windows")


def say_threshold(learned: "fallrisk.ModelMetadata") -> None:
    say(f"It alerts above a risk of {learned.threshold:.3%}: {learned.alert_rate:.0%} of windows.")


def _design(
    *,
    folds: Annotated[int, Option(metavar="N", help="Folds, grouped by patient.")] = 10,
    resamples: Annotated[
        int, Option(metavar="N", help="Resamples of patients, for intervals.")
    ] = 1000,
    seed: Annotated[int, Option(metavar="N", help="For the folds and the resamples.")] = 0,
    fall_node: FallNode = "logistic",
    budget: Budget = None,
    sensitivity: Sensitivity = None,
    min_patients: MinPatients = MIN_PATIENTS,
    quick: Annotated[
        bool, Option("--quick", help="Leave out the rival models and the learning curves.")
    ] = False,
    published: Annotated[
        bool, Option("--published", help="Also run the published study's protocol, for comparison.")
    ] = False,
) -> "fallrisk.Design":
    alerts = fallrisk.AlertRule(budget, sensitivity)
    return fallrisk.Design(
        folds, resamples, seed, fall_node, alerts, min_patients, quick, published
    )


@options_of(_design)
def evaluate(
    site: SiteFile,
    out: ReportOut,
    model: Annotated[
        list[Path] | None,
        Option("--model", metavar="MODEL", help="Another site's model to try here. Repeatable."),
    ] = None,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Cross-validate a site's model beside its bedside tool, and try other sites' models there."""
    tables.declare_files(outputs=reports.report_files(out))
    loaded, design = workflows.as_site(site), _design(**options)
    with fallrisk.on_cluster(scheduler):
        study = fallrisk.evaluate(loaded, model or (), design)
    _report(study, out)


@options_of(_design)
def validate(
    sites: Annotated[list[Path], Argument(metavar="SITE...", help="Two or more site files.")],
    out: ReportOut,
    scheduler: Scheduler = None,
    **options: Any,
) -> None:
    """Try each site's model at the others: frozen, recalibrated and refitted.

    Run it again to resume. Exits with 3 if some sites failed.
    """
    tables.declare_files(outputs=reports.report_files(out))
    design = _design(**options)
    keep = None if reports.is_page(out) else out / "private-work"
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
    in_folders = [path / "results.json" for path in results]
    tables.declare_files(inputs=in_folders, outputs=reports.report_files(out))
    study = fallrisk.Study.merged(map(fallrisk.Study.read, results))
    if site and site not in (names := list(study["sites"]["site"])):
        raise InputError(f"These results have no site named {site!r}. {suggestion(site, names)}")
    _report(study.at(site) if site else study, out)


def share(
    model: Annotated[Path, Argument(metavar="MODEL", help="A fitted .model file.")],
    out: ModelOut,
    min_patients: MinPatients = MIN_PATIENTS,
) -> None:
    """Make a copy of a model that is safe to send to another hospital."""
    shared = fallrisk.share(model, min_patients)
    note(shared.notes)
    save(shared, out)


def pool(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Other hospitals' models.")],
    out: ModelOut,
) -> None:
    """Pool several hospitals' models into one prior."""
    save(fallrisk.pool(models), out)


def _report(study: "fallrisk.Study", out: Path) -> None:
    page = fallrisk.write_report(study, out)
    if evaluation.is_many(study):
        table = evaluation.overview(study)
        shown = {"site": "", "falls": ",.0f"} | dict.fromkeys(["local", "tool", "frozen"], ".3f")
        say("\nAUROC at each site")
        show(table, shown | {"refitted": ".3f", "advice": ""})
        for line in evaluation.summary(table):
            say(f"- {line}")
    else:
        for site in study.by_site():
            _show_site(site)
    for name, reason in study["failures"].itertuples(index=False):
        say(f"\n{name} has no results. {reason}")
    say(f"\nWrote {page}.")


def _show_site(site: "fallrisk.Study") -> None:
    columns = {"auroc": "AUROC", "observed_over_expected": "O/E", "log_loss": "log loss"}
    columns |= {"alerts_per_100_days": "alerts/100", "sensitivity": "caught"}
    formats = dict(
        zip(["model", *columns.values()], ["", ".3f", ".2f", ".5f", ".1f", ".0%"], strict=True)
    )
    say(f"\n{site['sites']['site'].iloc[0]}")
    note(site["checks"].loc[site["checks"]["severity"] == checking.WARNING, "text"])
    show(site.estimates.rename(columns=columns).reset_index(), formats)
    for line in evaluation.conclusions(site):
        say(f"- {line}")
