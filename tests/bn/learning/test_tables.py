import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from fallrisk import InputError, bn
from fallrisk.bn.learning.learner import Learner
from tests.bn.networks import agreeing, arcs, conditional, joint, node, random_network, sample

seeds = st.integers(0, 10**6)


def tables(model):
    return np.concatenate([n.table.ravel() for n in model.network.values()])


@given(seeds, st.sampled_from([None, 12]), st.sampled_from([None, 0, 5]))
def test_the_objective_never_falls(seed, iterations, strength):
    network = random_network(seed, 5)
    cases = sample(network, 200, seed, blanks=0.5).drop(columns="n0")
    fit = bn.fit(network, cases, iterations=iterations, prior_strength=strength).fit
    assert (np.diff(fit.objective) >= -1e-9).all()
    assert fit.passes == iterations or iterations is None


def test_a_pass_is_the_textbook_one():
    network, prior = random_network(4, 4), bn.Model(random_network(4, 4))
    cases = sample(network, 40, 0, blanks=0.4).assign(w=np.linspace(0.1, 3, 40))
    before, after = (
        bn.fit(network, cases, weight="w", prior=prior, prior_strength=7, iterations=n)
        for n in (2, 3)
    )
    table = joint(before)
    for name, ours in after.network.items():
        counts = 7 * prior.network[name].table
        for _, case in cases.iterrows():
            rows = agreeing(table, case.drop("w"))
            cells = tuple(pd.Index(network[m].states).get_indexer(rows[m]) for m in ours.family)
            np.add.at(counts, cells, case["w"] * rows["p"] / rows["p"].sum())
        assert ours.table == pytest.approx(counts / counts.sum(-1, keepdims=True), abs=1e-12)
        assert ours.experience == pytest.approx(counts.sum(-1))


def test_a_known_network_is_recovered_when_blanks_depend_on_what_is_seen():
    truth = bn.Network(
        [
            node("a", "01", [0.7, 0.3]),
            node("b", "012", [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6]], "a"),
            node("c", "01", [[0.9, 0.1], [0.5, 0.5], [0.2, 0.8]], "b"),
        ]
    )
    cases = sample(truth, 200_000, 0, blanks=0.2, keep=["c"])
    cases.loc[(cases["c"] == "1") & (cases.index % 4 > 0), "b"] = None
    assert (cases["b"].dropna() == "2").mean() < 0.2  # the truth is 0.25
    model = bn.fit(truth, cases)
    assert model.fit.converged
    assert tables(model) == pytest.approx(tables(bn.Model(truth)), abs=0.01)


def test_acceleration_and_warm_starts_reach_plain_ems_answer_in_fewer_passes():
    network = random_network(2)
    learner, weights = Learner(network, sample(network, 5000, 0, blanks=0.6)), np.ones(5000)
    quick, slow = learner.fit(weights), learner.fit(weights, passes=600)
    assert quick.fit.objective[-1] == pytest.approx(slow.fit.objective[-1], abs=0.02)
    assert quick.fit.passes < np.searchsorted(slow.fit.objective, quick.fit.objective[-1]) / 2
    assert learner.fit(weights, start=quick).fit.passes <= 3


def test_a_weight_counts_as_repeats_of_its_row():
    network = random_network(1, 5)
    cases = sample(network, 60, 0, blanks=0.3).assign(w=np.arange(60) % 4)
    settings = {"prior_strength": 2, "iterations": 5}
    repeated = bn.fit(network, cases.loc[cases.index.repeat(cases["w"])], **settings)
    assert tables(bn.fit(network, cases, weight="w", **settings)) == pytest.approx(tables(repeated))


def test_a_hidden_node_is_learned_and_its_arbitrary_states_are_no_evidence():
    children = [node(name, "01", [[0.9, 0.1], [0.15, 0.85]], "h") for name in "abcd"]
    truth = bn.Network([node("h", "01", [0.6, 0.4]), *children])
    model = bn.fit(truth, sample(truth, 30_000, 0).drop(columns="h"))
    findings = {"a": "1", "b": "1", "c": "0"}
    risk = bn.Predictor(model, "d=1").risk
    assert risk(findings) == pytest.approx(conditional(joint(truth), findings, "d", "1"), abs=0.02)
    assert risk(findings | {"h": "0"}) == risk(findings)
    assert "Never observed, so their tables are not established by local data: h." in model.notes


@pytest.mark.parametrize(("strength", "within"), [(1e-6, 1e-3), (None, 0.04)])
def test_rows_with_a_blank_parent_count(strength, within):
    cases = pd.DataFrame({"tool": ["hi", "hi", "lo", "lo", *[None] * 6], "fall": "none"})
    cases.loc[[0, 2], "fall"] = "fall"
    model = bn.fit(arcs("tool>fall"), cases, prior_strength=strength)
    assert model.fit.cases == 10
    assert bn.predict(model, cases, "fall=fall")["risk"].to_numpy() == pytest.approx(
        0.2, abs=within
    )


@pytest.fixture
def prior():
    """Its parents and their states are in another order than the structure's below."""
    table = [[[0.9, 0.1], [0.8, 0.2], [0.7, 0.3]], [[0.6, 0.4], [0.5, 0.5], [0.25, 0.75]]]
    fall = node("fall", ["no", "yes"], table, ["sedative", "age"], experience=np.full((2, 3), 9.0))
    age = node("age", ["low", "mid", "high"], [0.5, 0.3, 0.2])
    return bn.Model(bn.Network([node("sedative", ["no", "yes"], [0.5, 0.5]), age, fall]))


STATES = {"age": ["high", "low", "mid"], "sedative": ["yes", "no"], "fall": ["yes", "no"]}
ONE_ROW = pd.DataFrame({"age": ["mid"], "sedative": ["no"], "fall": ["yes"]})


def test_a_prior_is_aligned_by_name_and_only_the_row_with_data_moves(prior):
    model = bn.fit(bn.Structure(STATES, {"fall": ["age", "sedative"]}), ONE_ROW, prior=prior)
    assert model.network["fall"].table[..., 0] == pytest.approx(
        np.array([[0.75, 0.3], [0.4, 0.1], [0.5, (9 * 0.2 + 1) / 10]])
    )


def test_a_prior_with_other_parents_gives_its_distribution_over_the_shared_ones(prior):
    structure = bn.Structure(STATES | {"new": "ab"}, {"fall": ["new", "sedative"]})
    table = bn.fit(structure, ONE_ROW.head(0), prior=prior).network["fall"].table
    expected = [conditional(joint(prior), {"sedative": s}, "fall", "yes") for s in ("yes", "no")]
    assert table[..., 0] == pytest.approx(np.array([expected, expected]))


def test_a_prior_with_other_states_or_no_shared_node_is_refused(prior):
    with pytest.raises(InputError, match="gives 'age' the states low, mid, high"):
        bn.fit(bn.Structure(STATES | {"age": ["mid", "old"]}, {}), ONE_ROW, prior=prior)
    with pytest.raises(InputError, match="none of this network's nodes"):
        bn.fit(arcs("a>b"), pd.DataFrame({"a": ["1"], "b": ["2"]}), prior=prior)


def test_with_no_new_rows_a_priors_whole_tables_carry_over():
    network = random_network(3, 5)
    cases = sample(network, 500, 0, blanks=0.3)
    first = bn.fit(network, cases)
    assert tables(bn.fit(network, cases.head(0), prior=first)) == pytest.approx(tables(first))


def test_a_declared_state_that_training_never_saw_gets_the_prior():
    structure = bn.Structure({"x": ["low", "mid", "high"], "y": ["no", "yes"]}, {"y": ["x"]})
    cases = pd.DataFrame({"x": ["low"] * 60 + ["mid"] * 40, "y": ["no"] * 70 + ["yes"] * 30})
    risk = bn.Predictor(bn.fit(structure, cases), "y=yes").risk({"x": "high"})
    assert risk == pytest.approx(0.3, abs=1e-3)


def test_the_data_choose_a_strong_prior_when_it_is_right_and_a_weak_one_when_it_is_wrong():
    def model(rates):
        child = node("y", "01", np.column_stack([1 - rates, rates]), "x")
        return bn.Model(bn.Network([node("x", map(str, range(20)), np.full(20, 0.05)), child]))

    rates = np.linspace(0.05, 0.95, 20)
    cases = sample(model(rates), 1000, 0)
    right, wrong = (bn.fit(model(r), cases, prior=model(r)).fit for r in (rates, rates[::-1]))
    assert right.prior_strength["y"] >= 100
    assert wrong.prior_strength["y"] <= 3.2


def test_a_patients_repeated_days_do_not_argue_for_a_weak_prior():
    random = np.random.default_rng(0)
    patients = pd.DataFrame({"x": random.integers(30, size=150), "y": random.integers(2, size=150)})
    days = patients.loc[patients.index.repeat(20)].reset_index(names="patient")
    by_row, by_patient = (bn.fit(arcs("x>y"), days, group=g).fit for g in (None, "patient"))
    assert by_patient.prior_strength["y"] > 10 * by_row.prior_strength["y"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"structure": arcs("age>fall", "fall>age")}, "cycle"),
        ({"structure": arcs("agee>fall")}, "no column 'agee'.*Did you mean 'age'"),
        ({"structure": pd.DataFrame({"from": ["age"]})}, "`parent` and `child`"),
        ({"group": "patient"}, "no column 'patient'"),
        ({"weight": "age"}, "not a number"),
        ({"cases": ONE_ROW.assign(w=-1), "weight": "w"}, "row 0.*negative"),
        ({"cases": ONE_ROW.head(0)}, "no case to learn from"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        bn.fit(**{"structure": arcs("age>fall"), "cases": ONE_ROW} | change)


def test_counted_rows_choose_the_same_prior_as_the_rows_written_out():
    cases = pd.DataFrame({"tool": ["hi", "hi", "lo", "lo"], "fall": ["yes", "no"] * 2})
    counts = [40, 60, 5, 95]
    counted = bn.fit(arcs("tool>fall"), cases.assign(NumCases=counts))
    written = bn.fit(arcs("tool>fall"), cases.loc[cases.index.repeat(counts)])
    assert tables(counted) == pytest.approx(tables(written))
    assert counted.network["fall"].table[:, 1] == pytest.approx([0.4, 0.05], abs=0.005)


def test_a_state_that_the_prior_never_met_is_added_and_the_rest_of_the_prior_is_used(prior):
    cases = pd.DataFrame({"age": ["newborn"], "sedative": ["yes"], "fall": [None]})
    model = bn.fit(arcs("age>fall", "sedative>fall"), cases, prior=prior)
    assert model.states["age"] == ("low", "mid", "high", "newborn")
    expected = conditional(joint(prior), {"sedative": "yes"}, "fall", "yes")
    assert model.network["fall"].table[:, 1, 1] == pytest.approx(expected)
    assert "The prior lacks some of their states, so is not used: age." in model.notes


def test_text_that_looks_like_a_blank_is_a_state_and_is_pointed_out():
    model = bn.fit(arcs("a>b"), pd.DataFrame({"a": ["NA", "K", "None"], "b": [True, False, 1]}))
    assert model.states["a"] == ("K", "NA", "None")
    assert len(model.states["b"]) == 2
    assert any("'a', these are taken as states: 'NA'" in note for note in model.notes)


def test_an_outcome_that_was_never_observed_has_no_risk():
    model = bn.fit(bn.Structure(STATES, {"fall": ["age"]}), ONE_ROW.drop(columns="fall"))
    with pytest.raises(InputError, match="'fall' was never observed"):
        bn.predict(model, ONE_ROW, "fall=yes")
