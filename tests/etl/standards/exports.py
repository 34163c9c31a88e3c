"""One hospital's records, written out in each form. Nothing here uses the readers.

The concept ids of the vocabulary are made up, in the range that OMOP leaves for local use.
"""

import json
import sqlite3
from contextlib import closing
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

import meds
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import yaml
from fhir.resources.R4B import get_fhir_model_class

from fallrisk.etl import build_windows, load_site

ZONE, OFFSET = "Asia/Seoul", "+09:00"
URIS = {
    "LOINC": "http://loinc.org",
    "SNOMED": "http://snomed.info/sct",
    "ATC": "http://www.whocc.no/atc",
    "local": "urn:example:chart",
}
MAP = """source,code,value,concept,state
stays,sex,female,sex,female
stays,sex,male,sex,male
chart,WC,,toilet_visits,
chart,PAIN,,pain,number
chart,FELL,,,ignore
"""


class Record(NamedTuple):
    system: str
    code: str
    value: str
    time: datetime


class Stay(NamedTuple):
    id: int
    patient: int
    born: date
    sex: str
    admitted: datetime
    discharged: datetime | None
    moves: list[tuple[datetime, str]]
    records: list[Record]  # those in ATC are doses, and the code FELL is a fall


def write_site(folder, settings, map_lines=MAP):
    (folder / "map.csv").write_text(map_lines)
    site = {"name": "Test", "time_zone": ZONE, "maps": "map.csv"} | settings
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    return folder / "site.yaml"


def windows(folder, export, chart, drugs, map_lines=MAP, **more):
    complete = {"from": "2015-01-01", "until": "2015-12-31"}
    settings = {
        "period": complete,
        "stays": {"view": "stays"},
        "transfers": {"view": "transfers"},
        "events": {"chart": chart, "drugs": drugs} | more.pop("events", {}),
        "falls": {"complete": complete, "reports": {"falls": more.pop("falls", None)}},
    }
    if export:
        settings["export"] = export
        falls = {"view": chart["view"], "keep": {"code": ["FELL"]}}
        settings["falls"]["reports"]["falls"] = falls
    return build_windows(load_site(write_site(folder, settings | more, map_lines))).table


def assert_same_windows(found, expected, name="windows"):
    """A concept has charting columns only if a source of records is known to speak of it.

    That depends on the form: MEDS holds sex as a record, and a table of stays does not.
    """
    of_one = set(found) ^ set(expected)
    assert all(column.endswith(("(charted)", "(records)", "(hours)")) for column in of_one)
    shared = (table.drop(columns=list(of_one), errors="ignore") for table in (found, expected))
    pd.testing.assert_frame_equal(*shared, obj=name)


def through_csv(folder, stays):
    def table(name, rows, columns):
        pd.DataFrame(rows, columns=columns).to_csv(folder / f"{name}.csv", index=False)
        return {"file": f"{name}.csv", "columns": {c: c for c in columns if c != "sex"}}

    records = [(stay.id, *record) for stay in stays for record in stay.records]
    roles = ["stay", "system", "code", "value", "time"]
    return windows(
        folder,
        None,
        table("chart", [r for r in records if r[1] != "ATC"], roles) | {"system": "LOINC"},
        table("drugs", [r for r in records if r[1] == "ATC"], roles) | {"system": "ATC"},
        stays=table(
            "stays",
            [stay[:6] for stay in stays],
            ["stay", "patient", "born", "sex", "admitted", "discharged"],
        )
        | {"facts": ["sex"]},
        transfers=table(
            "moves", [(s.id, *move) for s in stays for move in s.moves], ["stay", "time", "ward"]
        ),
        falls=table("falls", [(r[0], r[4]) for r in records if r[2] == "FELL"], ["stay", "time"]),
    )


def omop_tables(stays, version):
    ids = {}

    def concept(system, code, name=""):
        return ids.setdefault((system, code, name), 2_000_000_001 + len(ids))

    def timed(field, time):
        return {f"{field}_date": time.date(), f"{field}_datetime": time}

    names = ("person", "visit_occurrence", "visit_detail", "observation", "drug_exposure")
    tables = {name: [] for name in (*names, "concept_ancestor")}
    wards = {ward: n + 1 for n, ward in enumerate({w for s in stays for _, w in s.moves})}
    for stay in {stay.patient: stay for stay in stays}.values():
        birth = {f"{part}_of_birth": getattr(stay.born, part) for part in ("year", "month", "day")}
        sex = {"male": 8507, "female": 8532}[stay.sex]
        tables["person"].append({"person_id": stay.patient, "gender_concept_id": sex} | birth)
    for stay in stays:
        whose = {"person_id": stay.patient, "visit_occurrence_id": stay.id}
        end = stay.discharged or max(r.time for r in stay.records)
        came_from = (
            "admitting_source_concept_id" if version == "5.3" else "admitted_from_concept_id"
        )
        kind = {
            "visit_concept_id": 9201,
            "visit_type_concept_id": 32817 if stay.discharged else 32220,
        }
        times = timed("visit_start", stay.admitted) | timed("visit_end", end)
        tables["visit_occurrence"].append(whose | kind | times | {came_from: 0})
        for (start, ward), (until, _) in pairwise([*stay.moves, (max(end, stay.moves[-1][0]), "")]):
            times = timed("visit_detail_start", start) | timed("visit_detail_end", until)
            tables["visit_detail"].append(whose | times | {"care_site_id": wards[ward]})
        for n, (system, code, value, time) in enumerate(stay.records):
            row = whose | ({"visit_occurrence_id": None} if n % 2 else {})
            if system == "ATC":
                drug = concept("RxNorm Extension", f"OMOP{len(ids)}")
                tables["concept_ancestor"] += [
                    {"ancestor_concept_id": ancestor, "descendant_concept_id": drug}
                    for ancestor in (drug, concept("ATC", code), concept("ATC", code[:4]))
                ]
                row |= timed("drug_exposure_start", time) | {"drug_concept_id": drug}
                tables["drug_exposure"].append(row | {"drug_exposure_end_date": time.date()})
                continue
            row |= timed("observation", time) | {
                "observation_concept_id": 0 if system == "local" else concept(system, code),
                "observation_source_value": code,
                "value_as_number": float(value) if value.isdigit() else None,
                "value_as_concept_id": concept("LOINC", value, "An answer") if "LA" in value else 0,
                "value_as_string": value if value.isalpha() else None,
            }
            tables["observation"].append(
                row | ({} if version == "5.3" else {"value_source_value": value})
            )
    tables["care_site"] = [{"care_site_id": n, "care_site_name": w} for w, n in wards.items()]
    tables["concept"] = [
        {"concept_id": n, "vocabulary_id": system, "concept_code": code, "concept_name": name}
        for (system, code, name), n in ids.items()
    ]
    return {name: pd.DataFrame(rows) for name, rows in tables.items()}


def write_omop(folder, tables, form="csv"):
    """The settings that name the export."""
    if form == "sqlite":
        with closing(sqlite3.connect(folder / "cdm.db")) as database:
            for name, table in tables.items():
                times = {c: table[c].astype("str") for c in table if "_date" in c}
                table.assign(**times).to_sql(name, database, index=False)
        return {"export": {"standard": "omop"}, "database": "cdm.db"}
    (folder / "cdm").mkdir(exist_ok=True)
    for name, table in tables.items():
        if form == "csv":
            table.rename(columns=str.upper).to_csv(folder / f"cdm/{name.upper()}.csv", index=False)
        else:
            table.to_parquet(folder / f"cdm/{name}.parquet")
    return {"export": {"standard": "omop", "path": "cdm"}}


def through_omop(folder, stays, version, form):
    settings = write_omop(folder, omop_tables(stays, version), form)
    export = settings.pop("export") | {"midnights": "times"}
    return windows(folder, export, {"view": "observation"}, {"view": "drug_exposure"}, **settings)


def coded(system, code, **more):
    return {"coding": [{"system": URIS.get(system, system), "code": code} | more]}


def write_fhir(folder, resources):
    """Each resource is first checked against the specification. R4B is R4 for these types."""
    (folder / "bulk").mkdir(exist_ok=True)
    for n, resource in enumerate(resources):
        resource, kind = {"id": f"r{n}"} | resource, resource["resourceType"]
        get_fhir_model_class(kind).model_validate(resource)
        with (folder / f"bulk/{kind}.ndjson").open("a") as file:
            file.write(json.dumps(resource) + "\n")
    return {"standard": "fhir", "path": "bulk"}


def through_fhir(folder, stays):
    def at(time):
        return time.isoformat() + OFFSET

    resources = [
        {"resourceType": "Patient", "id": str(s.patient), "gender": s.sex, "birthDate": str(s.born)}
        for s in {stay.patient: stay for stay in stays}.values()
    ]
    for ward in {ward for stay in stays for _, ward in stay.moves}:
        resources.append({"resourceType": "Location", "id": f"at-{ward}", "name": ward})
    for stay in stays:
        subject = {"subject": {"reference": f"Patient/{stay.patient}"}}
        end = {"end": at(stay.discharged)} if stay.discharged else {}
        resources.append(
            subject
            | {
                "resourceType": "Encounter",
                "id": str(stay.id),
                "status": "finished" if end else "in-progress",
                "class": {"code": "IMP"},
                "period": {"start": at(stay.admitted)} | end,
                "location": [
                    {
                        "location": {"reference": f"Location/at-{ward}"},
                        "period": {"start": at(time)},
                    }
                    for time, ward in stay.moves
                ],
            }
        )
        for n, (system, code, value, time) in enumerate(stay.records):
            row = subject | {"effectiveDateTime": at(time)}
            if not n % 2:
                link = {"reference": f"Encounter/{stay.id}"}
                row["context" if system == "ATC" else "encounter"] = link
            if system == "ATC":
                row |= {"resourceType": "MedicationAdministration", "status": "completed"}
                resources.append(row | {"medicationCodeableConcept": coded(system, code)})
                continue
            row |= {"resourceType": "Observation", "status": "final", "code": coded(system, code)}
            if value.isdigit():
                row["valueQuantity"] = {"value": int(value)}
            elif "LA" in value:
                row["valueCodeableConcept"] = coded("LOINC", value)
            elif value:
                row["valueBoolean"] = value == "yes"
            resources.append(row)
    export = write_fhir(folder, resources)
    return windows(folder, export, {"view": "observation"}, {"view": "medication_administration"})


def write_meds(folder, shards, parents=None):
    """Rows are subject, time, code, and optionally a number and a text."""
    names = ["subject_id", "time", "code", "numeric_value", "text_value"]
    (folder / "meds/metadata").mkdir(parents=True)
    (folder / "meds/data").mkdir()
    for n, rows in enumerate(shards):
        rows = sorted(rows, key=lambda row: (row[0], row[1] or datetime.min))
        cells = [dict(zip(names, row, strict=False)) for row in rows]
        table = pa.Table.from_pylist(cells, meds.DataSchema.schema())
        meds.DataSchema.validate(table)
        pyarrow.parquet.write_table(table, folder / f"meds/data/{n}.parquet")
    codes = [{"code": code, "parent_codes": above} for code, above in (parents or {}).items()]
    table = pa.Table.from_pylist(codes, meds.CodeMetadataSchema.schema())
    pyarrow.parquet.write_table(table, folder / "meds/metadata/codes.parquet")
    return {"standard": "meds", "path": "meds"}


def through_meds(folder, stays):
    shards, parents = {}, {}
    charted = {r.code for stay in stays for r in stay.records if r.system != "ATC"}
    for stay in stays:
        born = datetime.combine(stay.born, datetime.min.time())
        own = [(stay.patient, None, f"SEX//{stay.sex}"), (stay.patient, born, meds.birth_code)]
        rows = [(stay.admitted, "HOSPITAL_ADMISSION//URGENT")]
        rows += [(stay.discharged, "HOSPITAL_DISCHARGE")] if stay.discharged else []
        rows += [(time, f"TRANSFER_TO//{ward}") for time, ward in stay.moves]
        for system, code, value, time in stay.records:
            written = {"ATC": f"DOSE//{code[::-1]}", "local": code}.get(system, f"{system}/{code}")
            parents |= {written: [f"ATC/{code}"]} if system == "ATC" else {}
            number = float(value) if value.isdigit() else None
            rows.append((time, written, number, None if value.isdigit() else value))
        shards.setdefault(stay.patient, own).extend((stay.patient, *row) for row in rows)
    return windows(
        folder,
        write_meds(folder, shards.values(), parents),
        {"view": "events", "keep": {"code": sorted(charted)}},
        {"view": "events", "system": "ATC", "keep": {"part_1": ["DOSE"]}},
        MAP + "person,SEX//male,,sex,male\nperson,SEX//female,,sex,female\n",
        events={"person": {"view": "static"}},
    )
