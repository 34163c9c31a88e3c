"""An export in OMOP, FHIR or MEDS form, whose views need no guessing."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fallrisk.etl.site import STAYS
from fallrisk.etl.sources import Request, standards
from fallrisk.onboarding.drafting.records import WHICH_COUNT
from fallrisk.onboarding.drafting.samples import (
    SAMPLED_ROWS,
    Sample,
    is_address,
    is_sqlite,
    relative,
    tables_in,
)
from fallrisk.onboarding.drafting.table import Table
from fallrisk.onboarding.drafting.text import Ask, Block, Value

_EXPORT = (
    "Only the standard's own tables are read from it. Its inpatient visits are the stays; if other "
    "kinds are too, list them all under `admissions`."
)
_CONDITIONS = Ask(
    "Are any of these conditions coded at discharge, and dated earlier? If so, write discharge. "
    "If not, remove this line."
)


class Exported(NamedTuple):
    settings: dict[str, Value]
    # The kind of each view that has rows, and its settings.
    views: dict[str, tuple[str, Block]]
    # For the ids by which other tables point to its stays.
    stays: Table


def find_export(source: str, folder: Path, encoding: str, schema: str | None) -> Exported | None:
    path, database = Path(source).expanduser(), None
    if is_address(source) or is_sqlite(path):
        database = source if is_address(source) else str(path.resolve())
        standard = standards.recognise(tables_in(database, schema)[0])
        export = {"schema": schema} if schema else {}
    else:
        standard, export = standards.recognise(path), {"path": str(path)}
    if not standard:
        return None
    checked = standards.Export.model_validate({"standard": standard} | export)
    origin = standards.Origin(checked, database, folder, encoding, f"the {standard} export")
    offered, filled = standards.views(standard), standards.views_with_data(origin)

    def block(name: str) -> Block:
        if offered[name].kind != "events":
            return Block({"view": name})
        table = _sampled(name, offered[name], origin)
        # An export may call every dose completed, and say elsewhere whether it was given.
        table.ask_what_to_keep(WHICH_COUNT)
        asked: dict[str, Value] = {"known_at": _CONDITIONS} if "condition" in name else {}
        return Block({"view": name, **table.settings, **asked})

    settings: dict[str, Value] = {}
    if database:
        settings["database"] = source if is_address(source) else relative(path, folder)
    else:
        export["path"] = relative(path, folder)
    written: dict[str, Value] = {"standard": standard, **export}
    if STAYS not in filled:
        written["admissions"] = Ask(
            "No stay was found. Which visit concept ids (OMOP), encounter classes (FHIR) or codes "
            "(MEDS) mark an admission? List them like [a, b]."
        )
    settings["export"] = Block(written, _EXPORT)
    views = {name: (str(offered[name].kind), block(name)) for name in (STAYS, *filled)}
    return Exported(settings, views, _sampled(STAYS, offered[STAYS], origin))


def _sampled(name: str, view: standards.View, origin: standards.Origin) -> Table:
    sample = Sample(name, {})
    for part in islice(view.read(origin, Request(every_column=True)), 1):
        # The view has judged the standard's own statuses.
        sample.take(part[:SAMPLED_ROWS].drop(columns=["standing", "status"], errors="ignore"))
    table = Table(sample)
    for role, column in view.settings["columns"].items():
        table.give(role, next((one for one in table.free if one.name == column), None))
    return table
