"""`fallrisk bn`: the commands that ask a model something."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import fallrisk
from fallrisk import bn
from fallrisk.cli.arguments import (
    CasesFile,
    Encoding,
    Keep,
    ModelFile,
    OptionalTableOut,
    Outcome,
    PageOut,
    TableOut,
    protect_inputs,
)
from fallrisk.cli.terminal import note, say, show_or_write
from fallrisk.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

Given = Annotated[
    list[str] | None, Option(metavar="NODE=STATE", help="A finding that is known. Repeatable.")
]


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
    added.attrs = risks.attrs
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


def _read(model: Path, cases: Path, out: Path, encoding: str) -> tuple[bn.Model, pd.DataFrame]:
    from fallrisk.tables import check_table_path

    check_table_path(out)
    protect_inputs([out], [model, cases])
    loaded = bn.load(model)
    return loaded, bn.read_cases(cases, loaded, encoding=encoding)


def _write_cases(
    result: pd.DataFrame, cases: pd.DataFrame, keep: list[str] | None, out: Path
) -> None:
    from fallrisk.tables import required_column, write_table

    note(result.attrs["notes"])
    for position, name in enumerate(keep or []):
        if name in result.columns:
            raise InputError(f"The result has a column {name!r} already, so it cannot be kept.")
        result.insert(position, name, required_column(cases, name))
    write_table(result, out, private=bool(keep))
    say(f"Wrote {len(result):,} rows to {out}.")


def _findings(given: list[str] | None) -> dict[str, str]:
    from fallrisk.bn.cases import split_finding

    findings: dict[str, str] = {}
    for node, state in map(split_finding, given or []):
        if findings.setdefault(node, state) != state:
            raise InputError(f"{node!r} is given as both {findings[node]!r} and {state!r}.")
    return findings


COMMANDS = (predict, explain, query, sensitivity, describe)
