"""What is not understood becomes unknown. The stay has windows at 07:00 on 1 to 4 March."""

import random

import pandas as pd
import pytest

import fallrisk
from fallrisk.concept_maps import Miss
from fallrisk.errors import InputError
from fallrisk.etl import build_windows, load_site

MAP = "source,code,value,concept,state\n"
GAIT = MAP + "notes,G,steady,gait,normal\nnotes,G,slow,gait,weak\n"
WITH_UNITS = "code,value,unit"
ALWAYS = {"covers": {"silence": "any", "stays": "all"}}
WORKING = {"events": {"notes": ALWAYS}}


def notes(*rows, header="code,value"):
    """Each row starts with its day and hour."""
    lines = (f"s1,2015-03-0{row[0]} {row[2:4]}:00,{row[5:]}\n" for row in rows)
    return f"stay,time,{header}\n" + "".join(lines)


def unclear(built):
    return sorted(built.windows.unclear.itertuples(index=False, name=None))


def sodium(**fields):
    concept = {
        "label": "Sodium",
        "group": "assessment",
        "definition": "Sodium.",
        "states": ["normal", "low"],
        "time": {"rule": "latest", "holds": "24h"},
        "prior": {"shares": [0.9, 0.1]},
    }
    return {"concepts": {"sodium": concept | fields}}


def latest(built):
    summaries = built.windows.measurements.summaries.sort_values(["measurement", "window"])
    return summaries["latest"].tolist()


def test_an_older_value_does_not_stand_in_for_one_that_is_not_understood(build):
    built = build(WORKING, map=GAIT, notes=notes("1 06 G,steady", "2 06 G,wobbly", "4 06 G,slow"))
    assert built["gait"] == built["gait_lately"] == "normal - - weak"
    assert built["gait (charted)"] == "yes - - yes"
    assert unclear(built) == [(w, c, "notes") for w in (1, 2) for c in ("gait", "gait_lately")]
    assert built.windows.unmapped[["code", "value"]].to_numpy().tolist() == [["G", "wobbly"]]
    assert "not understood" in built.notes


def test_not_assessed_keeps_an_older_value_and_proves_no_absence(build):
    lines = GAIT + "notes,A,,bed_alarm,\n"
    built = build(WORKING, map=lines, notes=notes("1 06 G,slow", "2 06 G,UTA", "2 06 A,UNK"))
    assert built["gait"] == "weak weak weak -"
    assert built["gait (charted)"] == "yes yes yes -"
    assert built["bed_alarm"] == "no - no no"
    assert not unclear(built)


@pytest.mark.parametrize("rule", ["latest", "any", "worst"])
def test_against_a_naive_reading(build, rule):
    generator, hours = random.Random(rule), range(0, 80, 4)
    start = pd.Timestamp("2015-03-01 06:00")
    records = {
        f"s{n:02}": [
            (generator.choice(hours), generator.choice(["ja", "nee", "nee", "zzz", "UNK"]))
            for _ in range(generator.randrange(8))
        ]
        for n in range(80)
    }
    stays = "".join(f"{s},{s},{start},2015-03-04 12:00\n" for s in records)
    rows = "".join(
        f"{stay},A,{value},{start + pd.Timedelta(hours=hour)}\n"
        for stay, own in records.items()
        for hour, value in own
    )
    built = build(
        WORKING | {"concepts": {"bed_alarm": {"time": {"rule": rule}}}},
        stays="stay,patient,admitted,discharged\n" + stays,
        notes="stay,code,value,time\n" + rows,
        map=MAP + "notes,A,,bed_alarm,\n",
    )
    expected, in_doubt = [], []
    for own in records.values():
        for now in (1, 25, 49, 73):
            held = [(hour, value) for hour, value in own if 0 <= now - hour < 24]
            answers = [(hour, value) for hour, value in held if value != "UNK"]
            last = max((hour for hour, _ in answers), default=0) if rule == "latest" else 0
            values = {value for hour, value in answers if hour >= last}
            is_unclear = "zzz" in values and "ja" not in values
            in_doubt += [(len(expected), "bed_alarm", "notes")] * is_unclear
            is_open = is_unclear or (held and not answers)
            expected.append("yes" if "ja" in values else "-" if is_open else "no")
    assert built["bed_alarm"].split() == expected
    assert unclear(built) == in_doubt


def test_a_retracted_record_leaves_no_doubt(build):
    rows = notes("1 06 G,steady,", "2 06 G,wobbly,2015-03-02 12:00", header="code,value,retracted")
    built = build(map=GAIT, notes=rows)
    assert built["gait"] == "normal - normal -"
    assert built["gait_lately"] == "normal - normal normal"


def test_a_tool_has_no_total_while_its_newest_record_is_not_understood(build):
    items = ["history", "agitation", "vision", "toileting", "mobility"]
    lines = MAP + "notes,T,,stratify,\n" + "".join(f"notes,{i},,stratify.{i},\n" for i in items)
    rows = ["1 06 T,0", "2 05 T,0", "2 06 vision,poor", "3 05 T,3 (High)"]
    rows += [*(f"3 06 {item},1" for item in items), "4 05 vision,7", "4 06 history,0"]
    built = build(map=lines, notes=notes(*rows))
    assert built["stratify"] == "low - high -"
    assert built["tool_score"] == "0.0 - 5.0 -"


def test_a_value_that_repeats_its_label_is_the_finding(build):
    rows = "1 06 D1,Giddy,giddy", "2 06 D2,Faint,giddy", "3 06 D3,No,no"
    built = build(map=MAP + "notes,D*,,dizziness,\n", notes=notes(*rows, header="code,label,value"))
    assert built["dizziness"] == "yes - no -"


def test_a_number_takes_bounds_and_thousands(build):
    rows = notes("1 06 N,5.5", "2 06 N,<20", '3 06 N,"1,001"', "4 06 N,clotted")
    built = build({"numbers": {"ck": {"label": "CK"}}}, map=MAP + "notes,N,,ck,\n", notes=rows)
    assert latest(built) == pytest.approx([5.5, 20, 1001, float("nan")], rel=1e-5, nan_ok=True)
    assert latest(built)[1] < 20
    assert unclear(built) == [(3, "ck", "notes")]


def test_an_unmapped_code_takes_bounds_and_thousands_and_keeps_units_apart(build):
    rows = "1 06 N,5.5,U/L", "2 06 N,>=20,u/l", '3 06 N,"1,001 U/L",', "4 06 N,2,ukat/L"
    learning = {"events": {"notes": {"unmapped": "learn"}}}
    built = build(learning, notes=notes(*rows, header=WITH_UNITS))
    assert list(built.windows.measurements.about.index) == ["notes: n in u/l", "notes: n in ukat/l"]
    assert latest(built) == [5.5, 20, 1001, 1001, 2]


RANGES = MAP + "notes,NA,<135,sodium,low\nnotes,NA,>=135,sodium,normal\n"
IN_UNITS = "1 06 NA,140,mmol/L", "2 06 NA,0.14,mol/L", "3 06 NA,140,mEq/L", "4 06 NA,120,"


def test_numbers_are_converted_to_the_stated_unit_or_not_used(build):
    rows = notes(*IN_UNITS, header=WITH_UNITS)
    built = build(sodium(unit="mmol/L"), map=RANGES, notes=rows)
    assert built["sodium"] == "normal normal - low"
    assert built.dispositions("notes")[Miss.UNIT] == 1
    assert built.windows.unmapped["value"].tolist() == ["140 mEq/L"]
    built = build(sodium(unit="mmol/L", other_units={"mEq/L": 1}), map=RANGES, notes=rows)
    assert built["sodium"] == "normal normal normal low"


def test_no_unit_is_chosen_among_several(build, site_file):
    built = build(sodium(), map=RANGES, notes=notes(*IN_UNITS, header=WITH_UNITS))
    assert built["sodium"] == "- - - -"
    assert built.dispositions("notes") == {"used": 0, Miss.UNSTATED_UNIT: 4}
    assert "units vary" in built.notes
    # A few days may show only one of them.
    site = load_site(site_file(sodium(), map=RANGES, notes=notes(IN_UNITS[1], header=WITH_UNITS)))
    assert not build_windows(site.with_units(built.windows.units)).table["sodium"].count()


def test_a_unit_in_a_cell_needs_a_stated_one(build):
    rows = notes("1 06 NA,140", "2 06 NA,0.14 mol/L")
    assert build(sodium(), map=RANGES, notes=rows)["sodium"] == "normal - - -"
    assert build(sodium(unit="mmol/L"), map=RANGES, notes=rows)["sodium"] == "normal normal - -"


def test_a_negated_record_needs_no_known_value(build):
    built = build(notes=notes("1 06 DIZZY,on standing,yes", header="code,value,negated"))
    assert built["dizziness"] == "no - - -"


def test_the_units_of_training_can_be_held_to(build, site_file):
    rows = notes("1 06 NA,140,mmol/L", "2 06 NA,120,", header=WITH_UNITS)
    trained = build(sodium(), map=RANGES, notes=rows)
    assert trained["sodium"] == "normal low - -"
    site = load_site(site_file(sodium(), map=RANGES, notes=notes("1 06 NA,0.14 mol/L")))
    assert build_windows(site.with_units(trained.windows.units)).table["sodium"][0] == "normal"


def test_two_sources_must_agree_on_a_numbers_unit(build):
    files = {"notes": notes("1 06 T,37,°C", header=WITH_UNITS)}
    files["drugs"] = notes("1 06 T,99,°F", header=WITH_UNITS)
    files["map"] = MAP + "notes,T,,heat,\ndrugs,T,,heat,\n"
    with pytest.raises(InputError, match="heat in different units"):
        build({"numbers": {"heat": {"label": "Temperature"}}}, **files)
    built = build({"numbers": {"heat": {"label": "Temperature", "unit": "Cel"}}}, **files)
    assert latest(built)[0] == pytest.approx(37.2222, abs=1e-4)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cuts": [135]}, "low normal low -"),
        ({"cuts": [135], "states": ["no", "yes"], "lower_is_worse": True}, "yes no yes -"),
        ({"cuts": [135], "states": ["normal", "high"]}, "normal high normal -"),
        (
            {"cuts": [135, 125], "states": ["a", "b", "c"], "prior": {"shares": [0.5, 0.25, 0.25]}},
            "b a c -",
        ),
    ],
)
def test_cuts_may_run_downwards(build, fields, expected):
    rows = notes("1 06 NA,126", "2 06 NA,135", "3 06 NA,<120")
    assert (
        build(sodium(**fields), map=MAP + "notes,NA,,sodium,\n", notes=rows)["sodium"] == expected
    )


def test_a_flowsheet_proves_no_drug_absent_beside_a_drug_feed(build):
    files = {"map": GAIT + "notes,PCA,morphine,opioid,yes\ndrugs,OXY,,opioid,\n"}
    files["notes"] = notes("1 06 G,slow", "2 06 G,slow", "3 06 PCA,morphine")
    files["drugs"] = notes("1 06 OTHER,", "4 06 OTHER,")
    assert build(**files)["opioid"] == "no - yes no"
    alone = build(map=GAIT + "notes,PCA,morphine,opioid,yes\n", notes=files["notes"])
    assert alone["opioid"] == "- - yes -"


def test_nothing_is_absent_while_one_of_its_sources_is_down(build):
    files = {"map": MAP + "notes,A,,bed_alarm,\ndrugs,A,,bed_alarm,\n"}
    files["notes"] = notes(*(f"{day} 06 X," for day in "1234"))
    files["drugs"] = notes("1 06 X,", "4 06 X,")
    assert build(**files)["bed_alarm"] == "no - - no"
    retired = {"events": {"drugs": {"covers": {"until": "2015-03-02"}}}}
    assert build(retired, **files)["bed_alarm"] == "no - no no"


def test_a_source_may_say_which_concepts_it_would_always_show(build):
    lines = MAP + "notes,PCA,,opioid,\nnotes,A,,bed_alarm,\n"

    def covering(name):
        settings = {"events": {"notes": {"covers": ALWAYS["covers"] | {"concepts": [name]}}}}
        return build(settings, map=lines, notes=notes("2 06 PCA,"))

    built = covering("bed_alarm")
    assert (built["opioid"], built["bed_alarm"]) == ("- yes - -", "no no no no")
    with pytest.raises(InputError, match="none of its codes is mapped to 'alarm'"):
        covering("alarm")


def test_a_trace_says_what_is_not_understood(site_file):
    site = site_file(map=GAIT, notes=notes("1 06 G,steady", "2 06 G,wobbly"))
    traced = fallrisk.trace(site, "s1", at="2015-03-02")
    assert (
        traced.states.set_index("concept")["why"]["gait"] == "a record in notes is not understood"
    )
    assert traced.records["standing"].tolist() == [
        "holds, but another decides",
        f"not understood: {Miss.VALUE}",
    ]


def test_a_trace_of_a_stay_with_no_finding(site_file):
    traced = fallrisk.trace(site_file(notes=notes("1 06 PULSE,80")), "s1", at="2015-03-01")
    assert traced.records["standing"].tolist() == [f"set aside: {Miss.CODE}"]


def test_suggestions_do_what_they_show(site_file):
    rows = (
        "1 06 어지러움,무",
        "1 06 Pain location,knee",
        "1 06 Lorazepam,1 mg",
        "1 06 Lorazepam,late",
    )
    review = fallrisk.suggest(site_file(map=MAP, notes=notes(*rows, "1 06 20 Gauge in ED,0")))
    lines = review.loc[review["concept"] != "", ["code", "value", "concept", "state"]]
    assert set(lines.itertuples(index=False, name=None)) == {
        ("어지러움", "무", "dizziness", "no"),
        ("Pain location", "knee", "pain", "yes"),
        ("Lorazepam", "", "benzodiazepine", "yes"),
        ("Lorazepam", "late", "benzodiazepine", "yes"),
    }
