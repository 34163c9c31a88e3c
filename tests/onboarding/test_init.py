import re
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
import yaml
from hypothesis import given, strategies as st

import fallrisk
from fallrisk.errors import InputError
from fallrisk.onboarding.drafting.text import Ask, Block, Guess, lines

N = 60
IN = pd.Series(pd.date_range("2015-03-01 09:10", periods=N, freq="3h"))
IDS = [f"V{8800100 + 7 * n}" for n in range(N)]


def after(hours):
    return IN + pd.Timedelta(hours=hours)


def cycle(*values):
    return [values[n % len(values)] for n in range(N)]


STAYS = pd.DataFrame(
    {"visit_id": IDS, "mrn": range(55500, 55500 + N), "admit_time": IN, "disch_time": after(70)}
)


def read(path):
    return yaml.load(path.read_text("utf-8"), yaml.BaseLoader)


@pytest.fixture
def draft(tmp_path):
    def run(**tables):
        for name, columns in ({"visits": STAYS} | tables).items():
            pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index=False)
        fallrisk.init(tmp_path, tmp_path / "site.yaml", time_zone="UTC")
        return read(tmp_path / "site.yaml")

    return run


def tables_of(site):
    tables = [site["stays"], site["transfers"], *site["events"].values()]
    tables += site["falls"]["reports"].values()
    return {(one.get("table") or one["file"]).rpartition("/")[2]: one for one in tables}


def test_no_role_in_the_demo_is_wrong(tmp_path):
    for site in fallrisk.write_demo(tmp_path / "demo", scale=0.05):
        fallrisk.init(site.parent, out := tmp_path / site.parent.name / "site.yaml")
        drafted = tables_of(read(out))
        for name, true in tables_of(read(site)).items():
            guessed = {role: c for role, c in drafted[name]["columns"].items() if c != "TODO"}
            assert guessed.items() <= true["columns"].items()
            assert set(true["columns"]) - set(drafted[name]["columns"]) <= {"id"}
            assert drafted[name].get("system") in (true.get("system"), "TODO")
            assert drafted[name].get("keep", {}) == dict.fromkeys(true.get("keep", ()), "TODO")


def test_mimic(shared, tmp_path):
    fallrisk.init(shared / "data/mimic4/hosp", tmp_path / "site.yaml")
    site = read(tmp_path / "site.yaml")
    assert site["stays"]["columns"]["discharged"] == "dischtime"  # not `edouttime`
    assert site["stays"]["facts"] == ["admission_type", "gender"]
    assert site["events"]["emar"]["keep"] == {"event_txt": "TODO"}
    assert site["events"]["diagnoses_icd"]["known_at"] == "TODO"


def test_an_export_gets_its_views(shared, tmp_path):
    fallrisk.init(shared / "data/mimic4_meds", tmp_path / "site.yaml", time_zone="UTC")
    site = read(tmp_path / "site.yaml")
    assert (site["export"]["standard"], site["stays"]) == ("meds", {"view": "stays"})


def test_answering_the_questions_gives_windows(tmp_path, run):
    people = pd.DataFrame({"mrn": STAYS["mrn"], "dob": "1950-01-02", "sex": cycle("F", "M")})
    falls = pd.DataFrame({"visit_id": IDS, "fell_at": after(30), "harm": "mild"})[:4]
    with closing(sqlite3.connect(tmp_path / "ehr.db")) as database:
        for name, table in {"Visit List": STAYS, "person": people, "falls": falls}.items():
            table.to_sql(name, database, index=False)
    code, out, _ = run("init", "ehr.db", "-o", "new/site.yaml")
    assert (code, out.count("replace TODO")) == (0, 3)
    site, answers = tmp_path / "new/site.yaml", iter(["UTC", "2015-03-01", "2015-04-01"])
    site.write_text(re.sub(": TODO", lambda _: f": {next(answers)}", site.read_text()))
    table = fallrisk.windows(site).table
    assert (table["stay"].nunique(), table["falls"].sum(), set(table["years"])) == (N, 4, {65})


def test_what_cannot_be_known_is_asked(draft):
    site = draft(
        visits=STAYS.assign(ward="7A", discharge_dept="GS"),
        doses={
            "visit_id": IDS,
            "drug": "N05BA01",
            "at": "04/03/2015 10:00",
            "x": cycle("given", "held"),
        },
        checks={"visit_id": IDS, "item": cycle("F01", "F02"), "at": IN, "said": cycle("y", "n")},
        incidents={"visit_id": IDS, "at": after(5), "type": cycle("slip", "wrong dose")},
    )
    doses, checks, incidents = *map(site["events"].get, ("doses", "checks")), site["falls"]
    assert site["stays"]["columns"]["ward"] == "TODO"
    assert "department" not in site["stays"]["columns"]
    assert (doses["dates"], doses["keep"], doses["system"]) == ("TODO", {"x": "TODO"}, "ATC")
    assert (checks["system"], checks["columns"]["value"]) == ("TODO", "TODO")
    assert incidents["reports"]["incidents"]["keep"] == {"type": "TODO"}


def test_content_shows_what_names_do_not(draft):
    site = draft(
        a={"k": IDS, "t1": after(2), "t0": after(1), "code": cycle("00155", "12001")},
        fall_risk={"k": IDS, "t": after(1), "gait": cycle(0, 10), "mental_status": cycle(0, 15)},
    )["events"]
    assert site["a"]["columns"] == {"stay": "k", "time": "t0", "recorded": "t1", "code": "code"}
    assert site["a"]["code_width"] == "5"
    assert site["fall_risk"]["wide"] == ["gait", "mental_status"]


def test_a_drug_table_is_asked_about_outcomes_in_any_words(draft):
    doses = {"visit_id": IDS, "at": IN, "drug": "morphine", "outcome": cycle("G", "R")}
    assert draft(med_admin=doses)["events"]["med_admin"]["keep"] == {"outcome": "TODO"}


def test_a_series_of_files_is_one_table(draft):
    site = draft(visits=STAYS[:0], stays_2014=STAYS[:30], stays_2015=STAYS[30:])
    assert site["stays"]["file"] == "stays_*.csv"


def test_no_cell_that_could_identify_is_written(draft, tmp_path):
    (tmp_path / "headless.csv").write_text(f"{IDS[0]},Quillon,2015-03-01 10:00\n" * 9)
    stories = [f"Quillon slipped in room {n}" for n in range(N)]
    draft(falls={"visit_id": IDS, "at": IN, "injury": stories, "status": cycle(*IDS[:3])})
    assert not re.search("Quillon|V88|555", (tmp_path / "site.yaml").read_text())


def test_nothing_is_overwritten(draft, tmp_path):
    (tmp_path / "map.csv").write_text("code,concept\n")
    draft()
    assert (tmp_path / "map.csv").read_text() == "code,concept\n"
    with pytest.raises(InputError, match="never overwritten"):
        fallrisk.init(tmp_path, tmp_path / "site.yaml")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "no such file"),
        (["."], "No table of stays"),
        ([".", "--time-zone", "Asia/Soul"], "Did you mean 'Asia/Seoul'"),
        (["sqlite://reader:hunter2@/records"], "keep the password out"),
    ],
)
def test_refusals_write_nothing(run, tmp_path, arguments, message):
    code, _, error = run("init", *arguments)
    assert code
    assert message in error
    assert "hunter2" not in error
    assert not list(tmp_path.iterdir())


@given(st.text(max_size=40), st.text())
def test_any_name_is_read_back_as_it_was(name, remark):
    settings = {"a": Block({name: Guess([name], remark), "b" + name: Ask(remark)}, remark, remark)}
    found = yaml.load("\n".join(lines(settings)), yaml.BaseLoader)
    assert found == {"a": {name: [name], "b" + name: "TODO"}}


@pytest.mark.parametrize(("cells", "role"), [(("mmol/L", "mg/dL"), "unit"), (("C", "7B"), None)])
def test_a_column_of_units_is_told_from_one_of_wards(draft, cells, role):
    results = {
        "code": cycle("NA", "GLU"),
        "value": cycle("140", "88", "131"),
        "unit": cycle(*cells),
    }
    site = draft(labs={"visit_id": IDS, "taken_time": after(5)} | results)
    assert site["events"]["labs"]["columns"].get("unit") == role
