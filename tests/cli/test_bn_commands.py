import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fallrisk import bn
from fallrisk.tables.reading import read_table
from fallrisk.tables.writing import write_table
from tests.bn.networks import arcs, conditional, joint, random_network, sample, with_logistic

TRUTH = with_logistic(random_network(7, 5), 7)
ARCS = arcs(*(f"{p}>{child}" for child, parents in TRUTH.parents.items() for p in parents))
CASES = sample(TRUTH, 400, 0, blanks=0.2, keep=["y"]).assign(patient=lambda t: t.index // 4)
FIT = "bn", "fit", "arcs.csv", "cases.csv", "--outcome", "y=yes", "--group", "patient"


@pytest.fixture(autouse=True)
def files(run):
    ARCS.to_csv("arcs.csv", index=False)
    CASES.to_csv("cases.csv", index=False)
    CASES["patient"].to_csv("ids.csv")
    bn.save(TRUTH, "truth.model")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_fit_and_predict_give_the_librarys_risks_in_order(run, suffix):
    write_table(CASES, Path(f"new.{suffix}"))
    assert run(*FIT, "-o", "m.model")[0] == 0
    assert (
        run("bn", "predict", "m.model", f"new.{suffix}", "--outcome", "y=yes", "-o", f"r.{suffix}")[
            0
        ]
        == 0
    )
    expected = bn.predict(bn.fit(ARCS, CASES, outcome="y=yes", group="patient"), CASES)["risk"]
    assert read_table(Path(f"r.{suffix}"))["risk"].astype(float).to_numpy() == pytest.approx(
        expected
    )


def test_a_converted_network_predicts_the_same_and_is_a_structure_to_fit(run):
    assert run("bn", "convert", "truth.model", "truth.bif")[0] == 0
    run(
        "bn",
        "predict",
        "truth.bif",
        "cases.csv",
        "--outcome",
        "y=yes",
        "--keep",
        "patient",
        "-o",
        "r.csv",
    )
    result = pd.read_csv("r.csv")
    assert result["risk"].to_numpy() == pytest.approx(bn.predict(TRUTH, CASES)["risk"])
    assert result["patient"].equals(CASES["patient"])
    assert run("bn", "fit", "truth.bif", "cases.csv", "--iterations", 4, "-o", "m.model")[0] == 0
    assert bn.load("m.model").fit.passes == 4


def test_a_file_as_a_spreadsheet_saves_it_gives_the_same_risks(run):
    lines = CASES.to_csv(index=False, sep=";").upper().splitlines()
    Path("messy.csv").write_text(
        "\r\n".join(["\ufeffWard 7", "", *lines[:9], ";" * 6, "", *lines[9:]])
    )
    _, _, notes = run("bn", "predict", "truth.model", "messy.csv", "-o", "r.csv")
    assert pd.read_csv("r.csv")["risk"].to_numpy() == pytest.approx(
        bn.predict(TRUTH, CASES)["risk"]
    )
    assert "Empty rows skipped: 1." in notes


@pytest.mark.parametrize("text", ["n0,n1\ns0,\n,\n,s1\n", "n0,note\ns0,a\n,\ns1,\n", "n0\n\n\n\n"])
def test_a_case_with_no_findings_keeps_its_row(run, text):
    Path("blank.csv").write_text(text)
    run("bn", "predict", "truth.model", "blank.csv", "-o", "r.csv")
    assert pd.read_csv("r.csv")["risk"][1] == pytest.approx(bn.Predictor(TRUTH).risk({}))


def test_parquet_columns_of_any_type_do_not_get_in_the_way(run):
    odd = {"list": [[1], []], "month": pd.period_range("2015-01", periods=2, freq="M")}
    pd.DataFrame({"n0": ["s0", None], "half": np.float16([1, 2]), **odd}).to_parquet("odd.parquet")
    assert run("bn", "predict", "truth.model", "odd.parquet", "-o", "r.csv")[0] == 0
    assert pd.read_csv("r.csv")["risk"][0] == pytest.approx(bn.Predictor(TRUTH).risk({"n0": "s0"}))


def test_netica_cases_bring_their_weights_and_indexes(run):
    Path("a.cas").write_text("IDnum\tNumCases\tn0\ty\n1\t3\t#1\tyes\n2\t2\t*\tno\n")
    run("bn", "fit", "truth.model", "a.cas", "-o", "m.model")
    model = bn.load("m.model")
    assert model.fit.cases == 5
    assert model.network["n0"].counts[1] >= 3


def test_questions(run):
    expected = conditional(joint(TRUTH), {"y": "yes"}, "n1", "s0")
    assert (
        f"{expected:.6g}"
        in run("bn", "query", "truth.model", "--node", "n1", "--given", "y=yes")[1]
    )
    run("bn", "sensitivity", "truth.model", "--node", "y", "--given", "n0=s0", "-o", "s.csv")
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), bn.sensitivity(TRUTH, "y", {"n0": "s0"}))
    run("bn", "explain", "truth.model", "cases.csv", "-o", "why.csv")
    why = pd.read_csv("why.csv").drop(columns="(ask next)")
    assert why.drop(columns="(risk)").sum(axis=1).to_numpy() == pytest.approx(why["(risk)"])
    run("bn", "describe", "truth.model", "-o", "page.html")
    assert "Odds ratios" in Path("page.html").read_text(encoding="utf-8")


def test_update(run):
    run(*FIT, "-o", "m.model")
    sample(TRUTH, 400, 1).to_csv("new.csv", index=False)
    assert run("bn", "update", "m.model", "new.csv", "--fade", 0.5, "-o", "new.model")[0] == 0
    assert bn.load("new.model").outcome.cases == 600


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict truth.model nothing.csv -o r.csv", "nothing.csv: there is no such file"),
        ("predict truth.model cases.csv -o r.txt", "end the name in"),
        ("predict truth.model cases.csv -o cases.csv/r.csv", "cannot be written"),
        ("fit arcs.csv cases.csv -o .", "it is a folder"),
        ("predict cases.csv cases.csv -o r.csv", "a model's name ends in"),
        ("predict truth.model ids.csv -o r.csv", "no column is a node"),
        ("fit cases.csv cases.csv -o m.model", "`parent` and `child`"),
        ("query truth.model --given n0=s0 --given n0=s1", "given as both"),
        ("sensitivity truth.model --node y --by-group", "no groups"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(run, arguments, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, _, error = run("bn", *arguments.split())
    assert code == 1
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["--help"], {"numpy", "pandas", "numba", "rich.console"}),
        (["concepts"], {"numba", "scipy"}),
        (
            ["bn", "predict", "truth.model", "cases.csv", "-o", "r.csv"],
            {"sklearn", "pgmpy", "matplotlib"},
        ),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, spared):
    command = [sys.executable, "-X", "importtime", "-m", "fallrisk", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not spared & {line.rpartition("|")[2].strip() for line in imports.splitlines()}
