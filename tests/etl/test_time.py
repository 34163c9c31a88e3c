"""What is known when."""

import pytest

from fallrisk.errors import InputError
from fallrisk.etl import build_windows, load_site
from fallrisk.etl.windows import schedule

STAYS = "stay,patient,admitted,discharged\n"


@pytest.mark.parametrize(
    ("clock", "dizziness", "fall", "earlier_fall"),
    [
        ("06:59:59", "- yes - -", "yes no no no", "no yes yes yes"),
        ("07:00:00", "- yes - -", "yes no no no", "no yes yes yes"),
        ("07:00:00.2", "- - yes -", "no yes no no", "no no yes yes"),
        ("07:00:01", "- - yes -", "no yes no no", "no no yes yes"),
    ],
)
def test_nothing_is_both_input_and_outcome(build, clock, dizziness, fall, earlier_fall):
    built = build(
        notes=f"stay,code,time\ns1,DIZZY,2015-03-02 {clock}\n",
        falls=f"stay,time\ns1,2015-03-02 {clock}\n",
    )
    assert set(built.table["time"].dt.strftime("%T %z")) == {"07:00:00 +0900"}
    assert (built["dizziness"], built["fall"]) == (dizziness, fall)
    assert built["earlier_fall"] == earlier_fall


def test_a_late_entry_is_unused_until_it_is_recorded(build):
    built = build(
        notes="stay,code,time,recorded\ns1,GAIT,2015-03-02 06:00,2015-03-02 09:00\n",
        map="source,code,concept,state\nnotes,GAIT,gait,weak\n",
    )
    assert built["gait"] == "- - weak weak"


@pytest.mark.parametrize("day", ["2015-03-02", "2015-03-02 00:00:00", "2015-03-02T00:00+09:00"])
def test_a_note_with_only_a_date_is_not_known_before_that_days_fall(build, day):
    built = build(
        notes=f"stay,code,time\ns1,DIZZY,{day}\n", falls="stay,time\ns1,2015-03-02 15:00\n"
    )
    assert (built["fall"], built["dizziness"]) == ("no yes no no", "- - yes -")
    assert "notes: `time` cells with only a date: 1." in built.notes


def test_one_true_time_does_not_turn_a_column_of_dates_into_midnights(build):
    notes = "stay,code,time\n" + 9 * "s1,DIZZY,2015-03-02 00:00\n" + "s1,X,2015-03-03 10:15\n"
    assert build(notes=notes)["dizziness"] == "- - yes -"


def test_a_midnight_among_other_times_is_a_time(build):
    notes = "stay,code,time\ns1,DIZZY,2015-03-02 00:00\ns1,X,2015-03-02 12:00\n"
    assert build(notes=notes)["dizziness"] == "- yes - -"


def test_a_repeated_local_time_is_the_later_and_is_counted(build):
    built = build(
        {"time_zone": "America/Edmonton", "schedule": {"after_admission": "0m"}},
        stays=STAYS + "s1,p1,2018-11-04 01:31,2018-11-04 06:00\n",
    )
    assert built["time"] == "2018-11-04 01:31:00-07:00"
    assert "`admitted` times at a change of the clocks, taken as the later: 1." in built.notes


def test_the_day_on_which_the_clocks_go_back_has_25_hours(build):
    table = build(
        {"time_zone": "America/Edmonton"}, stays=STAYS + "s1,p1,2018-11-02 06:00,2018-11-05 07:00\n"
    ).table
    assert list((table["end"] - table["time"]).dt.total_seconds() / 3600) == [24, 25, 24]


def test_offsets_are_honoured(build):
    notes = "stay,code,value,time\n"
    notes += "s1,DIZZY,yes,2015-03-02T07:00+02:00\ns1,DIZZY,no,2015-03-02T07:01+01:00\n"
    assert build({"time_zone": "Europe/Paris"}, notes=notes)["dizziness"] == "- yes no -"


@pytest.mark.parametrize(
    ("start", "stop", "expected"),
    [
        ("2015-03-01 06:30", "2015-03-01 12:00", "yes yes no no"),
        ("2015-03-01 06:30", "", "yes yes yes yes"),
        ("2015-03-01 06:30", "9999-12-31", "yes yes yes yes"),
        ("2015-03-01 06:30", "1900-01-01 00:00", "yes yes yes yes"),
        ("2015-03-02 06:30", "2015-03-02 05:00", "no no no no"),
        ("2015-03-01", "2015-03-01 12:00", "no yes no no"),
    ],
)
def test_an_order_holds_until_a_day_after_its_stop(build, start, stop, expected):
    built = build(
        {"events": {"notes": {"covers": {"stays": "all", "silence": "any"}}}},
        notes=f"stay,code,time,stop\ns1,BZD,{start},{stop}\n",
    )
    assert built["benzodiazepine"] == expected


def test_a_cancellation_needs_no_time_or_code_of_its_own(build):
    built = build(
        notes="stay,id,code,time,recorded\n"
        "s1,a,CA,2015-03-01 06:30,2015-03-01 06:30\ns1,a,,,2015-03-02 10:00\n",
        map="source,code,concept\nnotes,CA,cancer\n",
    )
    assert built["cancer"] == "yes yes - -"


def test_what_is_coded_at_discharge_says_nothing_during_the_stay(build):
    covers = {"stays": "all", "silence": "any"}
    source = {"system": "ICD-10", "known_at": "discharge", "covers": covers}
    built = build({"events": {"drugs": source}}, drugs="stay,code\ns1,C50.9\n")
    assert built["cancer"] == "- - - -"


def test_repeats_count_once_unless_they_have_only_a_date(build):
    notes = "stay,code,time\n" + 4 * "s1,WC,2015-03-01 12:00\n" + 4 * "s1,WC,2015-03-02\n"
    assert build(notes=notes)["toilet_visits"] == "- under_4 from_4 -"


def test_retracting_one_of_two_repeats_changes_no_earlier_count(build):
    rows = [f"s1,WC,2015-03-01 1{hour}:00,\n" for hour in "012"]
    rows.append("s1,WC,2015-03-01 10:00,2015-03-03 12:00\n")
    assert build(notes="stay,code,time,retracted\n" + "".join(rows))["toilet_visits"] == (
        "- under_4 - -"
    )


def test_open_stays_run_to_the_last_movement_or_the_periods_end(build):
    stays = STAYS + "s1,p1,2015-03-01 06:00,\ns2,p2,2015-03-01 08:00,2015-03-02 09:00\n"
    assert build(stays=stays)["stay"] == "s1 s1 s2"
    assert build({"period": {"until": "2015-03-03"}}, stays=stays)["stay"] == "s1 s1 s1 s2"


def test_no_stay_has_windows_beyond_ten_years(build):
    stays = STAYS + "s1,p1,1995-03-01 06:00,\ns2,p2,2000-03-01 06:00,2015-03-02 09:00\n"
    built = build({"period": {"until": "9999-12-31"}}, stays=stays)
    assert (len(built.table), built.dispositions("stays")["it lasts over 10 years"]) == (3660, 1)


def test_too_many_windows_are_refused(build, monkeypatch):
    monkeypatch.setattr(schedule, "MOST_WINDOWS", 3)
    with pytest.raises(InputError, match="make 4 windows, and the limit is 3"):
        build()


@pytest.mark.parametrize("between", [(0, 0), (2**31, 2**31), (2**31, 0)])
def test_a_time_when_nobody_is_in_gives_an_empty_table(site_file, between):
    site = load_site(site_file(falls="stay,time\ns1,2015-03-02 15:00\n"))
    table = build_windows(site, between).table
    assert table.empty
    assert list(table.columns) == list(build_windows(site).table.columns)


def test_the_cohort_is_judged_at_each_prediction_time(build):
    built = build(
        {"cohort": {"exclude_departments": "psychiatry"}},
        stays="stay,patient,admitted,discharged,born,department\n"
        "s1,p1,2015-03-01 06:00,2015-03-04 12:00,1997-03-02,Medicine\n"
        "s2,p2,2015-03-01 06:00,2015-03-01 12:00,1900-01-01,Medicine\n",
        transfers="stay,time,ward,department\ns1,2015-03-02 10:00,P,Psychiatry\n"
        "s1,2015-03-03 10:00,Q,\n",
    )
    assert (built["stay"], built["age"]) == ("s1 s2", "under_50 -")
    assert list(built.windows.excluded["reason"]) == [
        "the patient is under 18",
        *2 * ["the department is excluded"],
    ]
