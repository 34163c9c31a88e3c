"""Stays, and the ids that tie other tables to them."""

import pytest

from fallrisk.errors import InputError


def stays(*ids):
    rows = (f"{name},{name},2015-03-01 06:00,2015-03-01 12:00\n" for name in ids)
    return "stay,patient,admitted,discharged\n" + "".join(rows)


def notes(*ids):
    return "stay,code,time\n" + "".join(f"{name},DIZZY,2015-03-01 06:30\n" for name in ids)


def test_leading_zeros_make_another_id(build):
    built = build(stays=stays("007", "7"), notes=notes("7"))
    assert (built["stay"], built["patient"], built["dizziness"]) == ("007 7", "007 7", "- yes")


@pytest.mark.parametrize(("listed", "written"), [("007", "7"), ("7", "7.0"), ("a7", "A7")])
def test_even_one_respelt_id_is_refused(build, listed, written):
    with pytest.raises(InputError, match=r"notes\.csv, row 4: the stay id differs"):
        build(stays=stays(listed, "123"), notes=notes("123", "123", written))


def test_ids_that_mostly_fail_to_match_are_refused_unless_expected(build):
    files = {"stays": stays("a"), "notes": notes("a", "x", "y", "")}
    with pytest.raises(InputError, match=r"row 3: 2 of 3 rows of notes.*other_stays"):
        build(**files)
    assert build({"events": {"notes": {"other_stays": "yes"}}}, **files).dispositions("notes") == {
        "used": 1,
        "it has no stay id": 1,
        "its stay is unknown or was set aside": 2,
    }


def test_rows_about_stays_that_were_set_aside_are_no_mismatch(build):
    built = build(
        {"stays": {"keep": {"patient": "a"}}}, stays=stays("a", "b"), notes=notes("b", "b")
    )
    assert built["stay"] == "a"


def test_every_unusable_stay_has_its_reason(build):
    faulty = ",p,2015-03-01 06:00,\nb,,2015-03-01 06:00,\nc,p,,\nd,p,2015-03-02,2015-03-01 06:00\n"
    assert build(stays=stays("a", "a") + faulty).dispositions("stays") == {
        "used": 1,
        "it repeats another row": 1,
        "it has no stay id": 1,
        "it has no patient id": 1,
        "it has no admission time": 1,
        "it ends before it starts": 1,
    }


def test_two_different_rows_for_one_stay_are_refused(build):
    with pytest.raises(InputError, match=r"row 2 and .*row 4 describe the same stay"):
        build(stays=stays("a", "b") + "a,a,2015-03-01 06:00,2015-03-02 12:00\n")


def test_a_patient_in_two_stays_at_once_is_noted(build):
    later = "b,a,2015-03-01 {},2015-03-02 12:00\n"
    assert (
        "earlier stay was still open: 1." in build(stays=stays("a") + later.format("11:00")).notes
    )
    assert "still open" not in build(stays=stays("a") + later.format("12:00")).notes


SECRET = "8675309"
STAY = f"{SECRET},{SECRET},2015-03-01 06:00,2015-03-04 12:00\n"


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ({"stays": {"columns": {"admitted": "patient"}}}, {}),
        ({"stays": {"columns": {"age": "Id"}}}, {}),
        ({"stays": {"file": "headless.csv"}}, {"headless": STAY}),
        ({"stays": {"keep": {"patient": "nobody"}}}, {}),
        ({}, {"stays": stays(SECRET) + STAY}),
        ({}, {"stays": stays("a") + STAY.replace("\n", ",extra\n")}),
        ({}, {"stays": stays("a") + '"' + 3 * STAY}),
        ({}, {"notes": notes("0" + SECRET)}),
        ({}, {"notes": notes(SECRET + "1")}),
        ({}, {"notes": f"stay,code,time\n{SECRET},X,12-{SECRET}-1\n"}),
        ({}, {"notes": f"stay,code,time,negated\n{SECRET},X,2015-03-01 06:30,{SECRET}\n"}),
        ({}, {"falls": f"stay,time,injury\n{SECRET},2015-03-01 06:30,{SECRET}\n"}),
    ],
)
def test_no_message_shows_an_id(build, settings, files):
    table = f"stay,patient,admitted,discharged,Id\n{STAY.strip()},M{SECRET}\n"
    with pytest.raises(InputError) as refusal:
        build(settings, **{"stays": table} | files)
    assert SECRET not in str(refusal.value)
