"""`fallrisk history`: the stay's history, for a plain table of cases."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

import fallrisk
from fallrisk import bn
from fallrisk.cli.arguments import CasesFile, Encoding, TableOut, protect_inputs
from fallrisk.cli.terminal import note, say
from fallrisk.errors import InputError


def history(
    arcs: Annotated[Path, Argument(metavar="ARCS", help="A table of parent,child arcs.")],
    cases: CasesFile,
    out: TableOut,
    group: Annotated[
        str, Option(metavar="COLUMN", help="The stay. Its rows go by time, date or day.")
    ],
    outcome: Annotated[
        str | None, Option(metavar="NODE", help="For training cases: whose parents to choose from.")
    ] = None,
    arcs_out: Annotated[
        Path | None, Option(metavar="OUT", help="For training cases: the arcs to write.")
    ] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Add each finding's recent past to a table of cases, for `bn fit` and `bn predict`."""
    from fallrisk.tables import check_table_path, read_table, write_table

    if bool(outcome) != bool(arcs_out):
        raise BadParameter("give both --outcome and --arcs-out, or for new cases neither.")
    outputs = [out, arcs_out] if arcs_out else [out]
    if arcs_out and out.resolve() == arcs_out.resolve():
        raise InputError(f"{out} is named for both the cases and the arcs. Choose another.")
    for path in outputs:
        check_table_path(path)
    protect_inputs(outputs, [arcs, cases])
    drawn = read_table(arcs, ["parent", "child"])
    table = bn.read_cases(cases, drawn, encoding=encoding)
    made = fallrisk.add_history(table, drawn, group=group, outcome=outcome)
    note(made.notes)
    write_table(made.cases, out, private=True)
    if arcs_out:
        write_table(made.arcs, arcs_out)
    added = len(made.cases.columns) - len(table.columns)
    say(f"Wrote {len(table):,} rows to {out}. Columns added: {added}.")
