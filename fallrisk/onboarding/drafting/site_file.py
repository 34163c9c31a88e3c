"""A site file to start from, drafted from samples of a hospital's tables."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd
import pydantic

from fallrisk.concept_maps import MAP_COLUMNS
from fallrisk.errors import InputError, listing
from fallrisk.etl.site import STAYS, site_schema
from fallrisk.etl.sources import Address, Encoding, Zone
from fallrisk.onboarding.drafting.exports import Exported, find_export
from fallrisk.onboarding.drafting.records import draft_events, draft_falls, draft_transfers, kind_of
from fallrisk.onboarding.drafting.samples import Sample, is_address, sample_source
from fallrisk.onboarding.drafting.stays import add_facts, find_stays, link
from fallrisk.onboarding.drafting.table import Table
from fallrisk.onboarding.drafting.text import Ask, Block, Value, comment, lines
from fallrisk.tables import DateOrder, normalize_text, write_text

MAP, SCHEMA = "map.csv", "site.schema.json"
NOT_USED = "not used"
_INTRODUCTION = (
    "Drafted by `fallrisk init` from names and first rows. Every line is a guess, so read it "
    "through. In `columns`, the left side is fallrisk's word and the right side is your column. "
    "The site does not load until each TODO is replaced. docs/site-file.md explains the settings."
)
_EVENTS = (
    "Coded records. Give `recorded` wherever you have it: without it, a note written after a fall "
    "and timed before it would seem to have predicted the fall. Where no row means that there was "
    "nothing to record, as for operations, add `covers: {stays: all, silence: any}`."
)
_COMPLETE: Value = {
    "from": Ask("From which day was every fall reported? Write it like 2015-03-31."),
    "until": Ask("Up to which day? Allow for reports that are filed late."),
}


def init(
    sources: str | Path | Iterable[str | Path],
    out: str | Path = "site.yaml",
    *,
    name: str | None = None,
    time_zone: str | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
    schema: str | None = None,
) -> pd.DataFrame:
    """Sample folders, files or databases, and write a commented site file for them.

    Its JSON Schema and an empty map go beside it. Nothing is overwritten. What the records cannot
    tell is written as TODO, under its question. Returns what each table is read as.
    """
    out = Path(out)
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{out}: a site file's name ends in .yaml.")
    if out.exists():
        raise InputError(f"{out} exists, and is never overwritten. Choose another name.")
    places = [str(sources)] if isinstance(sources, str | Path) else list(map(str, sources))
    given = {"name": name or out.resolve().parent.name or "Hospital"}
    for setting, kind, value in (
        ("time_zone", Zone, time_zone),
        ("dates", DateOrder, dates),
        ("encoding", Encoding, encoding),
    ):
        if value:
            given[setting] = _checked(setting, kind, value)
    for address in filter(is_address, places):
        _checked("the database's URL", Address, address)

    samples, export = [], None
    for place in dict.fromkeys(places):
        where = (place, out.parent, encoding or "utf-8", schema)
        if not (found := find_export(*where)):
            samples += sample_source(*where)
        elif export:
            raise InputError("Two of the sources are exports in a standard's form. Name one.")
        export = export or found
    draft = draft_site(samples, export, is_order_known=bool(dates))
    beside = {MAP: ",".join((*MAP_COLUMNS, "note")), SCHEMA: json.dumps(site_schema(), indent=1)}
    for file, text in beside.items():
        if not out.with_name(file).exists():
            write_text(out.with_name(file), text + "\n")
    write_text(out, draft.text(given))
    return pd.DataFrame(draft.uses, columns=["table", "read_as", "why"])


def _checked(setting: str, kind: Any, value: str) -> str:
    try:
        pydantic.TypeAdapter(kind).validate_python(value)
    except pydantic.ValidationError as error:
        message = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"{setting}: {message}") from None
    return value


@dataclass
class Draft:
    settings: dict[str, Value] = field(default_factory=dict)
    # For each table: its name, what it is read as, and why not if it is not.
    uses: list[tuple[str, str, str]] = field(default_factory=list)

    def text(self, given: dict[str, str]) -> str:
        """The file, which starts with the settings that the user has given."""
        zone = Ask("In which zone are the times local? Write its name, like Asia/Seoul.")
        top: dict[str, Value] = {"name": given["name"], "time_zone": zone, **given}
        maps = Block(MAP, "What the local codes mean. `fallrisk suggest` proposes its lines.")
        written = [f"# yaml-language-server: $schema={SCHEMA}", *comment(_INTRODUCTION), ""]
        written += lines(top | self.settings | {"maps": maps})
        if "falls" not in self.settings:
            no_falls = "No table of falls was found. Without `falls`, no day has a label."
            written += ["", *comment(no_falls)]
        if unused := [f"{name}: {why}" for name, use, why in self.uses if use == NOT_USED]:
            written += ["", "# Tables that are not used:"]
            written += [line for table in unused for line in comment(f"- {table}")]
        return "\n".join(written) + "\n"


def draft_site(samples: list[Sample], export: Exported | None, *, is_order_known: bool) -> Draft:
    draft = Draft(dict(export.settings) if export else {})
    found: dict[str, dict[str, Value]] = {STAYS: {}, "transfers": {}, "events": {}, "falls": {}}

    def add(name: str, kind: str, block: Block) -> None:
        draft.uses.append((name, kind, ""))
        key = re.sub(r"\W+", "_", normalize_text(name))
        while key in (STAYS, *found[kind]):
            key += "_2"
        found[kind][key] = block

    def add_table(table: Table, kind: str) -> None:
        if table.origin.get("database") == draft.settings.get("database"):
            table.origin.pop("database", None)
        add(table.sample.name, kind, table.block(is_order_known=is_order_known))

    if export:
        stays = export.stays
        for name, (kind, block) in export.views.items():
            add(name, kind, block)
    else:
        stays = find_stays(samples) or _refuse(samples)
        people = add_facts(stays, samples)
        if database := stays.origin.get("database"):
            draft.settings["database"] = database
        add_table(stays, STAYS)
        draft.uses += [(people.name, STAYS, "joined, for birth and sex")] if people else []
        samples = [sample for sample in samples if sample not in (stays.sample, people)]
    for sample in samples:
        link(table := Table(sample), stays)
        why_not = _draft(table, kind := kind_of(table), stays)
        if not why_not and kind == "transfers" and found[kind]:
            why_not = "it may hold transfers, but a site has one table of them"
        if why_not:
            draft.uses.append((sample.name, NOT_USED, why_not))
        else:
            add_table(table, kind)

    draft.settings |= {kind: one for kind in (STAYS, "transfers") for one in found[kind].values()}
    if found["events"]:
        draft.settings["events"] = Block(found["events"], _EVENTS)
    if found["falls"]:
        draft.settings["falls"] = Block({"complete": _COMPLETE, "reports": found["falls"]})
    return draft


def _refuse(samples: list[Sample]) -> NoReturn:
    faults = [f"{sample.name}: {sample.fault}\n" for sample in samples if sample.fault]
    raise InputError(
        "".join(faults) + "No table of stays was found. It has a row for each stay, with its id "
        "and its times of admission and discharge. Add it, with a name like `admissions`. "
        f"Looked at: {listing(sample.name for sample in samples) or 'no table'}."
    )


def _draft(table: Table, kind: str, stays: Table) -> str:
    """Fill in a table's settings, or say why it cannot be used."""
    if not table.sample.rows:
        return table.sample.fault or "it has no rows"
    if not table.roles:
        return "no column holds the stays' or the patients' ids"
    if table.times and all(time.says("born") for time in table.times):
        return "it describes patients; a `query` under `stays` can join it"
    if kind == "events":
        return draft_events(table)
    if kind == "falls":
        draft_falls(table, stays)
    else:
        draft_transfers(table)
    return ""
