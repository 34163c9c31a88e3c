import numpy as np
import pandas as pd
import pyagrum as gum
import pytest
from hypothesis import given, strategies as st

from fallrisk import InputError, bn
from tests.bn.networks import (
    conditional,
    in_pyagrum,
    joint,
    node,
    random_network,
    sample,
    with_logistic,
)

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from(["y=yes", "y=no", "n2=s1"]), st.booleans())
def test_risks_equal_sums_over_the_joint_and_the_outcomes_column_is_no_evidence(
    seed, outcome, zeros
):
    model = with_logistic(random_network(seed, 5, zeros=zeros), seed)
    cases, table, (name, state) = sample(model, 8, seed, 0.4), joint(model), outcome.split("=")
    expected = [conditional(table, row.drop(name), name, state) for _, row in cases.iterrows()]
    for same in model, model.plain:
        assert bn.predict(same, cases, outcome)["risk"].to_numpy() == pytest.approx(
            expected, abs=1e-12
        )
    assert bn.posteriors(model, cases, name)[state].to_numpy() == pytest.approx(expected, abs=1e-12)


def test_an_exported_logistic_node_gives_the_same_risks_in_pyagrum():
    model = with_logistic(random_network(3, 9), 3, intercept=-6)
    cases = sample(model, 30, 0, blanks=0.4).drop(columns="y")
    theirs = gum.LazyPropagation(in_pyagrum(model.plain.network))
    for (_, case), risk in zip(cases.iterrows(), bn.predict(model, cases)["risk"], strict=True):
        theirs.setEvidence(case.dropna().to_dict())
        assert theirs.posterior("y")[1] == pytest.approx(risk, rel=1e-9)


GRADED = bn.Model(
    bn.Network(
        [
            node("grade", "123", [0.5, 0.5, 0]),
            node("fall", ["no", "yes"], [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3]], ["grade"]),
        ]
    )
)


def test_an_impossible_case_gets_a_reason_and_the_others_their_risks():
    result = bn.predict(GRADED, pd.DataFrame({"grade": [1, 3, 2]}), "fall=yes")
    assert result["risk"].to_numpy() == pytest.approx([0.1, np.nan, 0.2], nan_ok=True)
    assert result["reason"].notna().tolist() == [False, True, False]
    with pytest.raises(InputError, match="impossible"):
        bn.posterior(GRADED, {"grade": 3})


@pytest.mark.parametrize("value", [0, "0", "02", "NA"])
def test_a_value_that_is_no_state_is_named_and_never_taken_as_a_position(value):
    with pytest.raises(InputError, match=f"row 1: 'grade' has no state '{value}'.* 1, 2, 3"):
        bn.predict(GRADED, pd.DataFrame({"grade": [1, value]}), "fall=yes")


@pytest.mark.parametrize("cells", [[2.0, np.nan], ["2.0", ""], [" 2 ", None], ["#1", pd.NA]])
def test_a_state_is_known_however_it_was_saved(cells):
    risk = bn.predict(GRADED, pd.DataFrame({" Grade": cells}), "FALL=Yes")["risk"]
    assert risk.to_numpy() == pytest.approx([0.2, 0.15])


def test_absent_columns_are_reported_and_a_table_of_strangers_is_refused():
    model = bn.Model(random_network(0, 3))
    notes = bn.predict(model, pd.DataFrame({"n0": ["s0"]}), "n1=s0").attrs["notes"]
    assert notes == ["No column, so blank in every case: n2."]
    with pytest.raises(InputError, match="no column is a node"):
        bn.predict(model, pd.DataFrame({"other": ["s0"]}), "n1=s0")


def test_an_interval_is_the_beta_distributions():
    from scipy.stats import beta

    model = bn.Model(bn.Network([node("x", "ab", [0.8, 0.2], experience=np.array(50.0))]))
    row = bn.predict(model, pd.DataFrame({"x": [None]}), "x=b", interval=0.9).iloc[0]
    assert [row["lower"], row["upper"]] == pytest.approx(beta(10, 40).interval(0.9), abs=0.015)
    with pytest.raises(InputError, match="no interval"):
        bn.predict(GRADED, pd.DataFrame({"grade": [1]}), "fall=yes", interval=0.9)


@pytest.mark.parametrize("logistic", [True, False])
def test_intervals_cover_the_true_risk_about_as_often_as_they_say(logistic):
    outcome, covered = "y=yes" if logistic else "n4=s1", []
    for seed in range(25):
        network = random_network(seed, 5, most_parents=2)
        truth = with_logistic(network, seed) if logistic else bn.Model(network)
        cases, new = sample(truth, 2000, seed, 0.25), sample(truth, 40, seed + 100, 0.25)
        model = bn.fit(truth, cases, outcome=outcome if logistic else None)
        ours, risk = bn.predict(model, new, outcome, interval=0.9), bn.predict(truth, new, outcome)
        covered.append(risk["risk"].between(ours["lower"], ours["upper"]).mean())
    assert 0.84 < np.mean(covered) < 0.97
