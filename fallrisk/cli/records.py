"""The commands that bring a hospital's records in, and look them over."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

import fallrisk
from fallrisk import checking, onboarding, tables, workflows
from fallrisk.cli.arguments import At, FolderOut, OptionalTableOut, Scheduler, SiteFile, SiteFiles
from fallrisk.cli.terminal import NEEDS_A_LOOK, note, say, show, show_or_write, write
from fallrisk.errors import InputError, suggestion

if TYPE_CHECKING:
    import pandas as pd

# What `check` writes and shows.
_PAGE = "check.html"
_TABLES = ("findings", "coverage", "matrix", "unmapped", "changes", "leaks", "account")
_MAY_HOLD_FREE_TEXT = ("unmapped", "changes", "leaks")
_MOST_SHOWN = 10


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
    uses = fallrisk.init(
        sources, out, name=name, time_zone=time_zone, dates=dates, encoding=encoding, schema=schema
    )
    show(uses, dict.fromkeys(uses.columns, ""))
    say(f"\nWrote {out}. Its settings are guesses, so read it through.")
    try:
        fallrisk.load_site(out)
    except InputError as questions:
        say(f"It will load once these are settled:\n{questions}")
    say(f"Then run `fallrisk suggest {out} -o review.xlsx` to map your codes.")


def suggest(
    site: SiteFile,
    out: Annotated[
        Path, Option("--out", "-o", metavar="REVIEW", help="The table to write: .xlsx or .csv.")
    ],
) -> None:
    """Suggest concepts for unmapped codes, as a map to review in a spreadsheet."""
    loaded = workflows.as_site(site)
    onboarding.check_review_path(out, loaded.settings.encoding)
    table = fallrisk.suggest(loaded)
    onboarding.write_review(table, out, loaded.settings.encoding)
    suggested = table.groupby(["source", "system", "code"])["choice"].count() > 0
    say(f"{len(suggested):,} codes are unmapped, and {suggested.sum():,} have a suggestion.")
    say(f"Wrote {out}. Put yes under `accept` on each right line, and list the file under `maps`.")


def concepts(
    codes: Annotated[bool, Option("--codes", help="List the starter maps instead.")] = False,
    out: OptionalTableOut = None,
) -> None:
    """List the guideline graph's concepts and their states, or their standard codes."""
    table = fallrisk.starter_map() if codes else fallrisk.concepts()
    shown = table.columns if codes else ["concept", "group", "states", "label"]
    show_or_write(table, out, dict.fromkeys(shown, ""))


def check(
    sites: SiteFiles,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="DIR", help="Write a page and tables here.")
    ] = None,
    strict: Annotated[
        bool, Option("--strict", help="Exit with 3 if there is a serious finding.")
    ] = False,
) -> None:
    """Look for leaks, faulty times, duplicates and gaps in the map, before any training."""
    loaded = [fallrisk.load_site(site) for site in sites]
    if out:
        tables.declare_files(outputs=[out / _PAGE, *(out / f"{name}.csv" for name in _TABLES)])
    checks = fallrisk.check(loaded)
    for site in loaded:
        known = checks.matrix[site.name].dropna()
        say(f"{site.name}: {(known > 0).sum()} of {len(known)} concepts are known in some window.")
        _summarise(checks.findings[checks.findings["site"] == site.name])
    if out:
        for name in _TABLES:
            table = checks.matrix.reset_index() if name == "matrix" else getattr(checks, name)
            tables.write_table(table, out / f"{name}.csv", private=name in _MAY_HOLD_FREE_TEXT)
        fallrisk.write_check_page(checks, out / _PAGE)
        say(f"Wrote {out / _PAGE} and its tables.")
    else:
        say("For every finding, with coverage and unmapped codes, add -o DIR.")
    if strict and (checks.findings["severity"] == checking.SERIOUS).any():
        raise Exit(NEEDS_A_LOOK)


def _summarise(findings: pd.DataFrame) -> None:
    serious, reviewed, warnings, notes = (
        (findings["severity"] == level).sum() for level in checking.SEVERITIES
    )
    say(f"  Serious: {serious:,}. Warnings: {warnings:,}. Notes: {notes:,}.")
    if reviewed:
        say(f"  Serious, and named as reviewed in the site file: {reviewed:,}.")
    for finding in findings.head(_MOST_SHOWN).to_dict("records"):
        source = (
            f" in {finding['source']}"
            if finding["source"] and finding["topic"] != "reading"
            else ""
        )
        say(f"  {finding['severity'].capitalize()}{source}: {finding['message']}")
        if finding["severity"] == checking.SERIOUS and finding["name"]:
            say(f"    If you find it harmless, list {finding['name']!r} under `reviewed`.")
        if finding["place"]:
            say(f"    See {finding['place']}.")
    if len(findings) > _MOST_SHOWN:
        say(f"  And {len(findings) - _MOST_SHOWN:,} more.")
    say()


def windows(site: SiteFile, out: FolderOut, scheduler: Scheduler = None) -> None:
    """Build a site's windows, with an account of every record and a list of unmapped codes."""
    loaded = fallrisk.load_site(site)
    names = "windows.parquet", "account.csv", "concepts.csv", "unmapped.csv"
    tables.declare_files(outputs=[out / name for name in names])
    with fallrisk.on_cluster(scheduler):
        built = fallrisk.windows(loaded)
    contents = built.table, built.account, built.concepts, built.unmapped
    for name, table in zip(names, contents, strict=True):
        tables.write_table(table, out / name, private=name in ("windows.parquet", "unmapped.csv"))
    show(built.account, {"kind": "", "source": "", "fate": "", "rows": ","})
    note(built.notes)
    say(f"Wrote {len(built.table):,} windows and their account to {out}.")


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
    from fallrisk.etl.windows import DECIDES

    loaded = fallrisk.load_site(site)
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
        write(records, out, "records")
        return
    shown = records if concept else records[records["standing"] == DECIDES]
    formats = dict.fromkeys(records.columns, "") | dict.fromkeys(["time", "known"], "%m-%d %H:%M")
    show(shown, {name: style for name, style in formats.items() if concept or name != "standing"})
    if others := len(records) - len(shown):
        say(f"\n{others:,} other records decide nothing. List them with --concept or --out.")


COMMANDS = (init, suggest, concepts, check, windows, trace)
