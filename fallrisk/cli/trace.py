"""The `trace` command."""

from typing import Annotated

from typer import Argument, Option

import fallrisk
from fallrisk.cli.arguments import At, OptionalTableOut, SiteFile, protect_inputs
from fallrisk.cli.terminal import say, show


def trace(
    site: SiteFile,
    stay: Annotated[str, Argument(metavar="STAY", help="The stay's id.")],
    at: At = None,
    concept: Annotated[
        str | None, Option(metavar="NAME", help="Show all records of this concept alone.")
    ] = None,
    out: OptionalTableOut = None,
) -> None:
    """Show one patient-day: each concept's state, and the records and map lines that made it."""
    from fallrisk.errors import InputError, suggestion
    from fallrisk.etl.windows import DECIDES
    from fallrisk.tables import write_table
    from fallrisk.workflows import files_read

    loaded = fallrisk.load_site(site)
    protect_inputs([out] if out else [], files_read(loaded))
    if concept and concept not in (names := loaded.graph.concepts):
        raise InputError(f"There is no concept {concept!r}. {suggestion(concept, names)}")
    traced = fallrisk.trace(loaded, stay, at)
    states, records = traced.states, traced.records
    if concept:
        states = states[states["concept"] == concept]
        records = records[records["concept"].str.split(".").str[0] == concept]
    say(f"At {traced.time:%Y-%m-%d %H:%M}:")
    show(states.fillna({"state": "(missing)"}), dict.fromkeys(states.columns, ""))
    say()
    if out:
        write_table(records, out, private=True)
        say(f"Wrote {len(records):,} records to {out}.")
        return
    shown = records if concept else records[records["standing"] == DECIDES]
    formats = dict.fromkeys(records.columns, "") | dict.fromkeys(["time", "known"], "%m-%d %H:%M")
    show(shown, {name: style for name, style in formats.items() if concept or name != "standing"})
    if others := len(records) - len(shown):
        say(f"\n{others:,} other records decide nothing. List them with --concept or --out.")
