"""Arguments that several commands take, so that they read the same in each."""

from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]


def column_option(about: str) -> Any:
    return Option(metavar="COLUMN", help=about)


SiteFile = Annotated[Path, Argument(metavar="SITE", help="A site file, or its folder.")]
SiteFiles = Annotated[list[Path], Argument(metavar="SITE...", help="Site files, or their folders.")]
At = Annotated[
    str | None,
    Option(metavar="TIME", help="Take the last prediction time at or before it. Default: now."),
]
ModelOut = Annotated[Path, Option("--out", "-o", metavar="MODEL", help="The model file to write.")]
TableOut = Annotated[
    Path, Option("--out", "-o", metavar="OUT", help="The table to write: .csv, .parquet or .xlsx.")
]
OptionalTableOut = Annotated[
    Path | None,
    Option("--out", "-o", metavar="OUT", help="Write the table, instead of showing it."),
]
FolderOut = Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")]
Prior = Annotated[Path | None, Option(metavar="MODEL", help="Start from this model's numbers.")]
Keep = Annotated[list[str] | None, column_option("Copy this column to the result. Repeatable.")]
Encoding = Annotated[
    str, Option(metavar="NAME", help="The encoding of CASES, if it is a CSV file.")
]
Scheduler = Annotated[
    str | None,
    Option(
        metavar="ADDRESS", help="Spread the work over this Dask cluster. `local` starts one here."
    ),
]


def options_of(shared: Callable[..., object]) -> Callable[[Command], Command]:
    """Let a command's `**options` stand for the keyword-only parameters of `shared`.

    Typer takes the new signature as it is, so its annotations cannot be postponed as strings.
    """

    def extend(command: Any) -> Any:
        *own, _ = signature(command).parameters.values()
        names, others = {p.name for p in own}, signature(shared).parameters.values()
        added = [p for p in others if p.kind is p.KEYWORD_ONLY and p.name not in names]
        command.__signature__ = Signature([*own, *added])
        return command

    return extend
