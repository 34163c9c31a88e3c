import re

import pytest
from hypothesis import given, strategies as st

from fallrisk.answers import NEGATIONS
from fallrisk.concept_maps import Miss, SiteMap, lines
from fallrisk.concept_maps.graph import guideline_graph
from fallrisk.concept_maps.lines import read_lines, starter_map
from fallrisk.concept_maps.patterns import CodePattern, ValuePattern
from fallrisk.errors import InputError

GRAPH = guideline_graph()
HEADER = "source,system,code,value,concept,state,to_system,to_code"
NORMAL, WEAK = {"gait": 0}, {"gait": 1}
DIZZY = "SNOMED CT,404640003"


@pytest.fixture
def source(tmp_path):
    """The map for a source named `n`, from lines that may leave off their last cells."""

    def mapped(*written, system=""):
        rows = [line + "," * (7 - line.count(",")) for line in written]
        (tmp_path / "map.csv").write_text("\n".join([HEADER, *rows]), encoding="utf-8")
        site_map = SiteMap(GRAPH, read_lines(tmp_path / "map.csv", GRAPH))
        return site_map.for_source("n", system, NEGATIONS)

    return mapped


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("n,,AB1,,gait,weak", "n,,AB1*,yes,gait,impaired"),
        ("n,,AB*,,gait,weak", "n,,A*,yes,gait,impaired"),
        ("n,,AB0..AB9,,gait,weak", "n,,AA0..AZ9,,gait,impaired"),
        ("n,,AB*,,gait,weak", "n,,AA0..AZ9,,gait,impaired"),
        ("n,,AB0..AB5,,gait,weak", "n,,AB*,,gait,impaired"),
        (",L,AB1,yes,gait,weak", "n,,AB1,,gait,impaired"),
        ("n,,AB1,,gait,weak", ",L,AB1,,gait,impaired"),
        ("n,,AB1,,gait,weak", "n,,A*,,,ignore"),
    ],
)
def test_which_line_decides_in_either_order(source, winner, loser):
    assert source(loser, system="L").read("AB1", "yes") != WEAK
    assert source(winner, loser, system="L").read("AB1", "yes") == WEAK
    assert source(loser, winner, system="L").read("AB1", "yes") == WEAK


def test_a_sites_pattern_outranks_a_starter_code(source):
    assert source(system="ATC").read("N05BA06") == {"benzodiazepine": 1}
    assert source(",ATC,N*,,,ignore", system="ATC").read("N05BA06") is Miss.IGNORED


def test_a_line_that_names_the_concept_outranks_a_link(source):
    assert source(f"n,,D,,,,{DIZZY}", "n,,D,,dizziness,no").read("D") == {"dizziness": 0}


def test_one_code_may_speak_of_several_concepts(source):
    mapped = source(
        "n,,X,,gait,weak", "n,,X,,dizziness", "n,,X*,,agitation", "n,,X,,agitation,ignore"
    )
    assert mapped.read("X") == WEAK | {"dizziness": 1}


def test_lines_for_other_sources_and_systems_do_not_apply(source):
    mapped = source("other,,X,,dizziness", ",M,X,,agitation", system="L")
    assert (mapped.read("X"), mapped.concepts) == (Miss.CODE, set())


@pytest.mark.parametrize(
    ("system", "written", "code", "matches"),
    [
        ("L", "0150", "150", False),
        ("L", "Bed  Alarm", "\uff42ed alarm", True),
        ("L", "A.1", "A1", False),
        ("L", "Walks...", "walks...", True),
        ("L", "*zepam*", "Lorazepam 1 mg", True),
        ("NANDA", "99", "00099", True),
        ("ICD-10", "Z60.0..Z60.4", "Z6049", True),
        ("ICD-10", "Z60..Z69", "Z69.9", True),
        ("ICD-10", "Z60..Z69", "Z70", False),
        ("ICD-10", "Z60..Z69", "Z6", False),
    ],
)
def test_how_codes_are_compared(source, system, written, code, matches):
    assert source(f"n,,{written},,gait,weak", system=system).knows(code) == matches


@given(st.text("ab*", min_size=1, max_size=6), st.text("ab", max_size=6))
def test_stars_match_like_a_regular_expression(pattern, code):
    expected = re.fullmatch(pattern.replace("*", ".*"), code)
    assert CodePattern(pattern).matches(code) == bool(expected)


@pytest.mark.parametrize(
    ("written", "matching"),
    [
        ("", "-1 2 2,5 4.0 5 high"),
        ("4", "4.0"),
        (">4", "5"),
        ("≥ 4", "4.0 5"),
        ("<2", "-1"),
        ("<=2", "-1 2"),
        ("2..4", "2 2,5 4.0"),
        ("-1..<4", "-1 2 2,5"),
        ("HIGH", "high"),
    ],
)
def test_values_and_ranges(written, matching):
    values = ["-1", "2", "2,5", "4.0", "5", "high"]
    assert " ".join(filter(ValuePattern.parse(written).matches, values)) == matching


@pytest.mark.parametrize(
    ("line", "value", "negated", "expected"),
    [
        ("n,,X,,dizziness", "Denies.", False, {"dizziness": 0}),
        ("n,,X,,dizziness", "0.00", False, {"dizziness": 0}),
        ("n,,X,,dizziness", "mild", False, {"dizziness": 1}),
        ("n,,X,,dizziness", "", True, {"dizziness": 0}),
        ("n,,X,,dizziness", "absent", True, {"dizziness": 0}),
        ("n,,X,none,dizziness", "none", False, {"dizziness": 1}),
        ("n,,X,,dizziness,no", "", True, Miss.UNINFORMATIVE),
        ("n,,X,,gait,weak", "no", False, NORMAL),
        ("n,,X,,gait,impaired", "no", False, Miss.UNINFORMATIVE),
        (f"n,,X,,,,{DIZZY}", "no", False, {"dizziness": 0}),
        (f"n,,X,,,negated,{DIZZY}", "", False, {"dizziness": 0}),
        (f"n,,X,,,negated,{DIZZY}", "no", False, Miss.UNINFORMATIVE),
        ("n,,X,,morse.history,25", "yes", False, {"morse.history": 25}),
        ("n,,X,,morse.history,25", "no", False, {"morse.history": 0}),
        ("n,,X,,morse.gait,20", "no", False, Miss.UNINFORMATIVE),
        ("n,,X,,morse", "0", False, {"morse": 0}),
        ("n,,X,,morse", "40", True, Miss.UNINFORMATIVE),
    ],
)
def test_negation(source, line, value, negated, expected):
    assert source(line).read("X", value, negated) == expected


@pytest.mark.parametrize(
    ("concept", "value", "expected"),
    [
        ("acuity", "10", {"acuity": 0}),
        ("acuity", "11", {"acuity": 1}),
        ("morse", "126", Miss.IMPLAUSIBLE),
        ("morse", "nan", Miss.VALUE),
        ("morse", "", Miss.VALUE),
        ("morse.gait", "10.0", {"morse.gait": 10}),
        ("morse.gait", "1", Miss.IMPLAUSIBLE),
    ],
)
def test_numbers(source, concept, value, expected):
    assert source(f"n,,X,,{concept}").read("X", value) == expected


def test_a_link_reaches_starter_lines_and_the_sites_own(source):
    mapped = source("n,,*pam*,,,,ATC,N05BA", "n,,W,,,,L,1", ",L,1,,gait,weak", "n,,Y,,,,ATC,Z")
    assert (mapped.read("diazepam"), mapped.read("W")) == ({"benzodiazepine": 1}, WEAK)
    assert (mapped.read("Y"), mapped.concepts) == (Miss.CODE, {"benzodiazepine", "gait"})


def test_every_starter_line_reads_as_it_says():
    site_map, starter = SiteMap(GRAPH), starter_map(GRAPH)
    sources = {system: site_map.for_source("any", system) for system in set(starter["system"])}
    for system, code, value, target, state in starter.itertuples(index=False):
        mapped, concept = sources[system], GRAPH.concepts[target.partition(".")[0]]
        pattern, code = ValuePattern.parse(value), code.partition("..")[0].rstrip("*")
        value = str(max(pattern.low, 0)) if pattern.low <= pattern.high else value
        reading = mapped.read(code, "0" if state == "number" else value)
        if state == "ignore":
            assert target not in reading, code
        elif state in concept.states:
            assert reading[target] == concept.states.index(state), code
        else:
            assert reading[target] == (0 if state == "number" else float(state)), code


def test_icd_10_lines_apply_to_icd_10_cm(source):
    assert source(system="icd10cm").read("I63.9") == {"neurological": 1}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("n,,X,,gait,weak", "N,,x,,gait,normal"),
        ("n,,X,>=4,pain,yes", "n,,X,<=4,pain,no"),
        ("n,,X,1..9,pain,yes", "n,,X,5,pain,no"),
        ("n,,X*,,gait,weak", "n,,*Y,,gait,normal"),
        ("n,,XY,,gait,weak", "n,,XY,,,ignore"),
        (f"n,,X,,,,{DIZZY}", f"n,,X,,,negated,{DIZZY}"),
    ],
)
def test_a_conflict_names_both_lines(source, first, second):
    with pytest.raises(InputError, match="Two map lines conflict") as refusal:
        source(first, "n,,Z,,dizziness", second).read("XY")
    assert sorted(re.findall(r"map\.csv, row (\d)", str(refusal.value))) == ["2", "4"]


def test_lines_that_agree_or_do_not_meet_are_no_conflict(source):
    mapped = source("n,,X,>=4,pain,yes", "n,,X,4..9,pain,yes", "n,,X,<4,pain,no")
    assert [mapped.read("X", value) for value in "34"] == [{"pain": 0}, {"pain": 1}]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (",,X,,dizziness", "the `source` or `system`"),
        ("n,,,,dizziness", "needs a `code`"),
        ("n,,X", "give a `concept`"),
        ("n,,X,,diziness", "Did you mean 'dizziness'"),
        ("n,,X,,gait,1", "no state '1'. Choose from: ignore, normal, weak, impaired"),
        ("n,,X,,gait", "no state ''"),
        ("n,,X,,morse,high", "no state 'high'"),
        ("n,,X,,morse.gate", "Did you mean 'gait'"),
        ("n,,X,,morse.gait,5", "no state '5'"),
        ("n,,X,,fall", "computed"),
        ("n,,X,5..2,pain,yes", "is empty"),
        ("n,,I69..I60,,dizziness", "no range of codes"),
        ("n,,1..20,,dizziness", "no range of codes"),
        (f"n,,X,,dizziness,,{DIZZY}", "a link needs"),
        ("n,,X,,,,ATC", "a link needs"),
    ],
)
def test_mistakes_are_named_by_row(source, line, message):
    with pytest.raises(InputError, match=rf"map\.csv, row 3: .*{message}"):
        source("n,,OK,,dizziness", line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,concept\nn,gait\n", "needs the column `code`"),
        ("source,code,values,concept\nn,X,no,dizziness\n", "Did you mean 'value'"),
        ("source,code,concept\n" + 3 * "n,X,dizziness\n", "may have 2 lines"),
    ],
)
def test_files_that_are_no_map(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(lines, "MOST_LINES", 2)
    (tmp_path / "map.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_lines(tmp_path / "map.csv", GRAPH)


@pytest.mark.parametrize(
    ("value", "expected"),
    [("Unable to assess", Miss.NO_ANSWER), ("N/A", Miss.NO_ANSWER), ("mild", {"dizziness": 1})],
)
def test_a_non_answer_is_not_the_finding(source, value, expected):
    assert source("n,,DIZ,,dizziness").read("DIZ", value) == expected
