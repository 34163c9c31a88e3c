from collections import Counter

import pandas as pd
import pytest
from hypothesis import example, given, strategies as st

from fallrisk.concept_maps import Miss, SiteMap
from fallrisk.concept_maps.graph import DATA, ConceptGraph, guideline_graph
from fallrisk.concept_maps.lines import read_lines
from fallrisk.errors import InputError
from fallrisk.onboarding.suggesting.mentions import phrases, wording
from fallrisk.onboarding.suggesting.review import Unmapped, review_table
from fallrisk.onboarding.suggesting.suggester import Suggester
from fallrisk.tables.cells import normalize_text
from fallrisk.tables.reading import read_table
from fallrisk.tables.writing import write_table

GRAPH = guideline_graph()
SUGGESTER = Suggester(SiteMap(GRAPH))


def suggested(label, value="", suggester=SUGGESTER, **code):
    return " ".join(f"{s.concept}={s.state}" for s in suggester.suggest(label, value, **code))


def test_the_answer_n_is_a_denial_and_n_a_is_none():
    assert suggested("New confusion", "N") == "confusion=no"
    assert suggested("New confusion", "N/A") == ""


def site_map(tmp_path, text):
    (tmp_path / "map.csv").write_text(text, encoding="utf-8")
    return SiteMap(GRAPH, read_lines(tmp_path / "map.csv", GRAPH))


def reviewed(label, values, **more):
    code = Unmapped("n", "", "X", labels=Counter([label]), values=Counter(values), **more)
    return review_table([code], SUGGESTER)[["value", "concept", "state"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("label", "value", "expected"),
    [
        ("Feels dizzy", "", "dizziness=yes"),
        ("no dizziness", "", "dizziness=no"),
        ("Dizziness: no", "", "dizziness=no"),
        ("Dizziness", "Not present", "dizziness=no"),
        ("No dizziness", "no", "dizziness=yes"),
        ("Dizziness", "unable to assess", ""),
        ("denies pain, nausea or dizziness", "", "pain=no dizziness=no"),
        ("no pain, unsteady gait", "", "pain=no gait=impaired"),
        ("no pain but dizzy", "", "pain=no dizziness=yes"),
        ("pain not relieved", "", "pain=yes"),
        ("no change in confusion", "", ""),
        ("not oriented", "", "confusion=yes"),
        ("Oriented", "0", "confusion=yes"),
        ("alert but drowsy", "", "drowsiness=yes"),
        ("not bedbound", "", "mobility="),
        ("steady gait", "", "gait=normal"),
        ("Gait", "weak", "gait=weak"),
        ("어지러움 없음", "", "dizziness=no"),
        ("어지러움을 호소함", "", "dizziness=yes"),
        ("통증 없고 어지러움 있음", "", "pain=no dizziness=yes"),
        ("보행 불안정함", "", "gait=impaired"),
        ("Morse total", "45", "morse=number"),
        ("Morse: gait", "Impaired", "morse.gait=20 gait=impaired"),
        ("Morse Fall Risk|Secondary diagnosis", "15", "morse.secondary_diagnosis=number"),
        ("Pain at rest", "7", "pain=number"),
        ("Pain score", "0", "pain=number"),
        ("RASS", "-2 light sedation", "agitation=no drowsiness=yes"),
        ("Goal RASS", "-2", ""),
        ("Serum sodium", "140", ""),
        ("LORazepam 1 MG TAB", "", "benzodiazepine=yes"),
        ("lorazepan", "", "benzodiazepine=yes"),
        ("hydrochlorothi", "", "diuretic=yes"),
        ("fimasartan", "", "antihypertensive=yes"),
        ("라식스정 40mg", "", "diuretic=yes"),
        ("clonazepam", "", "benzodiazepine=yes antiepileptic=yes"),
        ("hydrALAZINE", "", "antihypertensive=yes"),
        ("hydrOXYzine", "", "hypnotic=yes"),
        *((name, "", "") for name in ("hydroxyurea", "atomoxetine", "chlorpropamide", "Celebrex")),
        ("Allergy to morphine", "", ""),
        ("lorazepam not given", "", ""),
    ],
)
def test_words_suggest_a_concept_and_its_state(label, value, expected):
    assert suggested(label, value) == expected


@pytest.mark.parametrize(
    ("source", "code", "expected"),
    [
        ("n", "I63.9", "neurological=yes"),
        ("icd_codes", "I639", "neurological=yes"),
        ("n", "C1042", ""),
        ("n", "C03CA01", "diuretic=yes"),
        ("n", "LOINC/59460-6", "morse=number"),
        ("n", "00155", "fall_risk_diagnosis=yes"),
        ("n", "G35.1", "neurological=yes"),
        ("other", "G35.1", ""),
    ],
)
def test_codes_are_evidence(tmp_path, source, code, expected):
    suggester = Suggester(site_map(tmp_path, "source,code,concept\nn,G35.0,neurological"))
    assert suggested("", suggester=suggester, source=source, code=code) == expected


def test_a_source_named_after_a_tool_holds_its_items():
    assert (
        suggested("Confusion", "4", source="Hendrich") == "hendrich.confusion=number confusion=yes"
    )


def test_a_sites_own_concept_is_a_candidate_unless_left_out():
    own = GRAPH.concepts["dizziness"].model_copy(
        update={"label": "Low blood sugar", "definition": "The patient had hypoglycaemia."}
    )
    graph = ConceptGraph(sources=GRAPH.sources, concepts=GRAPH.concepts | {"sugar": own}, arcs=())
    suggester = Suggester(SiteMap(graph))
    assert suggested("Blood sugar low", suggester=suggester) == "sugar=yes"
    assert suggested("no hypoglycemia", suggester=suggester) == "sugar=no"
    assert suggested("Blood sugar low", suggester=Suggester(SiteMap(graph), ["sugar"])) == ""


def test_the_wording_names_only_what_a_map_may_say(tmp_path):
    lines = [
        f"n,{name}{state},{name},{state}"
        for name, own in wording().concepts.items()
        for state in {*own.says, *own.answers, *(s for by in own.scores.values() for s in by)}
    ]
    mapped = site_map(tmp_path, "\n".join(["source,code,concept,state", *lines]))
    assert len(mapped.site_lines) == len(lines)
    read = {name for name, c in GRAPH.concepts.items() if c.time and c.group != "medication"}
    assert read == {name.partition(".")[0] for name in wording().concepts}


def test_each_listed_drug_gets_its_own_class_only():
    by_atc = SiteMap(GRAPH).for_source("", "ATC")
    for row in read_table(DATA / "drugs.csv").fillna("").itertuples():
        expected = set(by_atc.read(row.atc)) if row.atc else set()
        for name in phrases(f"{row.generic};{row.brands};{row.korean}"):
            assert {s.concept for s in SUGGESTER.suggest(name)} == expected, name


def test_values_get_lines_only_where_they_matter():
    assert reviewed("Gait", {"weak": 3, "odd": 2, "": 1}) == [
        ["weak", "gait", "weak"],
        ["odd", "", ""],
    ]
    assert reviewed("Morse total", ["15", "45"]) == [["", "morse", "number"]]
    assert reviewed("Lasix", ["20 mg", "40 mg"]) == [["", "diuretic", "yes"]]
    assert reviewed("Sodium", ["139", "140"]) == [["", "", ""]]
    assert reviewed("Note", [f"dizzy in room {n}" for n in range(99)]) == [["", "", ""]]
    assert reviewed("Pain score", ["11"], partly_mapped=True) == [["11", "pain", "number"]]


def test_only_accepted_lines_apply_or_are_checked(tmp_path):
    header = "source,code,concept,Accept\n"
    mapped = site_map(tmp_path, header + "n,A,dizziness,YES\nn,B,dizziness,no\nn,C,nonsense,")
    assert [line.written[2] for line in mapped.site_lines] == ["A"]
    with pytest.raises(InputError, match=r"row 2: `accept` says 'x'"):
        site_map(tmp_path, header + "n,A,dizziness,x")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,code,concept,accepted\nn,A,dizziness,no", "Did you mean 'accept'"),
        ("source,code,choice,concept,why\nn,A,1,dizziness,", "Put the column back"),
        ("source,code,concept\nn,4.04641E+08,dizziness", "spreadsheet"),
        ("source,code,concept\nn,02-Jan,dizziness", "spreadsheet"),
        ("source;code;to_system;to_code\nn;A;SNOMED CT;4,04641E+08", "spreadsheet"),
    ],
)
def test_a_damaged_review_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        site_map(tmp_path, text)


AWKWARD = st.text("0159-.*=<'`\"+E,;aN가 ", min_size=1, max_size=6).map(str.strip).filter(bool)


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
@given(code=AWKWARD, value=AWKWARD)
@example("00155", "None")
@example("NA", "-1")
@example("=x", ">5")
@example("A*", "1..3")
@example("A1..A9", "1-2")
def test_an_accepted_line_reads_its_own_record_and_no_other(tmp_path, name, code, value):
    table = review_table([Unmapped("n", "", code, True, values=Counter([value]))], SUGGESTER)
    write_table(table.assign(concept="dizziness", state="yes", accept="yes"), tmp_path / name)
    mapped = SiteMap(GRAPH, read_lines(tmp_path / name, GRAPH)).for_source("n")
    assert mapped.read(code, value) == {"dizziness": 1}
    for other in {"A5", "155", f"{code}1"} - {code}:
        assert mapped.read(other, value) is Miss.CODE
    assert (
        normalize_text(value) in ("2", "6")
        or mapped.read(code, "2") is mapped.read(code, "6") is Miss.VALUE
    )


@given(st.integers(0, 10**18), st.integers(0, 3))
def test_a_numeric_code_outlasts_a_spreadsheets_numbers(number, zeros):
    code = "0" * zeros + str(number)
    cell = review_table([Unmapped("n", "", code, values=Counter([""]))], SUGGESTER)["code"][0]
    as_number = pd.to_numeric(cell, errors="coerce")
    assert (cell if pd.isna(as_number) else f"{as_number:.11g}").strip("`") == code
