"""The `check` command."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import fallrisk
from fallrisk.cli.arguments import protect_inputs
from fallrisk.cli.terminal import NEEDS_A_LOOK, say

if TYPE_CHECKING:
    import pandas as pd

_PAGE = "check.html"
_TABLES = ("findings", "coverage", "matrix", "unmapped", "changes", "leaks", "account")
_MAY_HOLD_FREE_TEXT = ("unmapped", "changes", "leaks")
_MOST_SHOWN = 10


def check(
    sites: Annotated[list[Path], Argument(metavar="SITE...", help="Site files, or their folders.")],
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Write a page and tables here.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Exit with 3 if there is a serious finding.")
    ] = False,
) -> None:
    """Look for leaks, faulty times, duplicates and gaps in the map, before any training."""
    from fallrisk.checking import SERIOUS
    from fallrisk.reports import write_check_page
    from fallrisk.tables import write_table
    from fallrisk.workflows import files_read

    loaded = [fallrisk.load_site(site) for site in sites]
    if out:
        outputs = [out / _PAGE, *(out / f"{name}.csv" for name in _TABLES)]
        protect_inputs(outputs, [path for site in loaded for path in files_read(site)])
    checks = fallrisk.check(loaded)
    for site in loaded:
        known = checks.matrix[site.name].dropna()
        say(f"{site.name}: {(known > 0).sum()} of {len(known)} concepts are known in some window.")
        _summarise(checks.findings[checks.findings["site"] == site.name])
    if out:
        for name in _TABLES:
            table = checks.matrix.reset_index() if name == "matrix" else getattr(checks, name)
            write_table(table, out / f"{name}.csv", private=name in _MAY_HOLD_FREE_TEXT)
        write_check_page(checks, out / _PAGE)
        say(f"Wrote {out / _PAGE} and its tables.")
    else:
        say("For every finding, with coverage and unmapped codes, add -o DIR.")
    if strict and (checks.findings["severity"] == SERIOUS).any():
        raise Exit(NEEDS_A_LOOK)


def _summarise(findings: pd.DataFrame) -> None:
    from fallrisk.checking import SEVERITIES

    serious, warnings, notes = ((findings["severity"] == level).sum() for level in SEVERITIES)
    say(f"  Serious: {serious:,}. Warnings: {warnings:,}. Notes: {notes:,}.")
    for finding in findings.head(_MOST_SHOWN).to_dict("records"):
        source = f" in {finding['source']}" if finding["source"] else ""
        say(f"  {finding['severity'].capitalize()}{source}: {finding['message']}")
        if finding["place"]:
            say(f"    See {finding['place']}.")
    if len(findings) > _MOST_SHOWN:
        say(f"  And {len(findings) - _MOST_SHOWN:,} more.")
    say()
