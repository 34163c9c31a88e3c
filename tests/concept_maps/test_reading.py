"""What one record says: known words, doses, bounds, notation and units."""

import random
import subprocess
import sys

import pandas as pd
import pytest

from fallrisk import answers
from fallrisk.concept_maps import (
    Miss,
    SiteMap,
    Statement,
    guideline_graph,
    lines_as_written,
    read_amount,
    unit_key,
)
from fallrisk.concept_maps.units import convert
from fallrisk.tables import Notation, normalize_text, notation_of, number_in


def reader(*lines):
    """Lines of `value,concept,state` for one code."""
    rows = [["n", "", "X", *line.split(","), "", ""] for line in lines]
    written = lines_as_written(rows, guideline_graph())
    assert len(written) == len(rows)
    mapped = SiteMap(guideline_graph(), written).for_source("n", "", answers.NEGATIONS)
    return lambda value, unit="": mapped.interpret("X", Statement(normalize_text(value), unit=unit))


def says(line, value):
    reading = reader(line)(value)
    return next(iter(reading.said.values()), reading.miss)


def test_no_word_has_two_meanings():
    lists = answers.AFFIRMATIONS, answers.NEGATIONS, answers.NOT_DONE, answers.NON_ANSWERS
    keys = [set(map(answers.answer_key, words)) for words in lists]
    assert sum(map(len, keys)) == len(set().union(*keys))


@pytest.mark.parametrize(
    ("expected", "values"),
    [
        (1, ["", "Yes.", "1.0", "유", "Ja", "Sí", "si", "oui", "(+)", "Mild", "Dizziness"]),
        (0, ["NO", "0.0", "nee", "무", "(-)", "Ausente", "Nein", "Négatif", "Not detected"]),
        (Miss.NO_ANSWER, ["UNK", "asked-unknown", "n.v.t.", "Declined", "not done", "모름"]),
        (Miss.VALUE, ["WDL", "2", "1,000", "5 mg", "OTH", "x", "yes and no", "nej", "いいえ"]),
        (Miss.VALUE, ["Done", "completed", "시행"]),
    ],
)
def test_only_a_known_word_bears_out_a_finding(expected, values):
    assert {value: says(",dizziness,", value) for value in values} == dict.fromkeys(
        values, expected
    )


@pytest.mark.parametrize(
    ("expected", "values"),
    [
        (1, ["5 mg", "1 tab", "0.5", ".25mg", "1-2 tabs PO", "5mg/2mL", "1정", "½ tab", "0-0-1"]),
        (0, ["0 mg", "0.0 mg/2 mL", "Held", "Declined", "0-0-0"]),
        (Miss.VALUE, ["5 mg held", "-5 mg", "5 mg?", "see note", "<1 mg", "Stopped", "10 mg x 0"]),
    ],
)
def test_a_dose_explains_a_drug_record(expected, values):
    assert {value: says(",opioid,", value) for value in values} == dict.fromkeys(values, expected)


def test_a_value_that_no_line_reads_puts_all_of_its_codes_concepts_in_doubt():
    read = reader("alarm,bed_alarm,yes", "rails,side_rails,yes", "mat,,ignore")
    assert read("sitter").doubts == {"bed_alarm": Miss.VALUE, "side_rails": Miss.VALUE}
    assert not read("alarm").doubts
    assert not read("mat").doubts
    assert not read("").doubts


def test_each_of_several_choices_is_read():
    read = reader("alarm,bed_alarm,yes", "rails,side_rails,yes", "no alarm,bed_alarm,no")
    assert read("Alarm; rails").said == {"bed_alarm": 1, "side_rails": 1}
    partly = read("alarm|sitter")
    assert (partly.said, partly.doubts) == ({"bed_alarm": 1}, {"side_rails": Miss.VALUE})
    assert not read("no alarm;sitter").said
    assert not read("alarm;refused").said


def test_the_pattern_that_fixes_more_of_a_value_decides():
    read = reader("*oriented*,confusion,no", "*disoriented*,confusion,yes", "*,confusion,ignore")
    assert read("Oriented to person;Disoriented to place").said == {"confusion": 1}
    assert read("Oriented x4").said == {"confusion": 0}
    assert read("asleep").miss is Miss.IGNORED
    assert [says("*,pain,yes", v) for v in ("knee", "none", "uta")] == [1, 0, Miss.NO_ANSWER]
    assert says("`a*`,pain,yes", "ab") is Miss.VALUE


def test_a_bound_gives_a_state_only_if_all_of_it_lies_in_one():
    generator = random.Random(1)
    states = ["normal", "weak", "impaired"]
    tests = {"<": float.__lt__, "<=": float.__le__, ">": float.__gt__, "≥": float.__ge__}
    for _ in range(25):
        low, high = sorted(generator.sample(range(1, 9), 2))
        own = generator.choices(range(3), k=3)
        ranges = f"<{low}", f"{low}..<{high}", f">={high}"
        read = reader(*(f"{r},gait,{states[n]}" for r, n in zip(ranges, own, strict=True)))
        for sign, holds in tests.items():
            for limit in range(10):
                inside = [x / 2 for x in range(-4, 24) if holds(x / 2, float(limit))]
                possible = {own[(x >= low) + (x >= high)] for x in inside}
                expected = {"gait": possible.pop()} if len(possible) == 1 else {}
                assert read(f"{sign} {limit}").said == expected


@pytest.mark.parametrize(
    ("line", "value", "expected"),
    [
        (",morse,", "<45", Miss.BOUND),
        (",morse,", "<25", 24),
        (",morse,", ">45", 46),
        (",morse,", "45 이상", 45),
        (",morse,", "55 points", 55),
        (",morse,", "55 (High)", Miss.VALUE),
        (",morse.gait,", ">=10", Miss.BOUND),
        (",pain,", ">=5", 1),
        (",pain,", "<5", Miss.BOUND),
        (",pain,", "<1", 0),
        ("`<5`,pain,no", "<5", 0),
    ],
)
def test_bounds_against_cuts(line, value, expected):
    assert says(line, value) == expected


@pytest.mark.parametrize("value", ["1-2", "120/80", "1,2,3", "1.2.2024", "2 rails", "3+", "1e999"])
def test_what_is_no_amount(value):
    assert read_amount(value) is None


@pytest.mark.parametrize(
    ("others", "commas", "points"),
    [
        (["5.6"], 1001, 2.37),
        (["1,234,567"], 1001, 2.37),
        (["850", "999"], 1001, 2.37),
        (["850", "1200"], None, 2.37),
        ([], None, 2.37),
        (["128,5"], 1.001, None),
        (["128,5", "5.6"], None, None),
        (["128,5", *(f"{n}.5" for n in range(20))], 1001, 2.37),
    ],
)
def test_the_column_shows_what_a_comma_means(others, commas, points):
    cells = pd.Series([*others, "1,001", "2.370"], dtype="str")
    notation = notation_of(cells, pd.Index(cells))
    found = [number_in(cell, notation) for cell in ("1,001", "2.370")]
    assert [None if pd.isna(one) else one for one in found] == [commas, points]


def test_grouping_that_speaks_for_itself():
    for cell in ("1,234.5", "1.234,5", "1 234,5"):
        assert read_amount(cell, notation=Notation.MIXED).number == 1234.5


@pytest.mark.parametrize(
    ("amount", "unit", "to", "expected"),
    [
        (98.6, "[degF]", "Cel", 37),
        (37, "℃", "°F", 98.6),
        (12, "G/DL", "g/L", 120),
        (1000, "µmol/L", "mmol/l", 1),
        (10, "[lb_av]", "kg", 4.5359237),
        (5, "10*3/uL", "10^9/L", 5),
        (5, "K/uL", "/mm3", 5000),
        (80, "{beats}/min", "bpm", 80),
        (120, "mm[Hg]", "mmHg", 120),
        (2, "[IU]/mL", "U/L", 2000),
        (100, "mg/dL", "mmol/L", None),
        (140, "mEq/L", "mmol/L", None),
        (1, "furlongs", "m", None),
    ],
)
def test_conversions(amount, unit, to, expected):
    assert convert(amount, unit_key(unit), unit_key(to)) == pytest.approx(expected)


def test_a_line_may_state_its_unit():
    read = reader(
        *("<70 mg/dL,dizziness,yes", ">=70 mg/dL,dizziness,no"),
        *("<3.9 mmol/L,dizziness,yes", ">=3.9 mmol/L,dizziness,no"),
    )
    found = [read("5.6 mmol/L"), read("5.6", "mmol/L"), read("5.6", "mg/dl"), read("0.6 g/L")]
    assert [one.said["dizziness"] for one in found] == [0, 0, 1, 1]
    assert read("5.6").miss is read("5.6", "%").miss is Miss.UNIT


@pytest.mark.parametrize(
    "lines",
    [
        [",pain,"],
        ["2..<5,gait,weak", "7,gait,impaired", ">7,gait,normal", "0,dizziness,no"],
        ["<5 kg,gait,weak", ">=5 kg,gait,normal", ",,ignore"],
        ["<3,gait,weak", "*5,gait,normal", ",dizziness,"],
    ],
)
def test_a_number_is_read_alike_whatever_was_read_before(lines):
    generator, read = random.Random(0), reader(*lines)
    for _ in range(40):
        value, unit = str(generator.randrange(-2, 24) / 2), generator.choice(["", "kg", "lb"])
        assert read(value, unit) == reader(*lines)(value, unit)


def test_pint_is_loaded_only_when_units_differ():
    code = (
        "import sys; from fallrisk.concept_maps import are_alike, unit_key\n"
        "assert are_alike(unit_key('Cel'), unit_key('°C')) and 'pint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
