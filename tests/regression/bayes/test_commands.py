import runpy
from pathlib import Path

import pandas as pd
import pytest

import fallrisk
from fallrisk import regression
from tests.regression.bayes.wards import admissions

FIT = ("regress", "fit", "icu.csv", "-o", "out")


@pytest.fixture
def icu(run):
    table = admissions(500).assign(patient=[f"MRN{n:05}" for n in range(500)])
    table["ward"] = table["hospital"].map({"a": "<script>"}).fillna("east")
    table.to_csv("icu.csv", index=False)
    return table


def test_from_screening_to_prediction(run, icu):
    options = "--screen", "died ~ aps + rare + ward", "--force", "ward", "--score", "risk"
    code, shown, _ = run(*FIT, *options, "--later", "admitted")
    assert (code, "risk, recalibrated" in shown) == (0, True)
    assert str(regression.load("out/M1.json").design.formula) == "died ~ aps + ward"
    assert "<script>" not in Path("out/report.html").read_text(encoding="utf-8")
    assert not any(b"MRN0" in path.read_bytes() for path in Path("out").rglob("*.*"))

    icu[400:].to_csv("new.csv", index=False)
    assert run("regress", "validate", "new.csv", "--model", "out/M1.json", "-o", "again")[0] == 0
    first, again = (pd.read_csv(f"{out}/tables/validation.csv") for out in ("out", "again"))
    pd.testing.assert_series_equal(first.loc[0], again.loc[0])
    run("regress", "predict", "out/M1.json", "new.csv", "--keep", "patient", "-o", "risks.csv")
    risks = pd.read_csv("risks.csv")
    assert risks["patient"].tolist() == icu["patient"][400:].tolist()
    assert risks["risk"].sum() == pytest.approx(first.loc[0, "expected"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "Give a formula"),
        (("--formula", "died ~ apps"), "Did you mean 'aps'"),
        (("--formula", "died ~ aps", "--formula", "rare ~ aps"), "one outcome"),
        (("--formula", "died ~ aps", "--score", "risk"), "--later or --groups"),
        (("--formula", "died ~ 1", "--score", "aps", "--groups", "hospital"), "a probability"),
        (("--formula", "died ~ aps", "--since", "2024-06-01"), "Hold out either"),
        (("--formula", "died ~ aps", "--later", "admitted", "--since", "soon"), "--since"),
        (("--formula", "died ~ aps", "--fill", "died=0"), "cannot be filled"),
        (("--formula", "died ~ aps", "--fill", "aps"), "gait=unknown"),
        (("--formula", "died ~ aps", "--draws", "10"), "500 to"),
        (("--screen", "died ~ aps", "--force", "age"), "not screened"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(run, icu, options, message):
    code, _, errors = run(*FIT, *options)
    assert (code, message in errors, Path("out").exists()) == (1, True, False), errors


def test_falls_in_our_own_windows(hospitals, tmp_path):
    hospitals[0].table.to_parquet(tmp_path / "windows.parquet")
    windows = pd.read_parquet(tmp_path / "windows.parquet")
    found = fallrisk.regress(
        windows,
        "fall ~ years + gait",
        holdout=regression.Holdout(later="time", share=0.3),
        settings=regression.Settings(fill={"gait": "unknown"}),
    )
    fitted, tested = found.tables["comparison"].iloc[0], found.tables["validation"].iloc[0]
    assert fitted["rows"] + tested["rows"] == windows["fall"].notna().sum()
    assert fitted["events"] + tested["observed"] == (windows["fall"] == "yes").sum()
    assert fitted["patients"] < fitted["rows"] / 3
    assert any("keep a patient's rows together" in note for note in found.notes)


def test_the_eicu_example_gives_its_readmes_figures(shared):
    folder = Path(__file__).parents[3] / "examples/apache"
    steps = runpy.run_path(folder / "study.py")
    table = steps["variables"](steps["eligible"](steps["stays"](shared / "data/eicu")))
    readme = (folder / "README.md").read_text(encoding="utf-8")
    rows = [line.split("|")[1:-1] for line in readme.splitlines() if line.startswith("| `")]
    measures = steps["study"](table).tables["validation"].set_index("model")
    assert len(rows) == 5
    for name, auc, _, smr, _ in rows:
        printed = [float(cell.split()[0]) for cell in (auc, smr)]
        found = measures.loc[name.strip(" `"), ["auc", "smr"]].tolist()
        assert found == pytest.approx(printed, abs=0.012)
