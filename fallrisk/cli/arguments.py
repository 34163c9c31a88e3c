"""Arguments that several commands take, so that they read the same in each."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from fallrisk.errors import InputError

SiteFile = Annotated[Path, Argument(metavar="SITE", help="A site file, or its folder.")]
At = Annotated[
    str | None,
    Option(metavar="TIME", help="Take the last prediction time at or before it. Default: now."),
]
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
ModelFile = Annotated[
    Path, Argument(metavar="MODEL", help="A .model file, or a .bif, .xdsl, .net or .dne network.")
]
CasesFile = Annotated[
    Path,
    Argument(metavar="CASES", help="CSV, Parquet, .xlsx or .cas. An empty cell is missing."),
]
ModelOut = Annotated[Path, Option("--out", "-o", metavar="MODEL", help="The model file to write.")]
TableOut = Annotated[
    Path, Option("--out", "-o", metavar="OUT", help="The table to write: .csv, .parquet or .xlsx.")
]
OptionalTableOut = Annotated[
    Path | None,
    Option("--out", "-o", metavar="OUT", help="Write the table, instead of showing it."),
]
PageOut = Annotated[Path, Option("--out", "-o", metavar="PAGE", help="The .html file to write.")]
Prior = Annotated[Path | None, Option(metavar="MODEL", help="Start from this model's numbers.")]
Outcome = Annotated[
    str | None,
    Option(metavar="NODE=STATE", help="The state to ask about. Default: the logistic outcome."),
]
Weight = Annotated[str | None, Option(metavar="COLUMN", help="How many cases each row counts as.")]
Keep = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Copy this column to the result. Repeatable.")
]
Encoding = Annotated[
    str, Option(metavar="NAME", help="The encoding of CASES, if it is a CSV file.")
]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help="Spread the work over this Dask cluster. `local` starts one here."
    ),
]


def protect_inputs(outputs: Iterable[Path], inputs: Iterable[Path | None]) -> None:
    """Refuse to write over a file that this run reads."""
    existing = [path for path in inputs if path and path.exists()]
    for out in outputs:
        if out.exists() and any(map(out.samefile, existing)):
            raise InputError(f"{out} is also an input, and would be overwritten. Choose another.")
