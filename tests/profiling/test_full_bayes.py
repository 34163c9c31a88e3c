"""Quadrature against JAGS, a plain fine grid, and simulated truth."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax

from fallrisk import profiling
from fallrisk.profiling.cards.peers import compare
from fallrisk.profiling.indicators.families import BETA, GAMMA

COLUMNS = {"estimate": "mean", "lower": "q025", "upper": "q975"}


def reference(shared, name):
    return json.loads((shared / "profiling/reference" / f"{name}.json").read_text())


def full_cards(shared, name):
    table = pd.read_csv(shared / "profiling/reference" / f"{name}.csv")
    options = {"unit": "unit", "prior": "full", "higher_is_better": False}
    if "sd" in table:
        return profiling.mean_cards(table, mean="mean", sd="sd", respondents="n", **options)
    if "n" in table:
        return profiling.proportion_cards(table, events="events", cases="n", **options)
    return profiling.ratio_cards(table, events="events", expected="exposure", **options)


@pytest.mark.parametrize("name", ["pumps", "surgical", "medpar_units"])
def test_the_reference_grid(shared, name):
    units, expected = full_cards(shared, name).units, reference(shared, "quadrature_full_bayes")
    for ours, theirs in (COLUMNS | {"quality_index": "prob_below_ybar"}).items():
        assert list(units[ours]) == pytest.approx(expected[name][theirs], abs=1e-5)


@pytest.mark.parametrize("name", ["pumps", "surgical", "mathachieve_schools"])
def test_jags(shared, name):
    cards, jags = full_cards(shared, name), reference(shared, f"jags_{name.split('_')[0]}")
    theta = pd.DataFrame(jags["summary"][f"theta[{row + 1}]"] for row in cards.units.index)
    assert (abs(cards.units["estimate"] - theta["mean"]) < 4 * theta["mcse"]).all()
    for ours in ("lower", "upper"):  # a tail's Monte Carlo error is about 2.7 times the mean's
        allowed = np.maximum(0.03 * theta["sd"], 4 * 2.7 * theta["mcse"])
        assert (abs(cards.units[ours] - theta[COLUMNS[ours]]) < allowed).all()
    quality = cards.units["quality_index"]
    assert list(quality) == pytest.approx(jags["prob_below_ybar"], abs=0.005)
    fit = profiling.compare_priors(cards).set_index("prior").loc["full"]
    assert fit["dic"] == pytest.approx(jags["dic"]["DIC"], abs=0.3)
    assert fit["effective_parameters"] == pytest.approx(jags["dic"]["pD"], abs=0.15)
    assert fit["bayesian_p"] == pytest.approx(jags["bayes_p"], abs=0.03)


@pytest.mark.parametrize("family", [GAMMA, BETA], ids=["rate", "proportion"])
@pytest.mark.parametrize(("count", "spread"), [(6, 0.5), (150, 0), (2000, 0), (2000, 0.6)])
def test_the_default_against_a_fine_grid(family, count, spread):
    random = np.random.default_rng(count)
    sizes = random.choice([10.0, 40, 160], count)
    events = random.binomial(sizes.astype(int), expit(random.normal(-3, spread, count))) * 1.0
    units = compare(family, events, sizes, "hierarchical").units

    pooled = family.pooled(events.sum(), sizes.sum())
    typical = np.median(sizes) + 4 / family.noise(pooled)
    linked = family.link(pooled) + np.linspace(-1, 1, 121) * 14 / count**0.5
    mean, size = np.meshgrid(family.unlink(linked), typical * np.exp(np.linspace(-9, 11, 401)))
    a, b = mean * size, (1 - mean) * size
    density = np.log(family.noise(mean) ** 0.5 * size / (size + typical) ** 2)
    for (z, n), repeats in pd.Series(zip(events, sizes, strict=True)).value_counts().items():
        if family is GAMMA:
            density += repeats * stats.nbinom.logpmf(z, a, size / (size + n))
        else:
            density += repeats * stats.betabinom.logpmf(z, n, a, b)
    weights = softmax(density)
    for row in (events.argmax(), events.argmin()):
        z, n = events[row], sizes[row]
        own = (
            stats.gamma(a + z, 0, 1 / (size + n))
            if family is GAMMA
            else stats.beta(a + z, b + n - z)
        )
        found = [
            (weights * own.cdf(at)).sum() for at in (units["lower"][row], units["upper"][row], mean)
        ]
        assert found == pytest.approx([0.025, 0.975, units["below"][row]], abs=0.004)


@pytest.mark.parametrize("rate", [0.2, 4])
def test_the_default_covers_the_truth_and_beats_raw_rates(rate):
    random, covered, errors = np.random.default_rng(1), [], []
    for _ in range(12):
        true, sizes = rate * random.lognormal(0, 0.4, 150), random.uniform(0.5, 5, 150)
        events = random.poisson(true * sizes) * 1.0
        units = compare(GAMMA, events, sizes, "hierarchical").units
        covered.append((units["lower"] < true) & (true < units["upper"]))
        errors.append([abs(units["estimate"] - true).mean(), abs(events / sizes - true).mean()])
    assert 0.93 < np.mean(covered) < 0.99
    assert all(ours < raw for ours, raw in errors)


@pytest.mark.parametrize("make", ["rate", "proportion", "mean"])
def test_the_qq_check_against_draws_of_a_new_unit(make):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"u": range(95), "z": random.poisson(random.gamma(4, 10, 95)), "n": 900})
    columns = {
        "rate": {"events": "z", "days": "n"},
        "proportion": {"events": "z", "cases": "n"},
        "mean": {"mean": "z", "sd": "sd", "respondents": "n"},
    }
    cards = getattr(profiling, f"{make}_cards")(table.assign(sd=9), unit="u", **columns[make])
    found = profiling.prior_quantiles(cards)
    assert list(found["units"].unique()) == [5, 10, 25, 50, 75, 95]

    family, five = cards.measure.family, np.random.default_rng(0).permutation(95)[:5]
    prior = compare(family, cards.totals[five], cards.sizes[five], "full").prior
    chosen = random.choice(len(prior.weights), 40_000, p=prior.weights)
    drawn = family.distribution(prior.total[0, chosen], prior.size[0, chosen]).rvs(random_state=0)
    for row in found.query("units == 5").itertuples():
        assert (drawn < row.full).mean() == pytest.approx(row.share, abs=0.01)

    tails = found.set_index(["share", "units"])[["moment", "full"]]
    widths = tails.loc[0.99] - tails.loc[0.01]
    thinness = widths["moment"] / widths["full"]
    assert thinness[5] < 0.85 < thinness[95]
