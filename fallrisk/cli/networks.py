"""`fallrisk bn`: the commands that make and convert models."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fallrisk
from fallrisk import bn
from fallrisk.cli.arguments import (
    CasesFile,
    Encoding,
    ModelFile,
    ModelOut,
    Prior,
    Scheduler,
    Weight,
    protect_inputs,
)
from fallrisk.cli.terminal import note, say


def fit(
    network: Annotated[
        Path,
        Argument(
            metavar="NETWORK",
            help="A network file, for its structure and states; or a table of parent,child arcs.",
        ),
    ],
    cases: CasesFile,
    out: ModelOut,
    outcome: Annotated[
        str | None, Option(metavar="NODE=STATE", help="Make this binary leaf the logistic outcome.")
    ] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The patient column.")] = None,
    weight: Weight = None,
    prior: Prior = None,
    prior_strength: Annotated[
        float | None,
        Option(
            min=0, metavar="N", help="Count the prior as N cases a row. Default: as data choose."
        ),
    ] = None,
    iterations: Annotated[
        int | None, Option(min=0, metavar="N", help="Run exactly N plain EM passes.")
    ] = None,
    encoding: Encoding = "utf-8",
    scheduler: Scheduler = None,
) -> None:
    """Learn a model from cases, blanks and all."""
    bn.check_model_path(out)
    protect_inputs([out], [network, cases])
    structure = bn.read_structure(network)
    table = bn.read_cases(cases, structure, encoding=encoding)
    with fallrisk.on_cluster(scheduler):
        model = bn.fit(
            structure,
            table,
            outcome=outcome,
            group=group,
            weight=weight,
            prior=bn.load(prior) if prior else None,
            prior_strength=prior_strength,
            iterations=iterations,
        )
    save_learned(model, out, f"{len(table):,} rows")


def update(
    model: ModelFile,
    cases: CasesFile,
    out: ModelOut,
    fade: Annotated[
        float, Option(min=0, max=1, metavar="SHARE", help="First forget this share of the past.")
    ] = 0,
    weight: Weight = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Add new cases to a model."""
    bn.check_model_path(out)
    protect_inputs([out], [cases])
    old = bn.load(model)
    table = bn.read_cases(cases, old, encoding=encoding)
    save_learned(
        bn.update(old, table, weight=weight, fade_by=fade), out, f"{len(table):,} new rows"
    )


def convert(
    source: Annotated[Path, Argument(metavar="IN")], out: Annotated[Path, Argument(metavar="OUT")]
) -> None:
    """Convert between .model, .bif, .xdsl, .net and .dne, by extension."""
    bn.check_model_path(out)
    protect_inputs([out], [source])
    save(bn.load(source), out)


def save_learned(model: bn.Model, out: Path, source: str) -> None:
    if report := model.fit:
        ending = "converged" if report.converged else "stopped"
        say(
            f"Learned {len(model.states)} nodes from {source}. EM {ending} at pass {report.passes}."
        )
    note(model.notes)
    save(model, out)


def save(model: bn.Model, out: Path) -> None:
    for node, state, new_name in bn.save(model, out):
        what = f"node {node!r}" if state is None else f"state {state!r} of {node!r}"
        say(f"Renamed {what} to {new_name!r}.")
    if out.suffix.lower() == ".xdsl":
        note(["pyAgrum 3.3 misreads GeNIe's XDSL tables. To exchange with pyAgrum, use .bif."])
    say(f"Wrote {out}.")


COMMANDS = (fit, update, convert)
