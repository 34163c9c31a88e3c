"""One stay, with windows at 07:00 on 1 to 4 March. Concept ids below 100 are made up."""

import csv

import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards import Export, Origin, views
from tests.etl.standards.exports import write_omop

CONCEPTS = [
    (1, "SNOMED", "404640003", "Dizziness"),
    (2, "SNOMED", "2667000", "Absent"),
    (3, "ICD10CM", "F03.90", "Dementia"),
    (4, "LOINC", "59460-6", "Morse total"),
    (5, "RxNorm Extension", "OMOP5", "A combination"),
    (6, "ATC", "N05BA06", "lorazepam"),
    (7, "ATC", "C03CA01", "furosemide"),
    (8, "ATC", "N05A", "Antipsychotics"),
    (9, "UCUM", "kg", "kilogram"),
]
WHOSE = {"person_id": 1, "visit_occurrence_id": 1}


def timed(field, time):
    return {f"{field}_date": time[:10], f"{field}_datetime": time if time[10:] else None}


def visit(start="2015-03-01 06:00", end="2015-03-04 12:00", **more):
    kind = {"visit_concept_id": 9201, "visit_type_concept_id": 32817}
    return WHOSE | kind | timed("visit_start", start) | timed("visit_end", end) | more


def observation(time="2015-03-01 12:00", **more):
    return WHOSE | {"observation_concept_id": 1} | timed("observation", time) | more


@pytest.fixture
def export(tmp_path):
    def write(form="csv", **tables):
        fields = ["concept_id", "vocabulary_id", "concept_code", "concept_name"]
        basics = {
            "person": [{"person_id": 1, "year_of_birth": 1940, "gender_concept_id": 8532}],
            "visit_occurrence": [visit()],
            "concept": pd.DataFrame(CONCEPTS, columns=fields),
        }
        frames = {name: pd.DataFrame(rows) for name, rows in (basics | tables).items()}
        return write_omop(tmp_path, frames, form)

    return write


def test_only_inpatient_visits_are_stays_and_one_under_way_has_no_end(export, built):
    still_in = visit("2015-03-03 06:00", "2015-03-03 06:30", visit_type_concept_id=32220)
    others = [
        visit(visit_occurrence_id=2, visit_concept_id=9202),
        still_in | {"visit_occurrence_id": 3},
    ]
    found = built(export(visit_occurrence=[visit(), *others]))
    assert found["stay"] == "1 1 1 1 3 3"
    assert (
        sum(n for fate, n in found.dispositions("stays").items() if "its standing is" in fate) == 1
    )


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "- yes - -"),
        ({"time": "2015-03-02"}, "- - yes -"),
        ({"time": "2015-03-02 00:00:00"}, "- - yes -"),
        ({"visit_occurrence_id": None}, "- yes - -"),
        ({"visit_occurrence_id": "NA"}, "- yes - -"),
        ({"visit_occurrence_id": "1,0"}, "- yes - -"),
        ({"visit_occurrence_id": 2}, "- - - -"),
        ({"value_as_concept_id": 2}, "- no - -"),
        ({"value_as_concept_id": 99, "value_source_value": "denies"}, "- no - -"),
        ({"value_as_number": 0.0}, "- no - -"),
        ({"observation_concept_id": 0, "observation_source_concept_id": 1}, "- yes - -"),
        ({"observation_type_concept_id": 32824}, "- - - -"),
    ],
)
def test_an_observation(export, built, fields, expected):
    others = [observation(observation_concept_id=99)] * 3
    found = built(export(observation=[observation(**fields), *others]), "observation")
    assert found["dizziness"] == expected


@pytest.mark.parametrize(
    ("operator", "expected"),
    [(None, "high"), (0, "high"), (4172703, "high"), (4171755, "high"), (4171756, "-"), (77, "-")],
)
def test_an_operator_makes_a_number_a_bound(export, built, operator, expected):
    total = observation(observation_concept_id=4, value_as_number=45, operator_concept_id=operator)
    assert built(export(observation=[total]), "observation")["morse"] == f"- {expected} - -"


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ({"unit_concept_id": 9}, "no"),
        ({"unit_source_value": "g"}, "yes"),
        ({"unit_concept_id": 98}, "-"),
    ],
)
def test_a_number_has_the_unit_of_its_concept_or_its_source(export, built, unit, expected):
    settings = export(observation=[observation(value_as_number=60, **unit)])
    lines = "source,code,value,concept,state\n"
    lines += "chart,404640003,<50 kg,dizziness,yes\nchart,404640003,>=50 kg,dizziness,no\n"
    assert built(settings, "observation", lines)["dizziness"] == f"- {expected} - -"


def test_a_measurement_takes_its_clock_time_from_a_field_of_its_own(export, built):
    row = WHOSE | timed("measurement", "2015-03-02") | {"measurement_time": "06:30"}
    row |= {"measurement_concept_id": 4, "value_as_number": 55.0}
    assert built(export(measurement=[row]), "measurement")["morse"] == "- high - -"


@pytest.mark.parametrize(
    ("kind", "status", "counts"),
    [
        (32840, 0, True),  # problem list
        (32817, 32890, True),  # admission diagnosis
        (32817, 0, False),  # from the EHR, with no word on when
        (32840, 32896, False),  # discharge diagnosis
        (32840, 32906, False),  # resolved
        (32821, 32890, False),  # billing record
    ],
)
def test_a_diagnosis_counts_only_if_it_was_made_during_care(export, built, kind, status, counts):
    row = WHOSE | timed("condition_start", "2015-03-01 06:00") | {"condition_concept_id": 99}
    other = row | {"condition_type_concept_id": 32840}
    row |= {"condition_type_concept_id": kind, "condition_status_concept_id": status}
    rows = [row | {"condition_source_concept_id": 3}, other]
    found = built(export(condition_occurrence=rows), "condition_occurrence")
    assert ("yes" in found["dementia"]) == counts


@pytest.mark.parametrize("form", ["csv", "sqlite"])
@pytest.mark.parametrize(
    ("end", "expected"), [("2015-03-01", "- yes no no"), ("2015-03-02 12:00", "- yes yes no")]
)
def test_a_drug_has_each_of_its_atc_substances(export, built, form, end, expected):
    row = WHOSE | timed("drug_exposure_start", "2015-03-01 12:00") | timed("drug_exposure_end", end)
    ancestors = [{"ancestor_concept_id": n, "descendant_concept_id": 5} for n in (5, 6, 7, 8)]
    settings = export(
        form, drug_exposure=[row | {"drug_concept_id": 5}], concept_ancestor=ancestors
    )
    found = built(settings, "drug_exposure")
    assert found["benzodiazepine"] == found["diuretic"] == expected
    assert found["antipsychotic"] == "- no no no"


def test_the_patient_returns_from_a_detail_inside_another(export, built):
    def detail(site, start, end):
        times = timed("visit_detail_start", start) | timed("visit_detail_end", end)
        return WHOSE | times | {"care_site_id": site}

    details = [
        detail(1, "2015-03-01 06:00", "2015-03-04 12:00"),
        detail(2, "2015-03-01 06:00", "2015-03-01 12:00"),
        detail(3, "2015-03-02 12:00", "2015-03-03 12:00"),
    ]
    sites = [{"care_site_id": n, "care_site_name": name} for n, name in ((1, "7A"), (2, "ED"))]
    settings = export(visit_detail=details, care_site=sites) | {"transfers": {"view": "transfers"}}
    assert built(settings)["ward"] == "ED 7A 3 7A"


def test_the_models_own_columns_may_be_kept_by(export, built):
    rows = [observation(provider_id=1), observation("2015-03-02 12:00", provider_id=2)]
    found = built(export("sqlite", observation=rows), "observation", keep={"provider_id": "2"})
    assert found["dizziness"] == "- - yes -"


def test_a_denied_fall_is_no_fall(export, built):
    fell = {"observation_concept_id": 0, "observation_source_value": "FELL"}
    rows = [observation(value_as_concept_id=2, **fell), observation("2015-03-02 12:00", **fell)]
    reports = {"chart": {"view": "observation", "keep": {"code": "FELL"}}}
    falls = {"complete": {"from": "2015-01-01", "until": "2015-12-31"}, "reports": reports}
    assert built(export(observation=rows) | {"falls": falls})["fall"] == "no yes no no"


def test_a_database_sends_only_what_is_asked_for_and_every_open_visit(export, tmp_path):
    visits = [
        visit(),
        visit("2014-01-01 06:00", "2014-01-09 06:00", visit_occurrence_id=2),
        visit(
            "2014-01-01 06:00",
            "2014-01-09 06:00",
            visit_occurrence_id=3,
            visit_type_concept_id=32220,
        ),
        visit(visit_occurrence_id=4, visit_type_concept_id=32220),
    ]
    rows = [observation(), observation(visit_occurrence_id=2)]
    export("sqlite", visit_occurrence=visits, observation=rows)
    origin = Origin(Export(standard="omop", schema="main"), "cdm.db", tmp_path, "utf-8", "test")

    def stays_sent(view, request):
        return sorted(pd.concat(views("omop")[view].read(origin, request))["stay"])

    march = int(pd.Timestamp("2015-03-01").timestamp())
    assert stays_sent("stays", Request(since={"discharged": march})) == ["1", "3", "4"]
    assert stays_sent("observation", Request(among={"stay": ["2"]})) == ["2"]
    assert stays_sent("observation", Request(among={"stay": ["9"]})) == []


def test_a_vocabulary_is_read_as_athena_writes_it(export, built, tmp_path):
    settings = export(observation=[observation()])
    (tmp_path / "cdm/CONCEPT.csv").write_text(
        "concept_id\tconcept_name\tvocabulary_id\tconcept_code\n"
        '2\tNeedle 1/2", thin\tNDC\t1\n1\tDizziness\tSNOMED\t404640003\n'
    )
    assert built(settings, "observation")["dizziness"] == "- yes - -"


def test_what_is_missing_is_named(export, built):
    with pytest.raises(InputError, match="view observation: the export has no table observation"):
        built(export(), "observation")
    with pytest.raises(
        InputError, match=r"OBSERVATION\.csv: there is no column 'observation_date'"
    ):
        built(export(observation=[WHOSE | {"observation_concept_id": 1}]), "observation")
    with pytest.raises(
        InputError, match=r"OBSERVATION\.csv, row 3: 'soon' in 'time' is not a time"
    ):
        built(export(observation=[observation(), observation("soon")]), "observation")


def test_a_vocabulary_is_read_as_it_is_published(export, built, tmp_path):
    row = WHOSE | timed("drug_exposure_start", "2015-03-01 12:00") | {"drug_concept_id": 5}
    ancestors = [{"ancestor_concept_id": n, "descendant_concept_id": 5} for n in (6, 7, 8)]
    settings = export(
        drug_exposure=[row | timed("drug_exposure_end", "2015-03-01")], concept_ancestor=ancestors
    )
    vocabulary = tmp_path / "cdm/CONCEPT.csv"
    names = pd.read_csv(vocabulary, dtype="str").assign(CONCEPT_NAME='"A quote left open')
    names.to_csv(vocabulary, sep="\t", index=False, quoting=csv.QUOTE_NONE)
    assert built(settings, "drug_exposure")["benzodiazepine"] == "- yes no no"
