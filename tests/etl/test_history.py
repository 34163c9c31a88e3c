"""Concepts that are another's history."""

import pytest

from fallrisk.errors import InputError

STAYS = "stay,patient,admitted,discharged\ns1,p1,2015-03-01 06:00,2015-03-06 12:00\n"
NOTES = "stay,code,value,time\ns1,DIZZY,,2015-03-01 12:00\ns1,DIZZY,no,2015-03-02 12:00\n"


def test_a_finding_is_remembered_for_three_more_days(build):
    built = build(stays=STAYS, notes=NOTES)
    assert built["dizziness"] == "- yes no - - -"
    assert built["dizziness_lately"] == "- yes yes yes yes no"


def test_days_before_the_period_are_history_and_their_records_are_used(build):
    built = build({"period": {"from": "2015-03-05"}}, stays=STAYS, notes=NOTES)
    assert built["dizziness_lately"] == "yes no"
    assert built.dispositions("notes") == {"used": 2}


def test_a_retracted_record_leaves_the_history_from_then_on(build):
    notes = "stay,code,time,retracted\ns1,DIZZY,2015-03-01 12:00,2015-03-03 12:00\n"
    assert build(stays=STAYS, notes=notes)["dizziness_lately"] == "- yes yes - - -"


def test_a_concept_that_is_left_out_has_no_history(build):
    assert build({"leave_out": "dizziness"}, notes=NOTES)["dizziness_lately"] == "- - - -"


@pytest.mark.parametrize(
    ("origin", "message"),
    [("dizzyness", "no concept"), ("gait", "same `states`"), ("fall", "read from records")],
)
def test_a_history_needs_a_recorded_concept_with_its_states(build, origin, message):
    with pytest.raises(InputError, match=message):
        build({"concepts": {"dizziness_lately": {"computed": {"worst_lately": origin}}}})
