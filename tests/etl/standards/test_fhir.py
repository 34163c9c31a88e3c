"""One stay, with windows at 07:00 on 1 to 4 March."""

import gzip
import json

import pytest

import fallrisk
from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.etl.rows.scope import Scope
from tests.etl.standards.exports import MAP, coded, write_fhir, write_site

SUBJECT = {"subject": {"reference": "Patient/p1"}}
DIZZINESS, LORAZEPAM = coded("SNOMED", "404640003"), coded("ATC", "N05BA06")
DEMENTIA = coded("http://hl7.org/fhir/sid/icd-10-cm", "F03.90")
FALLS = {"complete": {"from": "2015-01-01", "until": "2015-12-31"}}


def at(day, hour):
    return f"2015-03-{day:02}T{hour:02}:00:00+09:00"


def saved(day, hour, version="2"):
    return {"meta": {"lastUpdated": at(day, hour), "versionId": version}}


def encounter(name="e1", kind="IMP", **more):
    period = {"start": at(1, 6), "end": at(4, 12)}
    fields = {"id": name, "status": "finished", "class": {"code": kind}, "period": period}
    return {"resourceType": "Encounter"} | SUBJECT | fields | more


def resource(kind, fields, more):
    link = "context" if kind == "MedicationAdministration" else "encounter"
    whole = {"resourceType": kind, link: {"reference": "Encounter/e1"}} | SUBJECT | fields | more
    return {name: value for name, value in whole.items() if value is not None}


def observation(**more):
    fields = {"status": "final", "code": DIZZINESS, "effectiveDateTime": at(1, 12)}
    return resource("Observation", fields, more)


def fall_history(**more):
    """It holds for the whole stay, so its withdrawal shows."""
    return observation(code=coded("SNOMED", "428942009"), **more)


def condition(clinical="active", verified="confirmed", **more):
    fields = {
        "code": DEMENTIA,
        "recordedDate": at(1, 12),
        "clinicalStatus": {"coding": [{"code": clinical}]},
        "verificationStatus": {"coding": [{"code": verified}]},
    }
    return resource("Condition", fields, more)


def dose(**more):
    fields = {"medicationCodeableConcept": LORAZEPAM, "effectiveDateTime": at(1, 12)}
    return resource("MedicationAdministration", fields | {"status": "completed"}, more)


def infusion(period, **more):
    return dose(effectiveDateTime=None, effectivePeriod=period, **more)


def order(**more):
    fields = {"medicationCodeableConcept": LORAZEPAM, "authoredOn": at(1, 12)}
    return resource("MedicationRequest", fields | {"status": "active", "intent": "order"}, more)


def procedure(**more):
    fields = {"code": coded("SNOMED", "19585003"), "performedDateTime": at(1, 12)}
    return resource("Procedure", fields | {"status": "completed"}, more)


def bounded(start, end):
    return [{"timing": {"repeat": {"boundsPeriod": {"start": start, "end": end}}}}]


@pytest.fixture
def export(tmp_path):
    def write(*resources):
        patient = {"resourceType": "Patient", "id": "p1", "birthDate": "1940"}
        stay = [] if any(one.get("id") == "e1" for one in resources) else [encounter()]
        return {"export": write_fhir(tmp_path, [patient, *stay, *resources])}

    return write


@pytest.fixture
def days(export, built):
    """The days on which a concept is `yes`. Another record keeps the source from being empty."""

    def days(view, concept, make, *resources):
        other = "medicationCodeableConcept" if make in (dose, order) else "code"
        found = built(export(*resources, make(**{other: {"text": "other"}})), view).table
        return found.loc[found[concept] == "yes", "time"].dt.day.tolist()

    return days


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        *(({"status": s}, [2, 3, 4]) for s in ("preliminary", "final", "amended", "corrected")),
        *(({"status": s}, []) for s in ("registered", "cancelled", "entered-in-error")),
        ({"status": "entered-in-error"} | saved(2, 12), [2]),
        ({"status": "cancelled"} | saved(3, 12), [2, 3]),
        ({"status": "entered-in-error"} | saved(3, 12, version="1"), []),
        ({"issued": at(2, 12)}, [3, 4]),
        ({"status": "corrected"} | saved(3, 12), [4]),
        (saved(20, 12), [2, 3, 4]),
        ({"effectiveDateTime": "2015-03-02"}, [3, 4]),
        ({"effectiveDateTime": "2015-03"}, []),
        ({"effectiveDateTime": "2015-03-01T22:00:00Z"}, [2, 3, 4]),
        (
            {"effectiveDateTime": None, "effectivePeriod": {"start": at(1, 6), "end": at(2, 8)}},
            [3, 4],
        ),
        ({"dataAbsentReason": {"text": "not asked"}}, []),
        ({"focus": [{"reference": "RelatedPerson/x"}]}, []),
        ({"modifierExtension": [{"url": "urn:example:x", "valueBoolean": True}]}, []),
        (
            {"encounter": {"reference": "https://example.org/fhir/Encounter/e1/_history/3"}},
            [2, 3, 4],
        ),
        ({"encounter": {"reference": "Encounter/clinic"}}, []),
    ],
)
def test_an_observation_holds_as_its_status_and_times_say(days, fields, expected):
    assert days("observation", "fall_history", observation, fall_history(**fields)) == expected


@pytest.mark.parametrize(
    ("fields", "state"),
    [
        ({"valueBoolean": False}, "no"),
        ({"valueInteger": 0}, "no"),
        ({"valueString": "Denies"}, "no"),
        (
            {
                "valueCodeableConcept": coded(
                    "SNOMED", "2667000", display="Absent (qualifier value)"
                )
            },
            "no",
        ),
        ({"valueCodeableConcept": coded("LOINC", "LA32-8")}, "no"),
        ({"valueCodeableConcept": coded("local", "7", display="Not present")}, "no"),
        ({"valueCodeableConcept": coded("LOINC", "LA4489-6")}, "-"),
        ({"interpretation": [coded("local", "NEG", display="Negative")]}, "no"),
        ({"valueCodeableConcept": {"text": "mild"}}, "yes"),
    ],
)
def test_a_denied_finding_is_not_present(export, built, fields, state):
    assert built(export(observation(**fields)), "observation")["dizziness"] == f"- {state} - -"


def test_components_are_records_and_two_codings_count_once(export, built):
    total = {"code": coded("LOINC", "59460-6"), "valueQuantity": {"value": 55}}
    twice = {"coding": coded("local", "WC")["coding"] + coded("urn:example:old", "WC")["coding"]}
    settings = export(
        observation(code={"text": "panel"}, component=[total]), observation(code=twice)
    )
    settings["concepts"] = {"toilet_visits": {"cuts": [1, 2]}}
    found = built(settings, "observation")
    assert found["morse"] == "- high - -"
    assert found.table["toilet_visits"].cat.codes[1] == 1


@pytest.mark.parametrize(
    ("versions", "expected"),
    [
        ([saved(1, 12, "1"), {"status": "entered-in-error"} | saved(2, 12)], "- yes - -"),
        ([{"valueBoolean": False} | saved(2, 12), saved(1, 12, "1")], "- yes no no"),
        ([{}, {}], "- yes yes yes"),
    ],
)
def test_each_version_of_a_resource_holds_until_the_next(export, built, versions, expected):
    found = built(export(*(fall_history(id="o", **one) for one in versions)), "observation")
    assert found["fall_history"] == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [2, 3, 4]),
        ({"verified": "provisional"}, [2, 3, 4]),
        *(({"verified": v}, []) for v in ("refuted", "entered-in-error", "differential")),
        ({"verified": "refuted"} | saved(2, 12), [2]),
        ({"clinical": "resolved"}, []),
        ({"clinical": "resolved", "abatementDateTime": at(3, 12)}, [2, 3]),
        ({"clinical": "inactive"} | saved(2, 12), [2]),
        ({"onsetDateTime": "2010-01-01", "recordedDate": "2015-03-02"}, [3, 4]),
        ({"onsetDateTime": at(1, 6), "recordedDate": None}, []),
        ({"onsetDateTime": at(1, 6), "recordedDate": at(6, 12)}, []),
        ({"recordedDate": "2015-03"}, []),
        (
            {
                "category": [coded("local", "problem-list-item")],
                "encounter": {"reference": "Encounter/clinic"},
                "recordedDate": "2012",
            },
            [1, 2, 3, 4],
        ),
    ],
)
def test_a_condition_holds_from_its_recording_until_it_ends(days, fields, expected):
    assert days("condition", "dementia", condition, condition(**fields)) == expected


def test_a_discharge_diagnosis_dated_within_its_stay_does_not_count(days):
    use = {"condition": {"reference": "Condition/c"}, "use": coded("local", "DD")}
    assert (
        days("condition", "dementia", condition, encounter(diagnosis=[use]), condition(id="c"))
        == []
    )


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (dose(), [2]),
        (dose(status="not-done", **saved(3, 12)), []),
        (dose(status="on-hold"), []),
        (dose(dosage={"dose": {"value": 0}}), []),
        (dose(status="entered-in-error"), []),
        (dose(status="entered-in-error", **saved(2, 6)), []),
        (dose(status="entered-in-error", **saved(2, 8)), [2]),
        (infusion({"start": at(1, 12), "end": at(2, 12)}, status="stopped"), [2, 3]),
        (infusion({"start": at(1, 12)}, status="in-progress"), [2, 3, 4]),
        (infusion({"start": at(1, 12)}), [2]),
    ],
)
def test_only_a_dose_that_was_given_counts(days, record, expected):
    assert days("medication_administration", "benzodiazepine", dose, record) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [2, 3, 4]),
        ({"doNotPerform": True}, []),
        ({"intent": "proposal"}, []),
        *(({"status": s}, []) for s in ("draft", "cancelled", "entered-in-error")),
        ({"category": [coded("local", "discharge")]}, []),
        ({"status": "cancelled"} | saved(2, 12), [2]),
        ({"status": "stopped"} | saved(2, 12), [2, 3]),
        ({"status": "completed"}, [2]),
        ({"dosageInstruction": bounded(at(2, 12), at(2, 20))}, [3]),
        (
            {"status": "stopped", "dosageInstruction": bounded(at(3, 6), at(9, 6))} | saved(2, 12),
            [],
        ),
    ],
)
def test_an_order_holds_while_it_stands(days, fields, expected):
    assert days("medication_request", "benzodiazepine", order, order(**fields)) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [2, 3, 4]),
        *(({"status": s} | saved(3, 12), []) for s in ("preparation", "not-done")),
        ({"status": "entered-in-error"} | saved(2, 12), [2]),
    ],
)
def test_only_a_procedure_that_was_done_counts(days, fields, expected):
    assert days("procedure", "recent_surgery", procedure, procedure(**fields)) == expected


@pytest.mark.parametrize("link", ["Medication/m", "#m"])
@pytest.mark.parametrize(
    "content", [{"code": LORAZEPAM}, {"ingredient": [{"itemCodeableConcept": LORAZEPAM}]}]
)
def test_a_drug_is_found_by_reference(days, link, content):
    drug = {"resourceType": "Medication", "id": "m"} | content
    given = dose(medicationCodeableConcept=None, medicationReference={"reference": link})
    resources = [given | {"contained": [drug]}] if link == "#m" else [given, drug]
    assert days("medication_administration", "benzodiazepine", dose, *resources) == [2]


def test_a_drug_that_was_not_exported_stops_the_run(export, built):
    given = dose(medicationCodeableConcept=None, medicationReference={"reference": "Medication/m"})
    with pytest.raises(InputError, match="line 1: the Medication that it refers to is not in"):
        built(export(given), "medication_administration")


def test_a_local_code_is_not_taken_for_atc(days):
    local = dose(medicationCodeableConcept={"coding": [{"code": "N05BA7"}]})
    assert days("medication_administration", "benzodiazepine", dose, local) == []


def test_only_inpatient_encounters_that_happened_are_stays(export, built):
    others = [encounter(s, status=s) for s in ("planned", "cancelled", "entered-in-error")]
    others += [encounter("clinic", "AMB"), encounter("endless", period={"start": at(1, 6)})]
    expected_end = encounter(
        "open", status="in-progress", period={"start": at(3, 6), "end": at(3, 9)}
    )
    found = built(export(*others, expected_end))
    assert found["stay"] == "e1 e1 e1 e1 open open"
    assert set(found.table["years"]) == {74}
    assert (
        sum(n for fate, n in found.dispositions("stays").items() if "its standing is" in fate) == 5
    )


def test_a_part_of_a_stay_is_a_transfer_and_its_records_are_the_stays(export, built):
    ward = {
        "resourceType": "Location",
        "id": "w",
        "name": "7A",
        "physicalType": coded("local", "wa"),
    }
    bed = {
        "resourceType": "Location",
        "id": "b",
        "name": "Bed 3",
        "partOf": {"reference": "Location/w"},
    }
    places = [
        {"location": {"reference": "Location/b"}, "period": {"start": at(1, 6)}},
        {"location": {"display": "9B"}, "period": {"start": at(3, 9)}, "status": "planned"},
    ]
    intensive = encounter(
        "icu",
        "ACUTE",
        partOf={"reference": "Encounter/e1"},
        period={"start": at(1, 12), "end": at(2, 12)},
        location=[{"location": {"display": "ICU"}}],
    )
    seen = observation(encounter={"reference": "Encounter/icu"})
    settings = export(encounter(location=places), intensive, ward, bed, seen)
    found = built(settings | {"transfers": {"view": "transfers"}}, "observation")
    assert found["ward"] == "7A ICU 7A 7A"
    assert found["dizziness"] == "- yes - -"


def test_a_fall_that_is_denied_or_entered_in_error_is_no_fall(export, built):
    def fell(day, **more):
        return observation(code={"text": "FELL"}, effectiveDateTime=at(day, 12), **more)

    settings = export(
        fell(1, valueBoolean=False), fell(2, status="entered-in-error", **saved(3, 12)), fell(3)
    )
    reports = {"chart": {"view": "observation", "keep": {"code": "FELL"}}}
    assert built(settings | {"falls": FALLS | {"reports": reports}})["fall"] == "no no yes no"


def answered(system, code, display="Anything"):
    return {
        "valueCodeableConcept": {"coding": [{"system": system, "code": code, "display": display}]}
    }


HL7 = "http://terminology.hl7.org/CodeSystem/"
LOCAL_THEN_LOINC = [
    {"system": "urn:x", "code": "7"},
    {"system": "http://loinc.org", "code": "LA32-8"},
]


@pytest.mark.parametrize(
    ("result", "dizzy", "fell"),
    [
        (answered("http://snomed.info/sct", "52101004"), "yes", "yes"),
        (answered("http://snomed.info/sct", "260415000", "Niet gevonden"), "no", "no"),
        ({"valueCodeableConcept": {"coding": LOCAL_THEN_LOINC}}, "no", "no"),
        ({"interpretation": [{"coding": [{"code": "NEG"}]}]}, "no", "no"),
        (answered(f"{HL7}v3-NullFlavor", "NASK"), "-", "no"),
        (answered(f"{HL7}data-absent-reason", "error"), "-", "no"),
        ({"_valueBoolean": {"extension": [{"url": "x"}]}}, "-", "no"),
        ({"valueQuantity": {"unit": "1"}}, "-", "no"),
        ({"valueString": "lowered to the floor"}, "-", "-"),
        ({"valueRange": {"low": {"value": 0}}}, "-", "-"),
    ],
)
def test_only_an_answer_that_says_yes_is_a_finding_or_a_fall(export, built, result, dizzy, fell):
    fall = {"code": {"text": "FELL"}}
    settings = export(
        observation(**result),
        observation(**fall, **result),
        observation(**fall, effectiveDateTime=at(3, 12)),
    )
    reports = {"chart": {"view": "observation", "keep": {"code": "FELL"}}}
    found = built(settings | {"falls": FALLS | {"reports": reports}}, "observation")
    assert found["dizziness"] == f"- {dizzy} - -"
    assert found["fall"] == f"{fell} no yes no"
    assert found["earlier_fall"] == f"no {fell} {fell} yes"
    assert ("fall reports whose answer is not understood" in found.notes) == (fell == "-")
    traced = fallrisk.trace(found.windows.site, "e1", at="2015-03-02").states.set_index("concept")
    assert traced["state"].fillna("-")["earlier_fall"] == fell


def test_a_quantity_brings_its_comparator_and_unit(export, built):
    quantity = {"value": 104, "comparator": ">=", "unit": "degrees F", "code": "[degF]"}
    settings = export(observation(code={"text": "T"}, valueQuantity=quantity))
    lines = MAP + "chart,T,>=40 Cel,dizziness,yes\nchart,T,<40 Cel,dizziness,no\n"
    assert built(settings, "observation", lines)["dizziness"] == "- yes - -"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"resourceType": "Observation", "status": ', "line 3: .*Invalid JSON"),
        ("[" * 100_000, "line 3: .*recursion limit"),
        (" " * 2**24 + "{}", "line 3: a line may have at most 16 MB"),
        (json.dumps(observation(effectiveDateTime="2015-02-30")), "line 3: .*`effectiveDateTime`"),
        (json.dumps(observation(code="dizzy")), "line 3: .*`code`"),
        (json.dumps(dose()), "line 3: a bulk file holds one type"),
        (json.dumps(fall_history(id="o")), "line 1 and .*line 3 have the same id"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_refused_with_its_place(export, built, tmp_path, line, message):
    settings = export(observation(id="o"))
    with (tmp_path / "bulk/Observation.ndjson").open("a") as file:
        file.write(f"\n{line}\n")
    with pytest.raises(InputError, match=message):
        built(settings, "observation")


@pytest.mark.parametrize(
    "fault",
    [
        {"effectiveDateTime": "2015-02-30"},
        {"effectiveDateTime": "2015-03"},
        {"medicationReference": {"reference": "Medication/lost"}},
    ],
)
def test_the_daily_job_notes_whose_a_bad_resource_is_and_goes_on(export, tmp_path, fault):
    stay = encounter(location=[{"location": {"display": "A ward, with no period"}}])
    tables = {name: {"view": name} for name in ("stays", "transfers")}
    tables["events"] = {"chart": {"view": "medication_administration"}}
    site = load_site(write_site(tmp_path, export(stay, dose()) | tables, MAP))
    with (tmp_path / "bulk/MedicationAdministration.ndjson").open("a") as file:
        file.write(f"\n{json.dumps(dose(**fault))}\n")
    unreadable = read_records(site, Scope(skip_bad_rows=True)).account.unreadable_ids
    assert {key: ids for key, ids in unreadable.items() if ids} == {("chart", "stay"): {"e1"}}


@pytest.mark.parametrize(("visits", "state"), [(3, "under_4"), (4, "from_4")])
def test_a_record_with_two_codes_and_only_a_date_counts_once(export, built, visits, state):
    code = {"coding": [{"code": "WC"}, {"code": "LOO"}]}
    settings = export(*[observation(code=code, effectiveDateTime="2015-03-01")] * visits)
    lines = "source,code,concept\nchart,WC,toilet_visits\nchart,LOO,toilet_visits\n"
    assert built(settings, "observation", lines).table["toilet_visits"][1] == state


def test_encounters_that_are_part_of_each_other_are_refused(export, built):
    with pytest.raises(InputError, match="line 1: `partOf` goes round in a circle"):
        built(export(encounter(partOf={"reference": "Encounter/e1"})))


def test_files_may_have_any_name_and_be_compressed_with_a_byte_order_mark(export, built, tmp_path):
    settings, plain = export(observation()), tmp_path / "bulk/Observation.ndjson"
    text = b"\xef\xbb\xbf" + plain.read_bytes().replace(b"\n", b"\r\n\r\n")
    (tmp_path / "bulk/0001.ndjson.gz").write_bytes(gzip.compress(text))
    (tmp_path / "bulk/log.ndjson").write_text('{"eventId": "kickoff"}\n')
    plain.unlink()
    assert built(settings, "observation", MAP)["dizziness"] == "- yes - -"
