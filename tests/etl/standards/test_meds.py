from datetime import datetime

import pytest

from fallrisk.errors import InputError
from tests.etl.standards.exports import MAP, write_meds

IN, OUT = "HOSPITAL_ADMISSION//URGENT", "HOSPITAL_DISCHARGE//HOME"


def row(day, hour, *rest):
    return (1, datetime(2015, 3, day, hour), *rest)


@pytest.fixture
def export(tmp_path):
    return lambda *rows, parents=None: {"export": write_meds(tmp_path, [rows], parents)}


@pytest.mark.parametrize(
    ("rows", "admitted_on"),
    [
        ([row(1, 6, IN), row(2, 12, OUT), row(2, 12, IN), row(4, 6, OUT)], [1, 1, 2]),
        ([row(1, 6, IN), row(1, 6, OUT), row(3, 6, IN), row(3, 12, OUT)], [3]),
        ([row(1, 6, IN), row(3, 6, IN), row(3, 12, OUT)], [3]),
        ([row(1, 5, OUT), row(1, 6, IN), row(2, 12, "MEDS_DEATH")], [1, 1]),
        ([row(2, 6, IN), row(2, 8, "HOSPITAL_DISCHARGE_PLANNED")], [2, 2, 2]),
    ],
)
def test_an_admission_ends_at_the_next_discharge(export, built, rows, admitted_on):
    found = built(export(*rows) | {"period": {"until": "2015-03-04"}})
    assert [int(stay[10:12]) for stay in found["stay"].split()] == admitted_on


def test_a_site_names_its_own_codes(export, built):
    settings = export(row(1, 6, "Visit/IP"), row(2, 12, "END//1"))
    settings["export"] |= {"admissions": "Visit/IP", "discharges": "END"}
    assert len(built(settings).table) == 2


def test_a_dose_that_was_not_given_is_no_finding_through_its_parent_either(export, built):
    codes = [f"MEDICATION//Ativan//{what}" for what in ("Not Given", "Administered", "Hold Dose")]
    doses = [row(n + 1, 12, code) for n, code in enumerate(codes)]
    parents = {code: ["ATC/N05BA06"] for code in codes}
    found = built(export(row(1, 6, IN), row(4, 12, OUT), *doses, parents=parents), "events")
    assert found["benzodiazepine"] == "- - yes -"


def test_a_diagnosis_at_discharge_is_not_known_in_its_stay(export, built):
    rows = row(1, 6, IN), row(3, 7, OUT), row(3, 7, "ICD10CM/F03.90"), row(1, 9, "ICD10CM/C50.9")
    found = built(export(*rows), "events")
    assert (found["dementia"], found["cancer"]) == ("- -", "- yes")


def test_a_single_precision_number_keeps_its_spelling(export, built):
    rows = row(1, 6, IN), row(2, 12, OUT), row(1, 9, "SWAY", 0.1)
    found = built(export(*rows), "events", MAP + "chart,SWAY,0.1,dizziness,\n")
    assert found["dizziness"] == "- yes"


def test_a_subject_in_two_shards_is_refused(built, tmp_path):
    export = write_meds(tmp_path, [[row(1, 6, IN)], [row(2, 6, OUT)]])
    with pytest.raises(InputError, match=r"1\.parquet: a subject is in another file too"):
        built({"export": export})


def test_codes_that_make_no_stay_are_refused(export, built):
    with pytest.raises(InputError, match=r"export\.admissions"):
        built(export(row(1, 6, "ADMIT")))


def test_a_tests_code_ends_with_its_unit(export, built):
    rows = row(1, 6, IN), row(3, 12, OUT), row(1, 9, "LAB//1//g", 60), row(2, 9, "LAB//1//kg", 60)
    lines = MAP + "chart,LAB//1//*,<50 kg,dizziness,yes\nchart,LAB//1//*,>=50 kg,dizziness,no\n"
    assert built(export(*rows), "events", lines)["dizziness"] == "- yes no"
