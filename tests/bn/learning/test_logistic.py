import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.linear_model import LogisticRegression

from fallrisk import InputError, bn
from fallrisk.bn.cases.evidence import encode
from fallrisk.bn.engine import Batch
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.learning.weights import Likelihood, fit_weights
from fallrisk.bn.logistic import Tilt
from tests.bn.networks import arcs, random_network, sample, with_logistic

TRUTH = with_logistic(random_network(7), 7)


def likelihood(cases):
    batch = Batch(TRUTH.tree, encode(cases, TRUTH.network.states))
    tilt, happened = Tilt(TRUTH.network, TRUTH.outcome.parents), (cases["y"] == "yes").to_numpy()
    return Likelihood(batch, tilt, TRUTH.log_tables, happened, np.ones(len(cases)))


def test_without_blanks_it_is_scikit_learns_ridge_regression():
    cases = sample(TRUTH, 3000, 0)
    design = pd.get_dummies(cases[list(TRUTH.outcome.parents)]).astype(float)
    theirs = LogisticRegression(C=0.3, tol=1e-12, solver="newton-cholesky").fit(design, cases["y"])
    prior = WeightPrior.normal(
        np.zeros(1 + design.shape[1]), np.diag([1e8] + [0.3] * design.shape[1])
    )
    ours = fit_weights(likelihood(cases), prior, prior.mean)
    assert ours.converged
    assert ours.mean == pytest.approx(np.append(theirs.intercept_, theirs.coef_), abs=1e-3)


def test_the_gradient_with_blanks_is_the_likelihoods():
    ours, at = likelihood(sample(TRUTH, 200, 0, blanks=0.4, keep=["y"])), TRUTH.outcome.coefficients
    numeric = approx_fprime(at, lambda point: ours.at(point).log_likelihood, 1e-7)
    assert ours.at(at).gradient == pytest.approx(numeric, abs=1e-4)


def test_known_risks_are_recovered_through_blanks():
    model = bn.fit(TRUTH, sample(TRUTH, 150_000, 0, blanks=0.3, keep=["y"]), outcome="y=yes")
    new = sample(TRUTH, 500, 1, blanks=0.3)
    error = bn.predict(model, new)["risk"] - bn.predict(TRUTH, new)["risk"]
    assert error.abs().mean() < 0.004
    assert model.notes == []


def test_a_case_without_a_label_is_not_a_case_without_the_event():
    cases = sample(TRUTH, 20_000, 0)
    rate = (cases["y"] == "yes").mean()
    cases.loc[5000:, "y"] = None
    model = bn.fit(TRUTH, cases, outcome="y=yes")
    assert model.outcome.cases == 5000
    assert bn.predict(model, cases)["risk"].mean() == pytest.approx(rate, abs=0.015)


def test_with_no_new_rows_a_priors_scores_return():
    cases = sample(TRUTH, 2000, 0, blanks=0.3)
    first = bn.fit(TRUTH, cases, outcome="y=yes")
    pairs = [f"{p}>{child}" for child, above in TRUTH.parents.items() for p in reversed(above)]
    second = bn.fit(arcs(*reversed(pairs)), cases.head(0), outcome="y=yes", prior=first)
    risks = [bn.predict(model, cases)["risk"].to_numpy() for model in (first, second)]
    assert risks[1] == pytest.approx(risks[0], abs=1e-12)
    assert "its node comes from the prior" in second.notes[-1]


def test_a_prior_lends_its_weights_but_the_base_rate_is_local():
    elsewhere = bn.fit(TRUTH, sample(TRUTH, 30_000, 0), outcome="y=yes")
    here = with_logistic(TRUTH.network, 7, intercept=-4)
    cases, new = sample(here, 1000, 1), sample(here, 2000, 2)
    alone, helped = (bn.fit(TRUTH, cases, outcome="y=yes", prior=p) for p in ((), elsewhere))
    truth, alone, helped = (bn.predict(model, new)["risk"] for model in (here, alone, helped))
    frozen = bn.predict(elsewhere, new)["risk"]
    assert helped.corr(truth) > max(alone.corr(truth), frozen.corr(truth) - 0.02)
    assert helped.mean() == pytest.approx((cases["y"] == "yes").mean(), rel=0.15)


def test_a_finding_seen_once_gets_a_finite_weight_and_shows_its_count():
    cases = pd.DataFrame({"rare": ["yes"] + ["no"] * 499, "y": ["no"] * 480 + ["yes"] * 20})
    [ratio] = bn.odds_ratios(bn.fit(arcs("rare>y"), cases, outcome="y=yes")).to_dict("records")
    assert (ratio["node"], ratio["cases"], ratio["events"]) == ("rare", 1, 0)
    assert 0.1 < ratio["lower"] < ratio["odds_ratio"] < 1 < ratio["upper"] < 10


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ("y", "NODE=STATE"),
        ("yy=no", "no node 'yy'"),
        ("y=maybe", "no state 'maybe'. Its states are: no, yes"),
        ("a=1", "is a leaf, but 'a' has arcs to"),
        ("c=1", "two states, but 'c' has 3"),
    ],
)
def test_an_outcome_must_be_a_binary_leaf(outcome, message):
    cases = pd.DataFrame({"a": [1, 2, 1], "c": [1, 2, 3], "y": ["no", "yes", "no"]})
    with pytest.raises(InputError, match=message):
        bn.fit(arcs("a>y", "a>c"), cases, outcome=outcome)


def test_no_labels_and_no_prior_is_refused():
    with pytest.raises(InputError, match="No case says whether 'y' happened"):
        bn.fit(TRUTH, sample(TRUTH, 50, 0).drop(columns="y"), outcome="y=yes")


@pytest.mark.parametrize("rows", [0, 1, 10])
def test_a_few_rows_leave_a_priors_rare_rate_and_intervals_near_where_they_were(rows):
    rare = with_logistic(TRUTH.network, 7, intercept=-5)
    cases = sample(rare, 20_000, 0)
    first = bn.fit(rare, cases, outcome="y=yes")
    second = bn.fit(rare, cases[cases["y"] == "no"][:rows], outcome="y=yes", prior=first)
    before, after = (bn.predict(model, cases[:50], interval=0.95) for model in (first, second))
    assert after["risk"].mean() == pytest.approx(before["risk"].mean(), rel=0.1)
    assert (after["upper"] < 8 * after["risk"]).all()


def tool_cases(high, low, rows=1000):
    return pd.DataFrame(
        {"tool": tool, "y": "yes" if n < rate * rows else "no"}
        for tool, rate in (("hi", high), ("lo", low))
        for n in range(rows)
    )


def test_a_plain_table_serves_as_a_logistic_prior_and_the_reverse():
    cases = tool_cases(0.4, 0.05)
    for first, second in (None, "y=yes"), ("y=yes", None):
        prior = bn.fit(arcs("tool>y"), cases, outcome=first)
        model = bn.fit(arcs("tool>y"), cases[:0], outcome=second, prior=prior)
        both = pd.DataFrame({"tool": ["hi", "lo"]})
        risks = [bn.predict(m, both, "y=yes")["risk"].to_numpy() for m in (prior, model)]
        assert risks[1] == pytest.approx(risks[0], abs=1e-6)
    assert bn.Predictor(model, "y=yes").risk({}) == pytest.approx(bn.Predictor(prior).risk({}))
    with pytest.raises(InputError, match=r"Use the \.model file"):
        bn.fit(arcs("tool>y"), cases[:0], outcome="y=yes", prior=prior.plain)


@pytest.mark.parametrize(("high", "low", "labelled"), [(0.9, 0.1, 0.3), (1, 0, 1)])
def test_a_common_outcome_keeps_its_rate_despite_blank_labels_or_separation(high, low, labelled):
    cases = tool_cases(high, low, 5000)
    cases["y"] = cases["y"].where(np.random.default_rng(0).random(len(cases)) < labelled)
    model = bn.fit(arcs("tool>y"), cases, outcome="y=yes")
    assert bn.Predictor(model).risk({}) == pytest.approx(0.5, abs=0.02)


def test_cases_without_any_event_can_be_fitted():
    model = bn.fit(arcs("tool>y"), tool_cases(0, 0), outcome="y=yes")
    assert bn.Predictor(model).risk({}) < 1 / 2000
