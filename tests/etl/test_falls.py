"""Reports to falls, and falls to labels."""

import pytest

from fallrisk.errors import InputError


def reports(*times):
    return "stay,time\n" + "".join(f"s1,2015-03-{time}\n" for time in times)


@pytest.mark.parametrize(
    ("incidents", "review", "falls"),
    [
        (["02 15:00"], ["02 15:00"], "0 1 0 0"),
        (["02 08:00"], ["02 06:00"], "1 0 0 0"),
        (["02 08:01"], ["02 06:00"], "1 1 0 0"),
        (["02 15:00"], ["02"], "0 1 0 0"),
        (["02 15:00", "02 15:00"], [], "0 1 0 0"),
        (["02 15:00", "02 15:30"], ["02 15:10"], "0 2 0 0"),
    ],
)
def test_reports_of_one_fall_are_merged(build, incidents, review, falls):
    built = build(falls=reports(*incidents), review=reports(*review))
    assert built["falls"] == falls
    assert built.dispositions("all reports") == {"used": sum(map(int, falls.split()))}


def test_a_merged_fall_has_the_worst_injury(build):
    built = build(
        {"falls": {"reports": {"review": {"injury_levels": {"Fracture": "major"}}}}},
        falls="stay,time,injury\ns1,2015-03-02 15:00,Minor\n",
        review="stay,time,injury\ns1,2015-03-02 15:30,fracture\n",
    )
    assert built["injury"] == "- major - -"
    assert built.dispositions("review") == {"used": 0, "it is merged with another report": 1}


def test_an_unknown_injury_level_is_refused(build):
    with pytest.raises(InputError, match=r"falls\.csv, row 2: 'bruise' is not an injury level"):
        build(falls="stay,time,injury\ns1,2015-03-02 15:00,bruise\n")


def test_a_fall_with_only_a_date_counts_once_and_leaves_the_other_window_unknown(build):
    built = build(falls=reports("02"))
    assert (built["fall"], built["falls"]) == ("yes - no no", "1 0 0 0")


def test_a_fall_on_the_day_of_an_admission_with_only_a_date_is_history(build):
    built = build(
        stays="stay,patient,admitted,discharged\ns1,p1,2015-03-01,2015-03-03\n",
        falls=reports("01 15:00"),
    )
    assert built["earlier_fall"] == "yes yes"
    assert built.dispositions("all reports")["it came before its stay's first prediction time"] == 1


def test_overlapping_windows_count_a_fall_once(build):
    built = build({"schedule": {"length": "48h"}}, falls=reports("02 15:00"))
    assert (built["fall"], built["falls"]) == ("yes yes no no", "0 1 0 0")


def test_labels_are_unknown_where_reports_are_not_complete(build):
    assert build({"falls": {"complete": {"until": "2015-03-03"}}})["fall"] == "no no - -"
    built = build({"falls": None})
    assert built["fall"] == built["earlier_fall"] == "- - - -"


def test_a_fall_stands_even_if_it_sent_the_patient_to_another_ward(build):
    built = build(
        {"falls": {"complete": {"wards": "a"}}},
        transfers="stay,time,ward\ns1,2015-03-01 06:00,A\ns1,2015-03-02 15:00,ICU\n",
        falls=reports("02 15:00", "03 15:00"),
    )
    assert (built["fall"], built["falls"]) == ("no yes - -", "0 1 0 0")


def test_reports_that_mostly_miss_their_stays_are_refused(build):
    with pytest.raises(InputError, match="11 of 12 reports are timed outside their stay"):
        build(falls=reports("02 15:00", *(f"{day} 15:00" for day in range(10, 21))))


@pytest.mark.parametrize(("until", "doubted"), [("2015-06-30", True), ("2015-03-31", False)])
def test_months_without_a_report_are_doubted(build, until, doubted):
    falls = [f"{day:02} {hour}:00" for day in range(1, 31) for hour in (10, 20)]
    built = build(
        {"falls": {"complete": {"until": until}}},
        stays="stay,patient,admitted,discharged\ns1,p1,2015-03-01 06:00,2015-06-30 12:00\n",
        falls=reports(*falls),
    )
    assert ("falls: none from 2015-03-31 to 2015-06-30" in built.notes) == doubted
    assert ("falls: none" in built.notes) == doubted
