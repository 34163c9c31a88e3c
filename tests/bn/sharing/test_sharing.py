import numpy as np
import pandas as pd
import pytest

from fallrisk import InputError, bn
from tests.bn.networks import arcs, joint, random_network, sample, with_logistic

NETWORK = random_network(7)
NEW = sample(with_logistic(NETWORK, 7), 1000, 99, blanks=0.2)


def site(seed, intercept=-4.5, rows=12_000, **settings):
    truth = with_logistic(NETWORK, 7, intercept)
    return bn.fit(truth, sample(truth, rows, seed, 0.1, keep=["y"]), outcome="y=yes", **settings)


def risks(model):
    return bn.predict(model, NEW)["risk"]


@pytest.fixture(scope="module")
def sites():
    return [site(seed) for seed in range(3)]


def test_a_pool_is_close_to_one_model_of_all_the_cases(sites):
    truth = with_logistic(NETWORK, 7, -4.5)
    cases = pd.concat(sample(truth, 12_000, seed, 0.1, keep=["y"]) for seed in range(3))
    whole, pooled = bn.fit(truth, cases, outcome="y=yes"), bn.pool(sites)
    assert np.abs(np.log(risks(pooled) / risks(whole))).mean() < 0.05
    assert (joint(pooled)["p"] - joint(whole)["p"]).abs().sum() / 2 < 0.01
    assert pooled.outcome.events[0] == (cases["y"] == "yes").sum()


def test_what_a_model_took_from_its_prior_is_not_pooled_again(sites):
    heir = site(1, prior=sites[0])
    with_heir, without = bn.pool([sites[0], heir]), bn.pool(sites[:2])
    assert with_heir.network["n0"].counts.sum() == pytest.approx(without.network["n0"].counts.sum())
    assert with_heir.outcome.information == pytest.approx(
        without.outcome.information, rel=0.2, abs=2
    )
    assert heir.lineage.inherited == sites[0].lineage.own


def test_no_set_of_cases_counts_twice(sites, tmp_path):
    bn.save(bn.pool(sites[:2]), tmp_path / "pool.model")
    pair = bn.load(tmp_path / "pool.model")
    assert bn.pool([sites[0], pair, bn.shareable(sites[1])]).outcome.cases == 24_000
    with pytest.raises(InputError, match="counted twice"):
        bn.pool([pair, bn.pool(sites[1:])])
    with pytest.raises(InputError, match="counted twice"):
        site(0, prior=pair)


def test_a_sites_base_rate_does_not_leak_into_the_weights_or_the_next_site(sites):
    pooled = bn.pool([sites[0], site(5, intercept=-2)])
    assert np.log(risks(pooled)).corr(np.log(risks(with_logistic(NETWORK, 7)))) > 0.95
    local = site(6, intercept=-5.5, prior=pooled)
    assert risks(local).mean() == pytest.approx(local.outcome.events[0] / 12_000, rel=0.1)


def test_models_with_different_nodes_pool_to_their_union():
    cases = sample(with_logistic(NETWORK, 7), 4000, 0)
    one = bn.fit(arcs("n0>n1", "n1>y", "n0>y"), cases[:2000], outcome="y=yes")
    other = bn.fit(arcs("n2>n1", "n1>y", "n2>y"), cases[2000:], outcome="y=yes")
    pooled = bn.pool([one, other])
    assert set(pooled.parents["y"]) == {"n0", "n1", "n2"}
    assert pooled.network["n1"].counts.sum() == pytest.approx(one.fit.cases + other.fit.cases)
    with pytest.raises(InputError, match="same logistic outcome"):
        bn.pool([one, bn.fit(arcs("n0>y"), cases[2000:])])


def ward(days_of_the_one, fell):
    """400 ordinary patients, and one with a rare finding on many days."""
    cases = pd.DataFrame({"patient": np.arange(2000) // 5, "rare": "no", "y": "no"})
    cases["gait"] = np.where(cases["patient"] % 2, "steady", "unsteady")
    cases.loc[::75, "y"] = "yes"
    one = pd.DataFrame(
        {"patient": [999] * days_of_the_one, "rare": "yes", "gait": "steady", "y": fell}
    )
    structure = arcs("gait>rare", "gait>y", "rare>y")
    return bn.fit(structure, pd.concat([cases, one]), outcome="y=yes", group="patient")


def test_a_cell_of_many_days_but_few_patients_is_not_revealed():
    short, long = bn.shareable(ward(3, "no")), bn.shareable(ward(60, "no"))
    assert ward(60, "no").network["rare"].patients[:, 1].tolist() == [1, 0]
    assert np.array_equal(short.network["rare"].table[:, 1] > 0, [True, True])
    assert np.array_equal(short.network["rare"].table, long.network["rare"].table)
    assert not long.network["rare"].counts[:, 1].any()
    assert long.network["rare"].patients is None


def test_a_weight_that_rests_on_few_fallers_is_left_out_and_named():
    shared = bn.shareable(ward(3, "yes"))
    assert shared.outcome.parents == ("gait",)
    assert shared.outcome.information.shape == (3, 3)
    assert "Too few patients for their weights to be shared: rare." in shared.notes


@pytest.mark.parametrize(("statistic", "parents"), [("", ("place",)), ("ward", ())])
def test_a_thin_ward_takes_no_weight_from_the_next_in_number(statistic, parents):
    places = ["1 Surgery", "2 Oncology", "3 Stroke"]
    cases = pd.DataFrame({"place": np.repeat(places, 200), "y": "no"})
    cases.loc[[*range(20), 200, *range(400, 440)], "y"] = "yes"
    inputs = {"place": bn.Input(measurement="place", statistic=statistic)}
    structure = bn.Structure({"place": places, "y": ["no", "yes"]}, {"y": ["place"]}, inputs)
    assert bn.shareable(bn.fit(structure, cases, outcome="y=yes")).outcome.parents == parents


def test_a_plain_table_of_rare_events_keeps_its_rate_when_shared_and_pooled():
    truth = with_logistic(NETWORK, 7, -5.5)
    structure = arcs(*(f"{parent}>y" for parent in truth.outcome.parents[:4]))
    cases = sample(truth, 40_000, 0)
    shared = [bn.shareable(bn.fit(structure, half)) for half in (cases[:20_000], cases[20_000:])]
    for model, its_cases in (shared[0], cases[:20_000]), (bn.pool(shared), cases):
        risk = bn.predict(model, its_cases, "y=yes")["risk"]
        rounding = 5 * len(model.lineage.own)
        assert risk.sum() == pytest.approx((its_cases["y"] == "yes").sum(), abs=rounding)
        assert risk.max() < 10 * risk.mean()


def test_sharing_leaves_the_risks_nearly_as_they_were(sites):
    model = site(0, intercept=-2)
    assert np.abs(np.log(risks(bn.shareable(model)) / risks(model))).mean() < 0.02
    with pytest.raises(InputError, match="pooled, recalibrated"):
        bn.shareable(bn.pool(sites))


def test_a_column_that_was_blank_at_every_site_does_not_stop_pooling():
    random, arcs = np.random.default_rng(0), pd.DataFrame({"parent": [*"ab"], "child": [*"bc"]})
    tables = [pd.DataFrame(random.choice([*"xy"], (2000, 3)), columns=[*"abc"]) for _ in range(2)]
    pooled = bn.pool([bn.fit(arcs, table.assign(b=None)) for table in tables])
    share = (pd.concat(tables)["c"] == "x").mean()
    assert bn.posterior(pooled, nodes="c")["probability"][0] == pytest.approx(share, abs=1e-3)
