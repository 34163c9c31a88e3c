"""The `init` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import fallrisk
from fallrisk.cli.terminal import say, show
from fallrisk.errors import InputError


def init(
    sources: Annotated[
        list[str],
        Argument(metavar="SOURCE...", help="Folders, files, a SQLite file or a database's URL."),
    ],
    out: Annotated[
        Path, Option("--out", "-o", metavar="SITE", help="The site file to write.")
    ] = Path("site.yaml"),
    name: Annotated[str | None, Option(help="The hospital's name. Default: the folder's.")] = None,
    time_zone: Annotated[str | None, Option(metavar="ZONE", help="Such as Asia/Seoul.")] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="For dates such as 04/03/2015.")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Of CSV files. Default: utf-8.")
    ] = None,
    schema: Annotated[str | None, Option(metavar="NAME", help="The database's schema.")] = None,
) -> None:
    """Look at a hospital's tables, and write a commented site file to start from."""
    tables = fallrisk.init(
        sources, out, name=name, time_zone=time_zone, dates=dates, encoding=encoding, schema=schema
    )
    show(tables, dict.fromkeys(tables.columns, ""))
    say(f"\nWrote {out}. Its settings are guesses, so read it through.")
    try:
        fallrisk.load_site(out)
    except InputError as questions:
        say(f"It will load once these are settled:\n{questions}")
    say(f"Then run `fallrisk suggest {out} -o review.xlsx` to map your codes.")
