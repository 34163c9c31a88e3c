"""Inpatient visits as stays, and their details as transfers."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.layout import as_moves, birth_date
from fallrisk.etl.sources.standards.omop.tables import has_table, look_up, read, when
from fallrisk.etl.sources.standards.view import VALID, Origin
from fallrisk.tables import location

# Inpatient Visit; Emergency Room and Inpatient Visit; Inpatient Hospital.
INPATIENT = ("9201", "262", "8717")
# The type of a visit that had not ended, and whose end is only the time of the export.
_STILL_PATIENT = "32220"
_SEXES = {"8507": "male", "8532": "female"}
_BIRTH = ("year_of_birth", "month_of_birth", "day_of_birth")
_MADE_HERE = ("stay", "patient", "admitted", "discharged", "born", "sex", "standing")


def stays(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    parts = list(_visits(origin, request))
    patients = pd.concat(part.loc[part["standing"] == VALID, "patient"] for part in parts)
    optional = (*_BIRTH[1:], "gender_concept_id", "gender_source_value")
    people = look_up(
        origin, "person", "person_id", patients.unique().tolist(), _BIRTH[:1], optional
    )
    people = people[~people.index.duplicated()]
    dates = [birth_date(*date) for date in people[list(_BIRTH)].itertuples(index=False)]
    born = pd.Series(dates, people.index, dtype="str")
    sex = people["gender_concept_id"].map(_SEXES).fillna(people["gender_source_value"])
    for part in parts:
        yield part.assign(born=part["patient"].map(born), sex=part["patient"].map(sex))


def transfers(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    dates = ["visit_detail_start_date", "visit_detail_end_date"]
    wanted = replace(
        request.translated({"stay": "visit_occurrence_id"}),
        columns=["visit_occurrence_id", "care_site_id", *dates],
    )
    optional = [f"{date}time" for date in dates] + ["visit_detail_type_concept_id"]
    parts = list(read(origin, "visit_detail", wanted, optional))
    details = pd.concat(parts, keys=[location(part) for part in parts])
    ward = details["care_site_id"].replace("0", "")
    if has_table(origin, "care_site"):
        sites = look_up(origin, "care_site", "care_site_id", set(ward), ["care_site_name"])
        names = sites["care_site_name"][sites["care_site_name"] != ""]
        ward = ward.map(names[~names.index.duplicated()]).astype("str").fillna(ward)
    is_open = details["visit_detail_type_concept_id"] == _STILL_PATIENT
    yield as_moves(
        details.assign(
            stay=details["visit_occurrence_id"],
            ward=ward,
            time=when(origin, details, "visit_detail_start"),
            end=when(origin, details, "visit_detail_end").mask(is_open, ""),
            standing=ward.ne("").map({True: VALID, False: "no care site"}),
        ),
        origin.dates,
    )


def _visits(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
    dates = {"admitted": "visit_start_date", "discharged": "visit_end_date"}
    kind = "visit_type_concept_id"
    columns = ["visit_occurrence_id", "person_id", "visit_concept_id", kind, *dates.values()]
    columns += [name for name in request.columns if name not in _MADE_HERE]
    wanted = replace(request.translated(dates), columns=columns)
    # An open visit's end date says nothing, so it must not be filtered by it.
    still_in = replace(wanted, since={}, among={kind: [_STILL_PATIENT]})
    for asked in (wanted, still_in) if wanted.since else (wanted,):
        for part in read(origin, "visit_occurrence", asked, [f"{d}time" for d in dates.values()]):
            is_open = part[kind] == _STILL_PATIENT
            is_a_stay = part["visit_concept_id"].isin(origin.export.admissions or INPATIENT)
            visits = part.assign(
                stay=part["visit_occurrence_id"],
                patient=part["person_id"],
                admitted=when(origin, part, "visit_start"),
                discharged=when(origin, part, "visit_end").mask(is_open, ""),
                standing=is_a_stay.map({True: VALID, False: "not an inpatient visit"}),
            )
            yield visits[is_open == (asked is still_in)] if wanted.since else visits
