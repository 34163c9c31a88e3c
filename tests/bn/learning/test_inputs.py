"""Plain tables with raw numbers, telling blanks, pairs and uncommon findings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from pgmpy.inference import VariableElimination
from scipy.special import expit

from fallrisk import InputError, bn
from fallrisk.bn.cases.inputs import bands, learn_cuts, overlap


def fit(cases, **options):
    arcs = pd.DataFrame({"parent": cases.columns.drop("y"), "child": "y"})
    return bn.fit(arcs, cases, outcome="y=1", **options)


def ward(seed, rows=30_000, shift=0.0):
    """A U-shaped number, a test that is done on the sick, and two drugs that matter together."""
    random = np.random.default_rng(seed)
    sodium, tested = random.normal(138 + shift, 4, rows), random.random(rows) < 0.3
    one, other, noise = random.random((3, rows)) < 0.3
    risk = expit(-4 + ((sodium - 138) / 4).clip(-2, 2) ** 2 / 3 + tested + 1.5 * (one & other))
    cases = pd.DataFrame({"one": one, "other": other, "noise": noise}).astype(int)
    cases["sodium"], cases["lactate"] = (
        sodium,
        np.where(tested, random.lognormal(size=rows), np.nan),
    )
    cases["noise"] = cases["noise"].where(random.random(rows) < 0.7)
    return cases.assign(y=(random.random(rows) < risk).astype(int)), risk


@pytest.fixture(scope="module")
def model():
    return fit(ward(0)[0])


def test_the_true_risks_are_recovered(model):
    cases, truth = ward(1)
    risk = bn.predict(model, cases)["risk"]
    assert np.median(np.abs(np.log(risk / truth))) < 0.12
    assert risk.mean() == pytest.approx(truth.mean(), rel=0.05)
    assert model.outcome.parents[5:] == ("lactate (blank)", "one and other")


def test_a_blank_is_evidence_only_where_it_told_something_and_a_lost_column_never_is(model):
    blank = pd.DataFrame({"one": [0], "noise": np.nan, "lactate": np.nan})
    risk = {
        name: bn.predict(model, blank.drop(columns=name))["risk"][0]
        for name in ("noise", "lactate")
    }
    assert risk["noise"] == bn.predict(model, blank)["risk"][0]
    assert risk["lactate"] / risk["noise"] == pytest.approx(0.7 + 0.3 * np.e, rel=0.1)


def test_it_is_still_an_ordinary_network_that_explains_itself(model, tmp_path):
    cases = ward(2, 40)[0].drop(columns="y")
    cases.loc[::3, "one"] = np.nan
    risks = bn.predict(model, cases)["risk"]
    assert bn.explain(model, cases).sum(axis=1).to_numpy() == pytest.approx(risks, abs=1e-12)
    assert [bn.Predictor(model).risk(row) for row in cases.to_dict("records")] == pytest.approx(
        risks
    )

    sodium = model.network["sodium"]
    findings = {"other": "1", "sodium": sodium.states[np.digitize(150, sodium.input.cuts)]}
    theirs = VariableElimination(bn.to_pgmpy(model)).query(["y"], findings, show_progress=False)
    assert bn.Predictor(model).risk({"other": 1, "sodium": 150}) == pytest.approx(
        theirs.get_value(y="1")
    )

    bn.save(model, tmp_path / "m.model")
    cases.to_csv(tmp_path / "c.csv", index=False)
    again = bn.predict(
        bn.load(tmp_path / "m.model"), bn.read_cases(tmp_path / "c.csv", model), interval=0.95
    )
    assert (
        again.to_numpy()[:, :3] == bn.predict(model, cases, interval=0.95).to_numpy()[:, :3]
    ).all()


def test_a_word_among_numbers_is_refused():
    cases = ward(0, 500)[0].astype({"sodium": "str"})
    cases.loc[7, "sodium"] = "haemolysed"
    with pytest.raises(InputError, match=r"row 7: 'haemolysed' in column 'sodium' is not a number"):
        fit(cases)


def test_models_with_different_bands_are_shared_pooled_and_used_as_a_prior(model):
    other = fit(ward(3, shift=1.5)[0])
    assert other.inputs["sodium"].cuts != model.inputs["sodium"].cuts
    pooled = bn.pool([bn.shareable(one) for one in (model, other)])
    (few, _), (cases, truth) = ward(4, 300), ward(5)

    def error(one):
        return np.abs(np.log(bn.predict(one, cases)["risk"] / truth)).mean()

    assert error(pooled) < 0.2
    assert error(fit(few, prior=pooled)) < 0.6 * error(fit(few))


def test_a_band_with_few_events_is_shared_only_with_its_neighbours():
    whole = fit(ward(6, 1500)[0])
    shared = bn.shareable(whole)
    patients = whole.outcome.patients[whole.outcome.spans(whole.network)["sodium"]]
    weights = shared.outcome.coefficients[shared.outcome.spans(shared.network)["sodium"]]
    assert (patients < 5).any()
    assert (pd.Series(patients).groupby(weights.round(12)).max() >= 5).all()


def test_an_uncommon_strong_finding_is_not_shrunk_away():
    covered = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        cases = pd.DataFrame(random.random((20_000, 21)) < [*[0.2] * 20, 0.015]).astype(int)
        cases = cases.add_prefix("x").assign(
            y=(random.random(20_000) < 0.01 * 5.0 ** cases[20]) * 1
        )
        ratios = bn.odds_ratios(fit(cases))
        covered.append(ratios["lower"].iloc[-1] < 5.2 < ratios["upper"].iloc[-1])
        assert ratios["odds_ratio"][:-1].between(0.6, 1.6).all()
    assert sum(covered) >= 9


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.0, 1.0, np.nan]), max_size=300))
def test_every_band_has_enough_cases(values):
    cuts = learn_cuts(values := np.array(values))
    counts = np.bincount(bands(values, cuts) + 1, minlength=len(cuts) + 2)[1:]
    assert not cuts or counts.min() >= 10
    assert not cuts or overlap(cuts, cuts) == pytest.approx(np.eye(len(counts)), abs=1e-6)


@pytest.mark.parametrize("abnormal", [0.008, 0.025, 0.08, 0.2])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_normal_value_at_either_end_has_a_band_of_its_own(abnormal, direction):
    random = np.random.default_rng(0)
    coma_score = np.where(random.random(5_000) < abnormal, random.integers(3, 15, 5_000), 15)
    band = bands(values := direction * coma_score.astype(float), learn_cuts(values))
    assert set(band[coma_score == 15]).isdisjoint(band[coma_score < 15])


def test_a_column_that_is_nearly_all_zero_is_still_a_number():
    random = np.random.default_rng(0)
    dose = np.where(random.random(5_000) < 0.012, random.integers(1, 60, 5_000), 0)
    model = fit(pd.DataFrame({"dose": dose, "y": (random.random(5_000) < 0.02 + dose / 100) * 1}))
    none, unseen = bn.predict(model, pd.DataFrame({"dose": [0, 61]}))["risk"]
    assert unseen > 4 * none


def test_one_interaction_takes_one_pair_although_its_findings_have_near_copies():
    random = np.random.default_rng(0)
    a, b, more_a, more_b = random.random((4, 30_000)) < [[0.3], [0.3], [0.1], [0.1]]
    cases = pd.DataFrame({"a": a, "b": b, "a_lately": a | more_a, "b_lately": b | more_b})
    model = fit(cases.assign(y=random.random(30_000) < np.where(a & b, 0.2, 0.02)).astype(int))
    assert [own.pair for own in model.inputs.values() if own.pair] == [("a", "b")]


def test_a_node_without_a_path_to_the_outcome_is_pointed_out():
    cases = pd.DataFrame({"a": [0, 1] * 9, "lone": [0, 0, 1] * 6, "y": [0, 1, 1] * 6})
    arcs = pd.DataFrame({"parent": ["a", "lone"], "child": ["y", None]})
    assert "cannot affect the risk: lone" in str(bn.fit(arcs, cases, outcome="y=1").notes)
