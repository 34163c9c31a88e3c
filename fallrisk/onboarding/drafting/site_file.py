"""A site file to start from."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pydantic

from fallrisk.concept_maps import MAP_COLUMNS
from fallrisk.errors import InputError
from fallrisk.etl.site import site_schema
from fallrisk.etl.sources import Address, Encoding, Zone
from fallrisk.onboarding.drafting.draft import MAP, SCHEMA, draft_site
from fallrisk.onboarding.drafting.exports import find_export
from fallrisk.onboarding.drafting.samples import is_address, sample_source
from fallrisk.tables import DateOrder, write_text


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
