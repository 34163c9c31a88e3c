"""The OMOP Common Data Model, 5.3 or 5.4, as files or in a database."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from fallrisk.etl.sources.standards.layout import event_settings, stay_view, transfer_settings
from fallrisk.etl.sources.standards.omop import records, visits
from fallrisk.etl.sources.standards.omop.tables import table_name
from fallrisk.etl.sources.standards.view import View

_EVENTS = {
    "observation": event_settings("value", "unit", system=("LOINC",)),
    "measurement": event_settings("value", "unit", system=("LOINC",)),
    "condition_occurrence": event_settings(),
    "procedure_occurrence": event_settings(),
    "device_exposure": event_settings("stop"),
    "drug_exposure": event_settings("stop", system=("ATC",)),
}

VIEWS = {
    "stays": stay_view(visits.stays, visits.INPATIENT, "sex"),
    "transfers": View("transfers", transfer_settings(), visits.transfers),
} | {name: View("events", one, partial(records.events, name)) for name, one in _EVENTS.items()}


def has_its_tables(names: Collection[str]) -> bool:
    return {"person", "visit_occurrence"} <= {name.lower().rpartition(".")[2] for name in names}


def is_in(folder: Path) -> bool:
    return has_its_tables([table_name(path) for path in folder.iterdir()])
