"""In the daily job, one bad record of an export marks whoever it may be about, and no more."""

import json
from datetime import datetime

import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.etl.rows import Scope
from tests.etl.standards import test_fhir as fhir, test_omop as omop
from tests.etl.standards.exports import MAP, write_fhir, write_meds, write_omop, write_site

TABLES = {name: {"view": name} for name in ("stays", "transfers")}
SECOND = {"subject": {"reference": "Patient/p2"}}


def marks(path):
    """Training must refuse the site. Gives, by source, the stays that the daily job marks."""
    site = load_site(path)
    with pytest.raises(InputError, match=r"(line|row) \d"):
        read_records(site)
    records = read_records(site, Scope(skip_bad_rows=True))
    stays = pd.DataFrame({"stay": records.stays.ids, "patient": records.stays.patient})
    found = {}
    for (source, role), ids in records.account.unreadable_ids.items():
        whose = stays.loc[stays[role].isin(ids), "stay"] if role else ["everyone"]
        found[source] = " ".join([*found.get(source, "").split(), *whose])
    assert len(stays) == 2
    return {source: whose for source, whose in found.items() if whose}


def line(resource):
    return json.dumps(resource).encode()


@pytest.mark.parametrize(
    ("file", "text", "expected"),
    [
        ("Patient", line({"resourceType": "Patient", "id": "x", "birthDate": "1950-02-30"}), {}),
        (
            "Patient",
            line({"resourceType": "Patient", "id": "p2", "birthDate": "soon"} | fhir.saved(1, 1)),
            {"stays": "e2"},
        ),
        ("Patient", line({"resourceType": "Patient", "id": "p2", "gender": "x"}), {"stays": "e2"}),
        ("Encounter", line(fhir.encounter("old", "AMB", period={"start": "2009-13-01"})), {}),
        (
            "Encounter",
            line(fhir.encounter("in", partOf={"reference": "Encounter/e1"}, priority=3)),
            {"stays": "e1", "transfers": "e1"},
        ),
        ("Encounter", b'{"resourceType": "Enc', {"stays": "everyone", "transfers": "everyone"}),
        ("Location", line({"resourceType": "Location", "id": "x", "name": 7}), {}),
        (
            "Location",
            line({"resourceType": "Location", "id": "w", "name": 7} | fhir.saved(1, 1)),
            {"transfers": "everyone"},
        ),
        (
            "Medication",
            line({"resourceType": "Medication", "id": "m", "code": "x"} | fhir.saved(1, 1)),
            {"chart": "e2"},
        ),
        (
            "MedicationAdministration",
            line(fhir.dose(status="?")).replace(b"?", b"\xb0"),
            {"chart": "e1"},
        ),
        ("MedicationAdministration", line(fhir.dose(subject="p1")), {"chart": "e1"}),
        ("MedicationAdministration", line(fhir.observation()), {"chart": "e1"}),
        ("MedicationAdministration", line(fhir.dose())[:-9], {"chart": "everyone"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_one_fhir_line(tmp_path, file, text, expected):
    in_a_ward = [{"location": {"reference": "Location/w"}, "period": {"start": fhir.at(1, 6)}}]
    by_reference = {
        "medicationCodeableConcept": None,
        "medicationReference": {"reference": "Medication/m", "display": "Ativan"},
        "context": {"reference": "Encounter/e2"},
    }
    resources = [
        *({"resourceType": "Patient", "id": name} for name in ("p1", "p2")),
        {"resourceType": "Location", "id": "w", "name": "West"},
        {"resourceType": "Medication", "id": "m", "code": fhir.LORAZEPAM},
        fhir.encounter(),
        fhir.encounter("e2", location=in_a_ward, **SECOND),
        fhir.dose(),
        fhir.dose(**by_reference, **SECOND),
    ]
    export = {"export": write_fhir(tmp_path, resources)}
    path = tmp_path / f"bulk/{file}.ndjson"
    path.write_bytes(text + b"\n" + path.read_bytes())  # first, where it would tell the file's type
    events = {"events": {"chart": {"view": "medication_administration"}}}
    assert marks(write_site(tmp_path, export | TABLES | events, MAP)) == expected


@pytest.mark.parametrize(
    ("table", "row", "expected"),
    [
        ("VISIT_DETAIL", b"2,5,2015-02-30,2015-03-04", {"transfers": "2"}),
        ("OBSERVATION", b"12,2,1,2015-03-01,\xb0", {"chart": "2"}),
        ("OBSERVATION", b"12,2", {"chart": "2"}),
        ("OBSERVATION", b"what", {"chart": "everyone"}),
        ("PERSON", b"12,1940,extra", {"stays": "2"}),
        ("PERSON", b"99,1940,extra", {}),
        ("CONCEPT", b'99,SNOMED,7,"Open', {}),
        ("CONCEPT", b'1,SNOMED,7,"Open', {"chart": "everyone"}),
        ("VISIT_OCCURRENCE", b"13,3,9201", {"stays": "everyone"}),
    ],
)
def test_one_omop_row(tmp_path, table, row, expected):
    whose = [{"person_id": 10 + n, "visit_occurrence_id": n} for n in (1, 2)]
    days = {"visit_detail_start_date": "2015-03-01", "visit_detail_end_date": "2015-03-04"}
    fields = ["concept_id", "vocabulary_id", "concept_code", "concept_name"]
    tables = {
        "person": [{"person_id": n, "year_of_birth": 1940} for n in (11, 12)],
        "visit_occurrence": [omop.visit(**one) for one in whose],
        "visit_detail": [{"visit_occurrence_id": 1, "care_site_id": 5} | days],
        "observation": [omop.observation(**one) for one in whose],
        "concept": pd.DataFrame(omop.CONCEPTS, columns=fields),
    }
    export = write_omop(tmp_path, {name: pd.DataFrame(rows) for name, rows in tables.items()})
    with (tmp_path / f"cdm/{table}.csv").open("ab") as file:
        file.write(row + b"\n")
    events = {"events": {"chart": {"view": "observation"}}}
    assert marks(write_site(tmp_path, export | TABLES | events, MAP)) == expected


@pytest.mark.parametrize(
    ("column", "code", "whose"),
    [("subject_id", "SWAY", "everyone"), ("code", "SWAY", "2"), ("time", "TRANSFER_TO//A", "2")],
)
def test_one_meds_row(tmp_path, column, code, whose):
    rows = [(n, datetime(2015, 3, 1, 6), "HOSPITAL_ADMISSION") for n in (1, 2)]
    export = {"export": write_meds(tmp_path, [[*rows, (2, datetime(2015, 3, 2), code)]])}
    shard = pd.read_parquet(path := tmp_path / "meds/data/0.parquet")
    shard.assign(**{column: shard[column].mask(shard.index == 2)}).to_parquet(path)
    events = {"events": {"chart": {"view": "events"}}}
    assert (
        marks(write_site(tmp_path, export | TABLES | events, MAP))["chart"].split("@")[0] == whose
    )
