"""What the user sees: results on standard output; notes, errors and progress on standard error."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fallrisk import tables
from fallrisk.cli.streams import write_line
from fallrisk.progress import listening

if TYPE_CHECKING:
    import pandas as pd

# The exit code of a command that did its work, and found something for a person to look at.
NEEDS_A_LOOK = 3


def say(text: str = "") -> None:
    write_line(sys.stdout, "standard output", text)


def warn(text: str) -> None:
    write_line(sys.stderr, "standard error", text)


def note(notes: Iterable[str]) -> None:
    for text in notes:
        warn(f"Note: {text}")


def show(table: pd.DataFrame, formats: Mapping[str, str]) -> None:
    """Print these columns. One with an empty format is text."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(Text(name.replace("_", " ")), justify="right" if style else "left", overflow="fold")
        for name, style in formats.items()
    )
    shown = Table(*columns, box=None, pad_edge=False)
    for row in table[list(formats)].astype(object).where(table.notna(), None).to_numpy():
        cells = zip(row, formats.values(), strict=True)
        shown.add_row(*(Text("" if cell is None else format(cell, style)) for cell, style in cells))
    console = Console()
    console.width = console.width if console.is_terminal else 240
    with console.capture() as captured:
        console.print(shown)
    say(captured.get().removesuffix("\n"))


def write(table: pd.DataFrame, out: Path, rows: str = "rows", *, private: bool = True) -> None:
    """Private unless the caller knows better, since a row is usually a patient's."""
    tables.write_table(table, out, private=private)
    say(f"Wrote {len(table):,} {rows} to {out}.")


def show_or_write(summary: pd.DataFrame, out: Path | None, formats: Mapping[str, str]) -> None:
    """For a table in which no row is a patient's."""
    if out:
        write(summary, out, private=False)
    else:
        show(summary, formats)


@contextmanager
def showing_progress() -> Iterator[None]:
    """On a terminal, keep one line that says what is being done."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    # Results are drawn above the line only if they go to the terminal too.
    is_shared = bool(sys.stdout and sys.stdout.isatty())
    live = Live(console=Console(stderr=True), transient=True, redirect_stdout=is_shared)

    def draw(step: str) -> None:
        live.start()
        spinner.update(text=Text(step))

    live.update(spinner := Spinner("dots"))
    try:
        with listening(draw):
            yield
    finally:
        live.stop()
