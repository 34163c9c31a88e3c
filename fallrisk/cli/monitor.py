"""The `monitor` and `update` commands."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import fallrisk
from fallrisk.cli.arguments import ModelOut, SiteFile
from fallrisk.cli.networks import save
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show
from fallrisk.errors import InputError

_FORMATS = {
    "period": "",
    "scores": ",",
    "alert_rate": ".0%",
    "falls": ",",
    "expected": ",.1f",
    "observed_over_expected": ".2f",
    "auroc": ".2f",
}


def monitor(
    site: SiteFile,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="PAGE", help="Also write this .html page.")
    ] = None,
) -> None:
    """Judge the stored scores by the falls since. Exits with 3 if it recommends action."""
    from fallrisk.scoring import CARE_CHANGES

    monitoring = fallrisk.monitor(site)
    model = monitoring.model
    note(monitoring.notes)
    say(f"The model in use is from {model.site}, {model.first_day} to {model.last_day}.")
    say(monitoring.extent)
    show(monitoring.months, _FORMATS)
    say(f"\nRecommendation: {monitoring.recommendation}.")
    for finding in monitoring.findings:
        say(f"  {finding.message}")
    if monitoring.command:
        say(f"Run: {monitoring.command}")
    elif monitoring.days["falls"].sum() < monitoring.days["expected"].sum():
        say(CARE_CHANGES)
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
    from fallrisk.training import metadata_of

    fallrisk.bn.check_model_path(out)
    if out.exists():
        raise InputError(f"{out} exists, and may be in use. Choose a new name.")
    new = fallrisk.update(site, model, recalibrate=recalibrate, since=since and since.date())
    record = metadata_of(new)
    note(record.notes)
    say(f"Learned from {record.first_day} to {record.last_day}: {record.basis}.")
    say(f"It alerts above a risk of {record.threshold:.3%}: {record.alert_rate:.0%} of windows.")
    save(new, out)
    say("Nothing changes on the wards until `fallrisk score` is given this file.")


COMMANDS = (monitor, update)
