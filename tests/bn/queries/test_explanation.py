from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy.special import logit

from fallrisk import bn
from tests.bn.networks import random_network, sample, with_logistic

MODEL = with_logistic(random_network(11, 6), 11)


@given(st.integers(0, 10**6), st.sampled_from(["y=yes", "n2=s1"]), st.booleans())
def test_contributions_add_up_from_the_baseline_and_a_blank_adds_nothing(seed, outcome, zeros):
    model = with_logistic(random_network(seed, 5, zeros=zeros), seed)
    cases = sample(model, 20, seed, blanks=0.4)
    added, risk = bn.explain(model, cases, outcome), bn.predict(model, cases, outcome)["risk"]
    assert added.sum(axis=1).to_numpy() == pytest.approx(risk.to_numpy(), abs=1e-10)
    assert (added["(baseline)"] == bn.Predictor(model, outcome).risk({})).all()
    findings = added.drop(columns="(baseline)")
    assert not findings.to_numpy()[cases[findings.columns].isna()].any()


def test_contributions_are_close_to_exact_shapley_values():
    cases, predictor = sample(MODEL, 5, 0, blanks=0.2).drop(columns="y"), bn.Predictor(MODEL)
    for (_, case), (_, ours) in zip(
        cases.iterrows(), bn.explain(MODEL, cases).iterrows(), strict=True
    ):
        findings = case.dropna().to_dict()
        exact = pd.Series(0.0, list(findings))
        for order in permutations(findings):
            risks = [
                predictor.risk({n: findings[n] for n in order[:k]}) for k in range(len(order) + 1)
            ]
            exact[list(order)] += np.diff(logit(risks))
        exact *= (risks[-1] - risks[0]) / exact.sum()
        assert (ours[exact.index] - exact).abs().max() < 0.05 * exact.abs().max()


def test_a_case_is_explained_the_same_alone_or_among_others():
    cases = sample(MODEL, 50, 0, blanks=0.3)
    pd.testing.assert_frame_equal(bn.explain(MODEL, cases[7:8]), bn.explain(MODEL, cases)[7:8])


def test_responses_are_one_column_and_never_the_thing_to_assess():
    model = replace(MODEL, groups={"n0": "care", "n1": "care", "n2": "signs"}, responses=("care",))
    cases = sample(model, 20, 0, blanks=0.5)
    added = bn.explain(model, cases)
    assert set(added.columns) == {"(baseline)", "care", "n2", "n3", "n4", "n5"}
    assert added.sum(axis=1).to_numpy() == pytest.approx(
        bn.predict(model, cases)["risk"].to_numpy()
    )
    assert set(bn.value_of_information(model, cases).columns) == {"n2", "n3", "n4", "n5"}


def test_a_blanks_value_is_its_sensitivity_given_the_findings():
    cases = sample(MODEL, 6, 0, blanks=0.5).drop(columns="y")
    bits = bn.value_of_information(MODEL, cases)
    assert bits.notna().equals(cases[bits.columns].isna())
    for row, case in cases.iterrows():
        table = bn.sensitivity(MODEL, "y", case.dropna().to_dict()).set_index("node")
        ours = bits.loc[row].dropna()
        assert ours.to_numpy() == pytest.approx(table["entropy_reduction"][ours.index], abs=1e-12)
        assert bn.most_telling(bits)[row] == table.index[0]
    assert bn.most_telling(bn.value_of_information(MODEL, sample(MODEL, 3, 0))).isna().all()
