"""Tiny hospitals, in which a faulty record must neither stop the run nor lower a risk unmarked."""

import re

import pandas as pd
import pytest

from fallrisk.errors import InputError
from fallrisk.etl import load_site
from fallrisk.etl.records.site_records import read_records
from fallrisk.etl.rows import Scope
from fallrisk.scoring.census import take_census
from fallrisk.scoring.requested_time import instant_of
from fallrisk.scoring.run import listed_by_row
from fallrisk.training.metadata import metadata_of

STAYS = "stay,patient,admitted,discharged,ward\ns1,p1,2015-03-01 06:00,,A\n"
OTHER = "s2,p2,2015-03-01 06:00,,A\n"
NOTES = "stay,code,time\ns1,SEEN,2015-03-02 06:00\ns2,SEEN,2015-03-02 06:00\n"
MOVES = "stay,time,ward\n"


@pytest.fixture
def census(site_file, model_a):
    """Everyone who is listed on a day, by stay."""

    def take(settings=None, day="2015-03-02", damage=None, **files):
        site = load_site(site_file(settings, **{"stays": STAYS + OTHER, "notes": NOTES} | files))
        if damage:
            damage(site.path.parent)
        time = instant_of(site, day)
        training = metadata_of(model_a).model_copy(update={"site": site.name, "baseline": None})
        taken = take_census(site, training, time, time)
        cautions = listed_by_row(taken.cautions, len(taken.trusted.table))
        unscored = taken.unscored.assign(caution="")
        rows = pd.concat([taken.trusted.table.assign(caution=cautions), unscored])
        rows = rows[rows["time"] == pd.Timestamp(time, unit="s", tz="UTC")]
        return rows.astype({"stay": "str"}).set_index("stay")

    return take


@pytest.mark.parametrize("time", ["", "soon"])
@pytest.mark.parametrize(
    ("table", "text", "concept"),
    [
        ("notes", NOTES + "s1,BZD,{}\n", "benzodiazepine"),
        ("falls", "stay,time\ns1,{}\n", "earlier_fall"),
        ("transfers", MOVES + "s1,{},B\n", "transferred"),
    ],
    ids=["notes", "falls", "transfers"],
)
def test_a_row_with_no_usable_time_is_not_read_as_no(census, table, text, concept, time):
    rows = census(**{table: text.format(time)})
    assert (rows["caution"] != "").to_dict() == {"s1": True, "s2": False}
    assert rows[concept].astype("str").fillna("-").tolist() == ["-", "no"]


def test_a_history_is_doubted_with_its_concept(census):
    history = {
        "label": "Benzodiazepine lately",
        "group": "history",
        "definition": "One was given in the last three days.",
        "states": ["no", "yes"],
        "computed": {"worst_lately": "benzodiazepine"},
        "prior": {"shares": [0.9, 0.1]},
    }
    rows = census({"concepts": {"sedated": history}}, notes=NOTES + "s1,BZD,soon\n")
    assert rows["sedated"].isna().tolist() == [True, False]


def test_a_row_that_says_nothing_needs_no_time(census):
    assert set(census(notes=NOTES + "s1,SEEN,\n")["caution"]) == {""}


def test_a_bad_row_of_an_earlier_stay_does_not_mark_this_one(census):
    stays = STAYS + "s0,p1,2014-01-01 06:00,2014-01-02 06:00,A\n"
    notes = "stay,patient,code,time\ns1,p1,SEEN,2015-03-02 06:00\n{},p1,BZD,soon\n"
    assert not census(stays=stays, notes=notes.format("s0")).loc["s1", "caution"]
    assert census(stays=stays, notes=notes.format("")).loc["s1", "caution"]


@pytest.mark.parametrize("time", ["", "soon"])
def test_a_bad_row_that_has_only_a_patient_marks_that_patient(census, time):
    notes = f"patient,code,time\np2,SEEN,2015-03-02 06:00\np1,BZD,{time}\n"
    assert (census(notes=notes)["caution"] != "").tolist() == [True, False]


@pytest.mark.parametrize("order", [1, -1])
def test_a_patient_is_listed_if_either_of_two_rows_has_them_in(census, order):
    comparators = ["s2,p2,2015-02-01 06:00,2015-02-03 06:00,A\n", OTHER][::order]
    assert "describes it" in census(stays=STAYS + "".join(comparators)).loc["s2", "no_score"]


def test_a_report_about_a_stranger_stops_nobody(census):
    assert len(census(falls="stay,time\nvisitor,2015-03-01 12:00\n")) == 2


def test_a_day_of_incidents_need_have_no_fall(census):
    settings = {"falls": {"reports": {"falls": {"keep": {"Kind": "fall"}}}}}
    assert len(census(settings, falls="stay,time,Kind\ns1,2015-03-01 12:00,burn\n")) == 2


def test_a_record_of_a_second_tool_stops_nobody(census):
    lines = "source,code,concept\nnotes,H,hendrich\nnotes,M,morse\n"
    notes = "stay,code,value,time\ns1,H,3,2015-03-02 06:00\ns2,M,25,2015-03-02 06:00\n"
    assert census(notes=notes, map=lines).loc["s1", "tool_score"] == 3


def busy(row):
    """Twenty patients a day, for the three weeks to 5 March."""
    days = pd.date_range(end="2015-03-05", periods=21).repeat(20)
    return "".join(
        row.format(n=n, day=day.date(), later=(day + pd.Timedelta(days=2)).date())
        for n, day in enumerate(days)
    )


@pytest.mark.parametrize("day", ["2015-03-07", "2015-03-12"])
def test_a_list_of_patients_stays_doubted_while_it_is_frozen(census, day):
    rows = busy("t{n},q{n},{day} 12:00,{later} 12:00,A\n")
    stays = STAYS + OTHER + re.sub(r"2015-03-0[67] 12:00", "", rows)
    assert census(stays=stays, day=day)["caution"].str.contains("list of patients").all()


def test_transfers_that_stop_are_not_read_as_no_transfer(census):
    stays = STAYS + OTHER + busy("t{n},q{n},2015-02-13 06:00,,A\n")
    moves = MOVES + busy("t{n},{day} 12:00,B\n")
    sound, frozen = (census(stays=stays, transfers=moves, day=f"2015-03-0{d}") for d in (6, 9))
    assert not sound["caution"].str.contains("transfers").any()
    assert frozen["caution"].str.contains("transfers").all()
    assert frozen["transferred"].isna().all()


@pytest.mark.parametrize(("last_dose", "sedated"), [("06 18:30", "no"), ("06 07:00", "-")])
def test_a_feed_that_stops_by_day_marks_the_evenings_admission(census, last_dose, sedated):
    hours = pd.date_range("2015-02-20 06:30", f"2015-03-{last_dose}", freq="h")
    others = "".join(f"t{n},q{n},2015-02-20 06:00,,A\n" for n in range(10))
    rows = census(
        {"schedule": {"after_admission": "2h"}, "events": {"notes": {"covers": {"stays": "all"}}}},
        day="2015-03-06 19:10",
        stays=STAYS + others + "new,p3,2015-03-06 17:10,,A\n",
        notes="stay,code,time\n" + "".join(f"t{n},BZD,{t}\n" for n in range(10) for t in hours),
    )
    assert rows["benzodiazepine"].astype("str").fillna("-").to_dict() == {"new": sedated}


@pytest.mark.parametrize("settings", [{}, {"events": None, "maps": None, "falls": None}])
def test_one_patient_and_no_records(census, settings):
    rows = census(settings, stays=STAYS, notes="stay,code,time\n")
    assert rows["benzodiazepine"].isna().to_dict() == {"s1": True}


def marked(rows):
    return rows.index[rows["caution"].fillna("").str.contains("could not be read")].tolist()


@pytest.fixture
def damaged(census):
    """The census after one of the site's files has been given these bytes, or removed."""

    def take(name, content, **files):
        def damage(folder):
            (file := folder / f"{name}.csv").unlink()
            if content is not None:
                file.write_bytes(content)

        return census(damage=damage, **files)

    return take


DOSE = b"s2,BZD,2015-03-02 06:00\n"


@pytest.mark.parametrize(
    ("row", "whose"),
    [
        (b"s1,BZD\xb0,2015-03-02 06:00\n", ["s1"]),
        (b"s1,B\0ZD,2015-03-02 06:00\n", ["s1"]),
        (b's1,"BZD,2015-03-02 06:00\n', ["s1"]),
        (b"s1,BZD,a,b,c,2015-03-02 06:00\n", ["s1"]),
        (b"old,BZD\xb0,2015-03-02 06:00\n", []),
        (b"s\xb01,BZD,2015-03-02 06:00\n", ["s1", "s2"]),
        (b"D,2015-03-02 06:00\n", ["s1", "s2"]),
        (b",BZD,soon\n", ["s1", "s2"]),
        (b"s2,SEEN,2015-0s1,BZD,2015-03-02 06:00\n", ["s1", "s2"]),
    ],
)
def test_a_damaged_row_marks_whoever_it_may_be_about(damaged, row, whose):
    rows = damaged("notes", NOTES.encode() + row + DOSE)
    assert marked(rows) == whose
    expected = ["-" if "s1" in whose else "no", "yes"]
    assert rows["benzodiazepine"].astype("str").fillna("-").tolist() == expected


def test_a_file_that_ends_inside_a_row_may_have_lost_anybodys(damaged):
    assert marked(damaged("notes", NOTES.encode() + b"s1,BZ")) == ["s1", "s2"]


@pytest.mark.parametrize(
    "content",
    [None, b"", b"stay,when\ns1,2015-03-01 12:00\n", b"<html>Try later</html>\n", b"\x89\xff\0\1"],
)
@pytest.mark.parametrize(
    ("name", "concept"),
    [("notes", "benzodiazepine"), ("falls", "earlier_fall"), ("transfers", "transferred")],
)
def test_a_source_that_is_lost_marks_everyone_and_proves_nothing(damaged, name, concept, content):
    rows = damaged(name, content, transfers=MOVES)
    assert marked(rows) == ["s1", "s2"]
    assert rows[concept].isna().all()


def test_a_source_of_records_with_only_a_header_proves_nothing(census):
    settings = {"events": {"notes": {"covers": {"stays": "all", "silence": "any"}}}}
    rows = census(settings, notes="stay,code,time\n")
    assert marked(rows) == ["s1", "s2"]
    assert rows["benzodiazepine"].isna().all()


@pytest.mark.parametrize(
    ("row", "listed", "whose"),
    [
        (b"s2,p2,2015-03-01 06:00,,\xc4\n", ["s1", "s2"], ["s2"]),
        (b's2,p2,2015-03-01 06:00,,"A\n', ["s1", "s2"], ["s2"]),
        (b"s\xb02,p2,2015-03-01 06:00,,A\n", ["s1", "s2"], ["s1"]),
        (b"s2,p2,2015-03-01 06:00\n", ["s1", "s2"], ["s1"]),
    ],
)
def test_a_damaged_stay_is_listed_or_else_everyone_is_told(damaged, row, listed, whose):
    rows = damaged("stays", STAYS.encode() + row)
    assert (sorted(rows.index), marked(rows)) == (listed, whose)


def test_without_the_stays_there_is_no_list(damaged):
    with pytest.raises(InputError, match="the file is empty"):
        damaged("stays", b"")


def test_every_row_is_in_the_account_even_if_one_file_of_several_is_lost(site_file):
    path = site_file({"events": {"notes": {"file": "notes*.csv"}}}, notes=NOTES + 's1,"BZD,\ns1\n')
    path.with_name("notes2.csv").touch()
    account = read_records(load_site(path), Scope(skip_bad_rows=True)).account
    notes = account.table().query("source == 'notes'").set_index("fate")["rows"]
    assert (notes["it cannot be read"], notes.sum()) == (2, 4)
    assert ("notes", "") in account.unreadable_ids
