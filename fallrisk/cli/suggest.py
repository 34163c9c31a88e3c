"""The `suggest` command."""

from pathlib import Path
from typing import Annotated

from typer import Option

import fallrisk
from fallrisk.cli.arguments import SiteFile, protect_inputs
from fallrisk.cli.terminal import say


def suggest(
    site: SiteFile,
    out: Annotated[
        Path, Option("--out", "-o", metavar="REVIEW", help="The table to write: .xlsx or .csv.")
    ],
) -> None:
    """Suggest concepts for unmapped codes, as a map to review in a spreadsheet."""
    from fallrisk.onboarding import check_review_path, write_review
    from fallrisk.workflows import files_read

    loaded = fallrisk.load_site(site)
    protect_inputs([out], files_read(loaded))
    check_review_path(out, loaded.settings.encoding)
    table = fallrisk.suggest(loaded)
    write_review(table, out, loaded.settings.encoding)
    suggested = table.groupby(["source", "system", "code"])["choice"].count() > 0
    say(f"{len(suggested):,} codes are unmapped, and {suggested.sum():,} have a suggestion.")
    say(f"Wrote {out}. Put yes under `accept` on each right line, and list the file under `maps`.")
