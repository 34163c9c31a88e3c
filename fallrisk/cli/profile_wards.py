"""`fallrisk profile wards`: report cards straight from sites' records."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import fallrisk
from fallrisk.cli.arguments import protect_inputs
from fallrisk.cli.profile import MinPatients, Out, TablesOnly, outputs, say_written
from fallrisk.cli.terminal import note, say, show


def wards(
    sites: Annotated[list[Path], Argument(metavar="SITE...", help="Site files, or their folders.")],
    out: Out,
    min_patients: MinPatients = 5,
    tables_only: TablesOnly = False,
) -> None:
    """Each ward's quarterly falls, injurious falls and falls against those expected."""
    from fallrisk.workflows import files_read

    loaded = [fallrisk.load_site(site) for site in sites]
    inputs = [path for site in loaded for path in files_read(site)]
    protect_inputs(outputs(out), inputs)
    counts = fallrisk.ward_counts(loaded)
    cards = fallrisk.profiling.compare_wards(counts.table)
    written = fallrisk.write_ward_cards(
        counts, cards, out, page=not tables_only, min_patients=min_patients
    )
    note(counts.notes)
    overall = cards["ratio_overall"]
    say(overall.name)
    names = {"unit": "ward", "events": "falls", "observed": "O/E", "estimate": "likely"}
    formats = {"ward": "", "falls": ",.0f", "expected": ",.1f"}
    formats |= dict.fromkeys(["O/E", "likely", "lower", "upper"], ".2f") | {"verdict": ""}
    show(overall.units.rename(columns=names), formats)
    say_written(written, out)


COMMANDS = (wards,)
