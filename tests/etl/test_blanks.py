"""Where no record means `no`, and where it means that nobody knows."""

import pytest

from fallrisk.errors import InputError
from fallrisk.etl.notices import WindowNote

TWO_STAYS = "stay,patient,admitted,discharged\n" + "".join(
    f"s{n},p{n},2015-03-01 06:00,2015-03-04 12:00\n" for n in (1, 2)
)
DAILY = "stay,code,time\n" + "".join(f"s1,OTHER,2015-03-0{day} 06:30\n" for day in "1234")


def test_no_drug_is_no_but_no_assessment_is_missing(build):
    built = build(notes=DAILY)
    assert (built["benzodiazepine"], built["dizziness"]) == ("no no no no", "- - - -")
    assert "No record mentions benzodiazepine, toilet_visits," in built.notes


def test_a_concept_that_nothing_maps_to_is_never_observed(build):
    built = build({"leave_out": "toilet_visits"}, notes=DAILY)
    known = built.windows.concepts.set_index("concept")["known"]
    assert list(known[["opioid", "toilet_visits", "benzodiazepine"]]) == [0, 0, 1]


@pytest.mark.parametrize(
    ("covers", "expected"),
    [
        ({}, "no no no no - - - -"),
        ({"stays": "all"}, "no no no no no no no no"),
        ({"from": "2015-03-02", "until": "2015-03-03"}, "- - no - - - - -"),
    ],
)
def test_a_source_covers_only_what_it_is_said_to(build, covers, expected):
    built = build({"events": {"notes": {"covers": covers}}}, stays=TWO_STAYS, notes=DAILY)
    assert built["benzodiazepine"] == expected


def silences(built):
    return {n.source: n.count for n in built.windows.notices if n.kind is WindowNote.SILENT}


def test_a_feed_that_stops_is_not_read_as_no_sedatives(build):
    built = build(notes=DAILY.partition("s1,OTHER,2015-03-03")[0])
    assert (built["benzodiazepine"], silences(built)) == ("no no - -", {"notes": 2})


def test_a_source_that_may_always_be_quiet_is_not_reported_as_heard_from(build):
    assert silences(build({"events": {"notes": {"covers": {"silence": "any"}}}})) == {}


def test_rows_that_keep_leaves_out_do_not_hide_that_a_feed_stopped(build):
    notes = "stay,code,time,Kind\ns1,OTHER,2015-03-01 06:30,drug\ns1,OTHER,2015-03-02 06:30,lab\n"
    built = build({"events": {"notes": {"keep": {"kind": ["DRUG", "infusoin"]}}}}, notes=notes)
    assert built["benzodiazepine"] == "no - - -"
    assert built.dispositions("notes")["`keep` leaves out its kind"] == 1
    assert "notes: no kind is infusoin." in built.notes


def test_a_keep_that_leaves_nothing_is_refused(build):
    with pytest.raises(InputError, match=r"`keep` leaves no row of falls.*'Kind'"):
        build(
            {"falls": {"reports": {"falls": {"keep": {"Kind": "fall"}}}}},
            falls="stay,time,Kind\ns1,2015-03-02 15:00,Patient fall\n",
        )


def test_local_codes_declared_as_a_standard_do_not_read_as_no_drugs(build):
    drugs = "stay,code,time\n" + "".join(f"s1,D{n},2015-03-01 06:30\n" for n in range(20))
    built = build({"events": {"drugs": {"system": "ATC"}}}, drugs=drugs)
    assert built["opioid"] == "- - - -"
    assert "drugs: it is taken to cover nothing" in built.notes
    assert len(built.windows.unmapped) == 20


def test_an_empty_fact_is_missing(build):
    built = build(
        {"stays": {"facts": "Urgent"}},
        stays="stay,patient,admitted,discharged,Urgent\n"
        + "".join(
            f"s{n},p{n},2015-03-01 06:00,2015-03-01 12:00,{cell}\n"
            for n, cell in enumerate(["t", "f", ""])
        ),
        map="source,code,concept\nstays,urgent,emergency_admission\n",
    )
    assert built["emergency_admission"] == "yes no -"


def test_na_and_none_are_real_values(build):
    built = build(
        notes="stay,code,value,time\ns1,NA,120,2015-03-01 06:30\ns1,AID,None,2015-03-01 06:30\n",
        map="source,code,value,concept,state\n"
        "notes,NA,<125,confusion,yes\nnotes,AID,None,walking_aid,no\n",
    )
    assert (built["confusion"], built["walking_aid"]) == ("yes - - -", "no no no no")


def test_codes_keep_their_zeros_and_what_is_not_mapped_is_listed(build):
    said = ["0150,", "150,", "150,", ",", "PAIN,11", "PAIN,sore"]
    built = build(
        notes="stay,code,value,time\n" + "".join(f"s1,{s},2015-03-01 06:30\n" for s in said),
        map="source,code,concept\nnotes,0150,dizziness\nnotes,PAIN,pain\n",
    )
    assert (built["dizziness"], built["pain"]) == ("yes - - -", "- - - -")
    assert built.windows.unmapped.drop(columns="system").to_numpy().tolist() == [
        ["notes", "150", "", "its code is not in the map", 2],
        ["notes", "PAIN", "11", "its number is not plausible", 1],
        ["notes", "PAIN", "sore", "its value is not in the map", 1],
    ]
    assert built.dispositions("notes")["it has no code"] == 1


def test_a_negated_column_takes_only_yes_or_no(build):
    notes = "stay,code,negated,time\ns1,DIZZY,{},2015-03-01 06:30\n"
    assert build(notes=notes.format("TRUE"))["dizziness"] == "no - - -"
    with pytest.raises(InputError, match="row 2: the `negated` column holds 'denies'"):
        build(notes=notes.format("denies"))


def test_records_that_mostly_miss_their_stays_are_doubted(build):
    assert "most records are timed outside" in build(notes=DAILY.replace("-03-", "-04-")).notes
    assert "outside" not in build(notes=DAILY).notes


def test_a_later_mapped_code_does_not_make_earlier_unread_days_no(build):
    drugs = "stay,code,time\n" + "".join(f"s1,D{n},2015-03-01 06:30\n" for n in range(20))
    built = build(
        {"events": {"drugs": {"system": "ATC"}}}, drugs=drugs + "s1,N05BA06,2015-03-03 06:00\n"
    )
    assert built["opioid"].startswith("- - no")


def test_a_short_period_is_told_of_concepts_that_no_record_mentions(build):
    period = {"period": {"from": "2015-03-01", "until": "2015-03-04"}}
    notes = "stay,code,value,time\ns1,DIZZY,,2015-03-01 06:30\n"
    assert "No record mentions benzodiazepine" in build(period, notes=notes).notes
