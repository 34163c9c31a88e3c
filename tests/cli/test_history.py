from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fallrisk

ARCS = "parent,child\npain,fall\nsex,fall\ndrug,fall\n"
# Two stays' rows, interleaved. Sex never changes, and the drug is never blank.
CASES = """stay,pain,sex,drug,fall
a,10,f,no,no
b,,,no,no
a,2,f,yes,no
b,2,m,no,yes
a,,f,no,no
a,,f,no,yes
a,,f,no,no
a,,f,no,no
"""
TRAINING = "--group", "stay", "--outcome", "fall", "--arcs-out", "more.csv", "-o", "out.csv"


@pytest.fixture(autouse=True)
def files(run):
    Path("arcs.csv").write_text(ARCS)
    Path("cases.csv").write_text(CASES)


def column(path, name):
    return " ".join(pd.read_csv(path, dtype=str)[name].fillna("-"))


def test_a_finding_with_blanks_that_changes_gets_a_column_and_its_arcs(run):
    code, _, notes = run("history", "arcs.csv", "cases.csv", *TRAINING)
    assert code == 0
    assert "'pain' is taken to run" in notes
    assert column("out.csv", "pain_lately") == "10 - 10 2 10 10 2 -"
    assert Path("more.csv").read_text() == ARCS + "pain,pain_lately\npain_lately,fall\n"


def test_new_cases_get_the_training_cases_columns_and_can_be_scored(run):
    Path("new.csv").write_text("stay,pain,drug\nc,10,\nc,10,yes\nc,10,no\n")
    run("history", "arcs.csv", "cases.csv", *TRAINING)
    assert run("history", "more.csv", "new.csv", "--group", "stay", "-o", "next.csv")[0] == 0
    assert list(pd.read_csv("next.csv")) == ["stay", "pain", "drug", "pain_lately"]
    assert run("bn", "fit", "more.csv", "out.csv", "--outcome", "fall=yes", "-o", "m.model")[0] == 0
    assert run("bn", "predict", "m.model", "next.csv", "-o", "risks.csv")[0] == 0
    assert pd.read_csv("risks.csv")["risk"].count() == 3


def test_history_is_a_rolling_maximum_that_no_later_row_changes():
    random = np.random.default_rng(0)
    cases = pd.DataFrame(
        {"stay": random.integers(30, size=400), "x": random.choice([1, 2, 10, *[np.nan] * 4], 400)}
    )
    arcs = pd.DataFrame({"parent": ["x_lately"], "child": ["fall"]})
    rolled = cases.groupby("stay")["x"].transform(lambda x: x.rolling(4, min_periods=1).max())
    for rows in (400, 150, 1, 0):
        found = fallrisk.add_history(cases[:rows], arcs, group="stay").cases["x_lately"]
        np.testing.assert_array_equal(found.astype(float), rolled[:rows])


@pytest.mark.parametrize(
    ("cases", "options", "message"),
    [
        (CASES + ",2,f,no,no\n", TRAINING, "row 10: 'stay' is empty"),
        (
            CASES.replace("stay", "pain_lately"),
            ("--group", "pain_lately", *TRAINING[2:]),
            "already",
        ),
        (CASES, ("--group", "stay", "-o", "out.csv"), "name the outcome"),
        (CASES, (*TRAINING[:4], "-o", "out.csv"), "both --outcome and --arcs-out"),
        (CASES, (*TRAINING[:-1], "more.csv"), "both the cases and the arcs"),
    ],
)
def test_what_cannot_be_used_is_refused(run, cases, options, message):
    Path("cases.csv").write_text(cases)
    code, _, errors = run("history", "arcs.csv", "cases.csv", *options)
    assert code != 0
    assert message in errors
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("days", [[10, 9, 2], ["13/03/2015", "02/03/2015", "28/02/2015"]])
def test_rows_out_of_order_never_lend_a_later_finding(days):
    cases = pd.DataFrame({"stay": "a", "Day": days, "pain": ["yes", None, "no"]})
    arcs = pd.DataFrame({"parent": ["pain"], "child": ["fall"]})
    added = fallrisk.add_history(cases, arcs, group="stay", outcome="fall").cases
    assert added["pain_lately"].tolist() == ["yes", "no", "no"]
