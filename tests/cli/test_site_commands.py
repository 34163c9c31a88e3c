from pathlib import Path

import pandas as pd
import pytest


def test_the_demo_runs_and_its_site_files_work_with_the_other_commands(run):
    code, output, _ = run("demo", "--scale", 0.08)
    assert code == 0
    assert "$ fallrisk validate" in output
    assert "frozen" in Path("demo/report.html").read_text(encoding="utf-8")
    for scores in map(Path, ["demo/hospital_a/scores.csv", "demo/hospital_b/scores.csv"]):
        assert pd.read_csv(scores)["risk"].dropna().between(1e-5, 0.1).all()

    assert run("windows", "demo/hospital_b", "-o", "out")[0] == 0
    account = pd.read_csv("out/account.csv").query("kind == 'windows' and fate == 'used'")
    assert account["rows"].item() == len(pd.read_parquet("out/windows.parquet"))
    assert len(pd.read_csv("out/unmapped.csv"))
    assert (
        "STRATIFY" in run("evaluate", "demo/hospital_b", "--folds", 3, "--quick", "-o", "b.html")[1]
    )
    prior = "--prior", "demo/hospital_a/site.model"
    assert run("train", "demo/hospital_b", *prior, "-o", "b.model")[0] == 0


def test_the_demo_leaves_a_users_folder_alone(run):
    Path("notes.txt").write_text("mine")
    assert run("demo", ".")[0] == 1
    assert list(Path().iterdir()) == [Path("notes.txt")]


def test_concepts_and_starter_maps_are_listed(run):
    assert "benzodiazepine" in run("concepts")[1]
    run("concepts", "--codes", "-o", "codes.csv")
    codes = pd.read_csv("codes.csv", dtype=str)
    assert {"ICNP", "NANDA-I", "NIC", "NOC", "LOINC", "SNOMED CT", "ATC", "ICD-10"} <= set(
        codes["system"]
    )
    assert "00155" in set(codes["code"])


@pytest.mark.parametrize(("name", "windows"), [("mimic4", 1921), ("eicu", 6089)])
def test_real_records_are_all_scored_and_say_that_no_fall_was_used(run, shared, name, windows):
    site = Path(__file__).parents[2] / "examples" / name
    code, output, notes = run("train", site, "-o", "m.model")
    assert (code, "converged" in output, "comes from the prior" in notes) == (0, True, True)
    assert run("score", site, "m.model", "--all", "-o", "scores.csv")[0] == 0
    scores = pd.read_csv("scores.csv").dropna(subset="risk")
    assert len(scores) == windows
    assert scores["basis"].str.startswith("prior only").all()
    assert scores["risk"].mean() == pytest.approx(0.002, rel=0.25)
