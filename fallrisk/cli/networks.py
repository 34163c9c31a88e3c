"""`fallrisk bn` and `fallrisk history`: Bayesian networks on plain tables of cases."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

import fallrisk
from fallrisk import bn, tables
from fallrisk.cli.arguments import (
    Encoding,
    Keep,
    ModelOut,
    OptionalTableOut,
    Prior,
    Scheduler,
    TableOut,
    column_option,
)
from fallrisk.cli.terminal import note, say, show_or_write, write
from fallrisk.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="A .model file, or a .bif, .xdsl, .net or .dne network.")
]
CasesFile = Annotated[
    Path,
    Argument(metavar="CASES", help="CSV, Parquet, .xlsx or .cas. An empty cell is missing."),
]
PageOut = Annotated[Path, Option("--out", "-o", metavar="PAGE", help="The .html file to write.")]
Outcome = Annotated[
    str | None,
    Option(metavar="NODE=STATE", help="The state to ask about. Default: the logistic outcome."),
]
Weight = Annotated[str | None, column_option("How many cases each row counts as.")]
Given = Annotated[
    list[str] | None, Option(metavar="NODE=STATE", help="A finding that is known. Repeatable.")
]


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
    group: Annotated[str | None, column_option("The patient column.")] = None,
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
    old = bn.load(model)
    table = bn.read_cases(cases, old, encoding=encoding)
    new = bn.update(old, table, weight=weight, fade_by=fade)
    save_learned(new, out, f"{len(table):,} new rows")


def convert(
    source: Annotated[Path, Argument(metavar="IN")], out: Annotated[Path, Argument(metavar="OUT")]
) -> None:
    """Convert between .model, .bif, .xdsl, .net and .dne, by extension."""
    bn.check_model_path(out)
    save(bn.load(source), out)


def history(
    arcs: Annotated[Path, Argument(metavar="ARCS", help="A table of parent,child arcs.")],
    cases: CasesFile,
    out: TableOut,
    group: Annotated[str, column_option("The stay. Its rows go by time, date or day.")],
    outcome: Annotated[
        str | None, Option(metavar="NODE", help="For training cases: whose parents to choose from.")
    ] = None,
    arcs_out: Annotated[
        Path | None, Option(metavar="OUT", help="For training cases: the arcs to write.")
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Add each finding's recent past to a table of cases, for `bn fit` and `bn predict`."""
    if bool(outcome) != bool(arcs_out):
        raise BadParameter("give both --outcome and --arcs-out, or for new cases neither.")
    if arcs_out and out.resolve() == arcs_out.resolve():
        raise InputError(f"{out} is named for both the cases and the arcs. Choose another.")
    for path in filter(None, [out, arcs_out]):
        tables.check_table_path(path)
    drawn = tables.read_table(arcs, ["parent", "child"])
    table = bn.read_cases(cases, drawn, encoding=encoding)
    made = fallrisk.add_history(table, drawn, group=group, outcome=outcome)
    note(made.notes)
    tables.write_table(made.cases, out, private=True)
    if arcs_out:
        tables.write_table(made.arcs, arcs_out)
    added = len(made.cases.columns) - len(table.columns)
    say(f"Wrote {len(table):,} rows to {out}. Columns added: {added}.")


def predict(
    model: ModelFile,
    cases: CasesFile,
    out: TableOut,
    outcome: Outcome = None,
    interval: Annotated[
        float | None, Option(metavar="LEVEL", help="Add a credible interval, such as 0.95.")
    ] = None,
    keep: Keep = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write each case's risk, in order. The outcome's own column is never evidence."""
    loaded, table = _read(model, cases, out, encoding)
    risks = bn.predict(loaded, table, outcome, interval=interval)
    if unscored := int(risks["risk"].isna().sum()):
        note([f"Cases without a risk, for the `reason` beside them: {unscored:,}."])
    note(risks.attrs["notes"])
    _write_cases(risks, table, keep, out)


def explain(
    model: ModelFile,
    cases: CasesFile,
    out: TableOut,
    outcome: Outcome = None,
    keep: Keep = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Write what each finding adds to each case's risk, and the blank that would tell the most."""
    loaded, table = _read(model, cases, out, encoding)
    risks, added = bn.predict(loaded, table, outcome), bn.explain(loaded, table, outcome)
    added.insert(0, "(risk)", risks["risk"])
    added["(ask next)"] = bn.most_telling(bn.value_of_information(loaded, table, outcome))
    note(risks.attrs["notes"])
    _write_cases(added, table, keep, out)


def query(
    model: ModelFile,
    node: Annotated[
        list[str] | None, Option("--node", metavar="NODE", help="Repeatable. Default: every node.")
    ] = None,
    given: Given = None,
    out: OptionalTableOut = None,
) -> None:
    """Show any node's probabilities, given any findings."""
    answer = bn.posterior(bn.load(model), _findings(given), node or ())
    show_or_write(answer, out, {"node": "", "state": "", "probability": ".6g"})


def sensitivity(
    model: ModelFile,
    node: Annotated[str, Option("--node", metavar="NODE", help="The node to learn about.")],
    given: Given = None,
    by_group: Annotated[
        bool, Option("--by-group", help="Measure each of a site model's concept groups as a whole.")
    ] = False,
    out: OptionalTableOut = None,
) -> None:
    """Show how much each finding would tell about a node, as Netica measures it."""
    measure = bn.group_sensitivity if by_group else bn.sensitivity
    answer = measure(bn.load(model), node, _findings(given))
    formats = {name: "" if name in ("node", "group", "exact") else ".4g" for name in answer.columns}
    show_or_write(answer, out, formats)


def describe(
    model: ModelFile,
    out: PageOut,
    node: Annotated[
        str | None,
        Option("--node", metavar="NODE", help="Show sensitivity for it. Default: the outcome."),
    ] = None,
) -> None:
    """Write a page with the network's picture, odds ratios, tables and the data behind them."""
    fallrisk.write_model_page(bn.load(model), out, node)
    say(f"Wrote {out}.")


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


def _read(model: Path, cases: Path, out: Path, encoding: str) -> tuple[bn.Model, pd.DataFrame]:
    tables.check_table_path(out)
    loaded = bn.load(model)
    return loaded, bn.read_cases(cases, loaded, encoding=encoding)


def _write_cases(
    result: pd.DataFrame, cases: pd.DataFrame, keep: list[str] | None, out: Path
) -> None:
    for position, name in enumerate(keep or []):
        if name in result.columns:
            raise InputError(f"The result has a column {name!r} already, so it cannot be kept.")
        result.insert(position, name, tables.required_column(cases, name))
    write(result, out)


def _findings(given: list[str] | None) -> dict[str, str]:
    from fallrisk.bn.cases import split_finding

    findings: dict[str, str] = {}
    for node, state in map(split_finding, given or []):
        if findings.setdefault(node, state) != state:
            raise InputError(f"{node!r} is given as both {findings[node]!r} and {state!r}.")
    return findings


QUESTIONS = (predict, explain, query, sensitivity, describe)
