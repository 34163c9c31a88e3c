"""FHIR R4, as the NDJSON files of a bulk export."""

from pathlib import Path

from fallrisk.etl.sources.standards.fhir import encounters, records
from fallrisk.etl.sources.standards.fhir.files import ndjson_files
from fallrisk.etl.sources.standards.layout import event_settings, stay_view, transfer_settings
from fallrisk.etl.sources.standards.view import View

_RESULTS = event_settings("value", "unit", "recorded", "retracted", system=("LOINC",))
_DRUGS = event_settings("recorded", "stop", "retracted", system=("ATC",))

VIEWS = {
    "stays": stay_view(encounters.stays, encounters.INPATIENT, "sex", "priority"),
    "transfers": View("transfers", transfer_settings(), encounters.transfers),
    "observation": View("events", _RESULTS, records.observations),
    "condition": View(
        "events", event_settings("recorded", "stop", "retracted"), records.conditions
    ),
    "procedure": View("events", event_settings("recorded", "retracted"), records.procedures),
    "medication_administration": View("events", _DRUGS, records.doses),
    "medication_request": View("events", _DRUGS, records.orders),
}


def is_in(folder: Path) -> bool:
    return bool(ndjson_files(folder))
