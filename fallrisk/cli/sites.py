"""The commands that take a site file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

import fallrisk
from fallrisk.cli.arguments import (
    Budget,
    FallNode,
    ModelOut,
    OptionalTableOut,
    Prior,
    Scheduler,
    Sensitivity,
    SiteFile,
    protect_inputs,
)
from fallrisk.cli.networks import save, save_learned
from fallrisk.cli.terminal import note, say, show, show_or_write


def windows(
    site: SiteFile,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")],
    scheduler: Scheduler = None,
) -> None:
    """Build a site's windows, with an account of every record and a list of unmapped codes."""
    from fallrisk.tables import write_table
    from fallrisk.workflows import files_read

    loaded = fallrisk.load_site(site)
    names = "windows.parquet", "account.csv", "concepts.csv", "unmapped.csv"
    protect_inputs([out / name for name in names], files_read(loaded))
    with fallrisk.on_cluster(scheduler):
        built = fallrisk.windows(loaded)
    tables = built.table, built.account, built.concepts, built.unmapped
    for name, table in zip(names, tables, strict=True):
        write_table(table, out / name, private=name in ("windows.parquet", "unmapped.csv"))
    show(built.account, {"kind": "", "source": "", "fate": "", "rows": ","})
    note(built.notes)
    say(f"Wrote {len(built.table):,} windows and their account to {out}.")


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
    from fallrisk.training import metadata_of

    fallrisk.bn.check_model_path(out)
    alerts = fallrisk.AlertRule(budget, sensitivity)
    with fallrisk.on_cluster(scheduler):
        built = fallrisk.windows(site)
        model = fallrisk.train(
            built, fall_node=fall_node, prior=prior, recalibrate=recalibrate, alerts=alerts
        )
    record = metadata_of(model)
    note([*built.notes, *record.notes])
    say(f"{record.site}, {record.first_day} to {record.last_day}. Fall node: {record.basis}.")
    say(f"It alerts above a risk of {record.threshold:.3%}: {record.alert_rate:.0%} of windows.")
    if recalibrate:
        save(model, out)
    else:
        save_learned(model, out, f"{record.windows:,} windows")


def concepts(
    codes: Annotated[bool, Option("--codes", help="List the starter maps instead.")] = False,
    out: OptionalTableOut = None,
) -> None:
    """List the guideline graph's concepts and their states, or their standard codes."""
    table = fallrisk.starter_map() if codes else fallrisk.concepts()
    shown = table.columns if codes else ["concept", "group", "states", "label"]
    show_or_write(table, out, dict.fromkeys(shown, ""))


COMMANDS = (windows, train, concepts)
