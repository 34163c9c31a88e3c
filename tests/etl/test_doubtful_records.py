"""Stays, falls, moves, ages and dates that cannot be taken as they are written."""

import pytest

from fallrisk.errors import InputError
from fallrisk.etl import build_windows, load_site
from fallrisk.etl.records import read_records
from fallrisk.etl.rows import Scope

STAYS = "stay,patient,admitted,discharged\n"
FIRST = "s1,p1,2015-03-01 06:00,2015-03-04 12:00\n"
NEVER_CLOSED = {
    "stays": f"{STAYS}{FIRST}s2,p2,2015-03-01 06:00,\ns3,p3,2015-03-29 06:00,\n",
    "notes": "stay,code,value,time\ns1,WC,,2015-03-04 10:00\ns2,OTHER,,2015-03-03 06:00\n",
}


def test_a_stay_that_was_never_closed_ends_with_its_records(build):
    built = build({"period": {"until": "2015-03-31"}}, **NEVER_CLOSED)
    assert built["stay"] == "s1 s1 s1 s1 s2 s2 s2 s3 s3 s3"
    assert built.dispositions("schedule")["the stay was left open, and its records had ended"] == 28
    assert "Export their discharges: 1." in built.notes


def test_a_long_stay_with_records_goes_on(build):
    notes = NEVER_CLOSED["notes"] + "s2,OTHER,,2015-03-27 06:00\n"
    assert build(**NEVER_CLOSED | {"notes": notes})["stay"].count("s2") == 28


def test_scoring_ends_no_stay(site_file):
    records = read_records(load_site(site_file(**NEVER_CLOSED)), Scope(skip_bad_rows=True))
    assert not len(records.stays.absences.stay)


@pytest.mark.parametrize(
    ("second", "falls", "labels", "lost"),
    [
        # After a stay that lies inside another, and during it.
        ("01 09:00,2015-03-02 09:00", "patient,time\np1,2015-03-03 15:00", "no no yes no no", 0),
        ("01 09:00,2015-03-02 09:00", "patient,time\np1,2015-03-02 08:00", "no - no no yes", 0),
        # It names the patient's other stay, or no stay at all.
        ("09 06:00,2015-03-09 12:00", "stay,time\ns1,2015-03-09 08:00", "no no no no yes", 0),
        (
            "09 06:00,2015-03-09 12:00",
            "stay,patient,time\nx,p1,2015-03-09 08:00",
            "no no no no yes",
            0,
        ),
        # It has no time, or one at which the patient was not in.
        ("09 06:00,2015-03-09 12:00", "stay,time\ns1,", "- - - - no", 1),
        ("09 06:00,2015-03-09 12:00", "stay,time\ns1,2015-03-06 08:00", "- - - - no", 1),
        ("09 06:00,2015-03-09 12:00", "patient,time\np1,2015-03-05 08:00", "no - - - no", 1),
    ],
)
def test_a_fall_finds_its_stay_or_leaves_labels_unknown(build, second, falls, labels, lost):
    built = build(stays=f"{STAYS}{FIRST}s2,p1,2015-03-{second}\n", falls=falls + "\n")
    assert built["fall"] == labels
    assert ("cannot be placed" in built.notes) == bool(lost)


@pytest.mark.parametrize(
    ("falls", "other_stays", "counts"),
    [
        ("patient,time,recorded\np1,2014-03-02 15:00,2015-03-02 17:00", False, (1, 1, 0)),
        ("patient,time\np1,2014-03-02 15:00", False, (1, 1, 0)),
        ("patient,time,recorded\np1,2015-03-16 15:00,2015-03-02 17:00", True, (1, 1, 0)),
        ("patient,time\np1,2015-03-16 15:00", True, (0, 0, 1)),
        # The file's older history, and the falls of other people.
        ("patient,time,recorded\np1,2014-03-02 15:00,2014-03-02 17:00", False, (0, 0, 0)),
        ("patient,time\np9,2015-03-02 15:00", True, (0, 0, 0)),
    ],
)
def test_a_mistimed_report_leaves_its_likely_stay_unlabelled(site_file, falls, other_stays, counts):
    settings = {"falls": {"reports": {"falls": {"other_stays": other_stays}}}}
    stays = f"{STAYS}{FIRST}s2,p2,2015-03-20 08:00,2015-03-20 12:00\n"
    site = load_site(site_file(settings, stays=stays, falls=falls + "\n"))
    assert read_records(site).falls.lost["falls"] == counts
    assert build_windows(site).table["fall"].count() == (0 if any(counts) else 4)


def test_the_fall_of_a_faulty_stay_is_lost(build):
    stays = f"{STAYS}{FIRST}s2,p2,,2015-03-04 12:00\n"
    assert "cannot be placed" in build(stays=stays, falls="stay,time\ns2,2015-03-02 15:00\n").notes


def test_a_move_with_no_ward_makes_the_ward_unknown(build):
    moves = "01 06:00,A", "01 10:00,", "03 10:00,B", "04 12:00,"
    built = build(transfers="stay,time,ward\n" + "".join(f"s1,2015-03-{m}\n" for m in moves))
    assert (built["ward"], built["transferred"]) == ("A - - B", "no yes no yes")
    assert "after which the ward is unknown: 1." in built.notes


@pytest.mark.parametrize(
    ("role", "cell", "years", "note"),
    [
        *(("age", cell, "90.0", "masked") for cell in (">89", "> 89", "90+", "≥90", "300")),
        *(("age", cell, "90.0", "masked") for cell in ("90-99", "> 89 yrs", "90plus")),
        ("age", "85 or older", "85.0", "masked"),
        ("age", "*", "-", "hidden"),
        ("born", "1715-03-01", "90.0", "masked"),
        ("born", "1900-01-01", "-", "cannot be true"),
        ("born", "2045-01-01", "-", "cannot be true"),
        ("age", "999", "-", "cannot be true"),
    ],
)
def test_a_masked_age_is_used_and_an_impossible_one_is_reported(build, role, cell, years, note):
    built = build(stays=f"{STAYS.strip()},{role}\n{FIRST.strip()},{cell}\n")
    assert built["years"].split()[0] == years
    assert note in built.notes


@pytest.mark.parametrize(
    ("oldest", "ward", "windows"), [(89, "A", 4), (93, "A", 0), (89, "Nursery", 0)]
)
def test_an_age_of_zero_is_a_mask_only_where_the_oldest_are_missing(build, oldest, ward, windows):
    rows = zip((0, 70, oldest), (ward, "A", "A"), strict=True)
    stays = [f"{FIRST.strip().replace('1,', f'{n},')},{a},{w}" for n, (a, w) in enumerate(rows)]
    built = build(stays="\n".join([f"{STAYS.strip()},age,ward", *stays]))
    assert built["stay"].count("s0") == windows
    assert ("hidden" in built.notes) == bool(windows)


def test_a_bound_that_leaves_the_band_of_age_open_is_refused(build):
    with pytest.raises(InputError, match="is not a number"):
        build(stays=f"{STAYS.strip()},age\n{FIRST.strip()},>17\n")


def test_one_date_settles_a_column_only_in_the_order_of_the_stays(build):
    stays = (
        STAYS + "s1,p1,01.03.2015 06:00,04.03.2015 12:00\ns2,p2,13.02.2015 06:00,14.02.2015 06:30\n"
    )
    notes = "stay,code,value,time\ns1,DIZZY,,02.03.2015 06:30\ns2,WC,,{} 06:00\n"
    assert build(stays=stays, notes=notes.format("13.02.2015"))["dizziness"] == "- yes - - -"
    with pytest.raises(InputError, match=r"notes.csv, row 2: .* Set `dates"):
        build(stays=stays, notes=notes.format("02.13.2015"))


def test_many_midnights_that_are_taken_as_times_are_pointed_out(build):
    rows = "s1,WC,,2015-03-02 00:00\ns1,WC,,2015-03-02 12:00\n" * 20
    assert "at midnight, taken as true times" in build(notes="stay,code,value,time\n" + rows).notes
