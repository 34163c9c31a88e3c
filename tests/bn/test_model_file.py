import json

import pandas as pd
import pytest
from hypothesis import given, strategies as st

from fallrisk import InputError, bn
from tests.bn.networks import arcs, node

CASES = pd.DataFrame(
    {
        "patient": [f"MRN{n:05}" for n in range(60)],
        "나이": ["(65, 80]", ">=80", "<80", None] * 15,
        "gait": ["steady", "unsteady", None] * 20,
        "fall": ["없음"] * 53 + ["낙상"] * 7,
    }
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    structure = arcs("나이>gait", "나이>fall", "gait>fall")
    model = bn.fit(structure, CASES, outcome="fall=낙상", group="patient")
    bn.save(model, path := tmp_path_factory.mktemp("model") / "a.model")
    return model, path


def test_a_model_comes_back_exactly(saved, tmp_path):
    model, path = saved
    again = bn.load(path)
    assert bn.predict(again, CASES, interval=0.9).equals(bn.predict(model, CASES, interval=0.9))
    bn.save(again, tmp_path / "b.model")
    assert (tmp_path / "b.model").read_bytes() == path.read_bytes()


def test_it_is_versioned_json_without_patients(saved):
    text = saved[1].read_text(encoding="utf-8")
    assert json.loads(text)["version"] == 2
    assert "MRN" not in text


@pytest.mark.parametrize("suffix", [".bif", ".xdsl", ".net", ".dne"])
def test_an_export_gives_the_same_risks_under_its_listed_renamings(saved, tmp_path, suffix):
    model, cases = saved[0], CASES.copy()
    renamings = bn.save(model, tmp_path / f"a{suffix}")
    for name, state, new in renamings:
        if state:
            cases[name] = cases[name].replace(state, new)
    event = cases["fall"].iloc[-1]
    cases = cases.rename(columns={name: new for name, state, new in renamings if not state})
    risk = bn.predict(bn.load(tmp_path / f"a{suffix}"), cases, f"fall={event}")["risk"]
    assert risk.to_numpy() == pytest.approx(bn.predict(model, CASES)["risk"].to_numpy(), rel=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a whole fallrisk model"),
        ("[" * 100_000, "not a whole fallrisk model"),
        ('{"format": "fallrisk model", "version": 3}', "Upgrade fallrisk"),
    ],
    ids=["empty", "deep", "newer"],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "a.model").write_text(text)
    with pytest.raises(InputError, match=message):
        bn.load(tmp_path / "a.model")


@given(st.data())
def test_a_damaged_file_works_or_is_refused(saved, data):
    content = json.loads(saved[1].read_text(encoding="utf-8"))
    parent, key = content, data.draw(st.sampled_from(["fit", "outcome", "nodes"]))
    for _ in range(data.draw(st.integers(1, 4))):
        if (child := parent[key]) and isinstance(child, dict | list):
            keys = list(child) if isinstance(child, dict) else range(len(child))
            parent, key = child, data.draw(st.sampled_from(keys))
    parent[key] = data.draw(st.sampled_from([None, -1, "x", [], {}, [[1]], 1e308]))
    (path := saved[1].with_name("damaged.model")).write_text(json.dumps(content))
    try:
        risks = bn.predict(bn.load(path), CASES, interval=0.9)
    except InputError:
        return
    assert risks["risk"].dropna().between(0, 1).all()


def test_rounded_rows_are_renormalised_and_wrong_ones_refused_by_name():
    assert bn.Network([node("x", "abc", [0.3333] * 3)])["x"].table == pytest.approx([1 / 3] * 3)
    with pytest.raises(InputError, match=r"'x' sum to 0\.9"):
        bn.Network([node("x", "abc", [0.3] * 3)])
