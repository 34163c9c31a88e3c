from pathlib import Path

import pytest

import fallrisk
from fallrisk.tables.reading import read_table
from fallrisk.tables.writing import write_table

SITE = """
name: Small
time_zone: UTC
encoding: {encoding}
stays:
  file: stays.csv
  columns: {{stay: stay, patient: stay, admitted: in, discharged: out, age: age}}
  facts: sex
events:
  notes:
    file: notes.csv
    columns: {{stay: stay, time: time, code: code, label: label, value: value}}
"""
NOTES = [
    *["00155,어지러움 없음,", "G*,Gait,weak", "g*,Gait,Weak", "G*,Gait,None"],
    *["NA,Sodium,140"] * 5,
]


def write_site(encoding="utf-8"):
    stays = "stay,in,out,age,sex\n1,2020-01-01 05:00,2020-01-01 20:00,70,F\n"
    notes = ["stay,time,code,label,value", *(f"1,2020-01-01 06:00,{note}" for note in NOTES)]
    Path("stays.csv").write_text(stays, encoding=encoding)
    Path("notes.csv").write_text("\n".join(notes), encoding=encoding)
    Path("site.yaml").write_text(SITE.format(encoding=encoding), encoding="utf-8")


def list_as_map(name):
    with Path("site.yaml").open("a", encoding="utf-8") as site:
        site.write(f"maps: {name}\n")


def first_window():
    return fallrisk.windows("site.yaml").table.iloc[0][["dizziness", "gait", "sex"]]


def test_codes_with_a_suggestion_come_first_and_then_the_frequent(run):
    write_site()
    table = fallrisk.suggest("site.yaml")
    assert table[["code", "value", "records", "concept", "state"]].to_numpy().tolist() == [
        ["`G*`", "weak", 2, "gait", "weak"],
        ["`G*`", "None", 1, "", ""],
        ["`00155`", "", 1, "dizziness", "no"],
        ["`00155`", "", 1, "fall_risk_diagnosis", "yes"],
        ["sex", "F", 1, "sex", "female"],
        ["NA", "", 5, "", ""],
    ]


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv"])
def test_a_review_goes_back_in_and_counts_only_once_accepted(run, name):
    write_site()
    assert run("suggest", "site.yaml", "-o", name)[1].startswith("4 codes are unmapped, and 3")
    assert Path(name).stat().st_mode & 0o077 == 0
    list_as_map(name)
    assert first_window().isna().all()

    review = read_table(Path(name))
    write_table(review.assign(accept=review["choice"].map({"1": "yes"})), Path(name))
    assert first_window().tolist() == ["no", "weak", "female"]
    left = fallrisk.suggest("site.yaml")
    assert left[["code", "value"]].to_numpy().tolist() == [["NA", ""], ["`G*`", "None"]]


@pytest.mark.parametrize(("site", "file"), [("cp949", "cp949"), ("utf-8", "utf-8-sig")])
def test_a_csv_review_is_in_the_encoding_of_the_sites_maps(run, site, file):
    write_site(site)
    run("suggest", "site.yaml", "-o", "review.csv")
    written = Path("review.csv").read_bytes()
    assert written.startswith("source".encode(file))
    assert "어지러움 없음" in written.decode(file)


def test_a_site_with_nothing_left_to_map_gets_an_empty_review(run):
    write_site()
    Path("map.csv").write_text("source,code,concept,state\nnotes,*,,ignore\nstays,*,,ignore")
    list_as_map("map.csv")
    assert run("suggest", "site.yaml", "-o", "review.xlsx")[1].startswith("0 codes")
    assert read_table(Path("review.xlsx")).empty


def test_nobodys_work_is_written_over(run):
    write_site()
    for _ in range(2):
        assert run("suggest", "site.yaml", "-o", "review.csv")[0] == 0
    write_table(read_table(Path("review.csv")).assign(accept="no"), Path("begun.csv"))
    Path("own.csv").write_text("source,code,concept\nnotes,NA,pain\n")
    list_as_map("review.csv")
    for name in ("begun.csv", "own.csv", "review.csv", "notes.csv"):
        before = Path(name).read_bytes()
        code, _, errors = run("suggest", "site.yaml", "-o", name)
        assert code != 0
        assert "Choose another" in errors
        assert Path(name).read_bytes() == before
