import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, strategies as st
from scipy.special import expit, logsumexp
from scipy.stats import binom, norm

from fallrisk.errors import InputError
from fallrisk.regression.formulas.design import learn_cases
from fallrisk.regression.likelihood.logistic import log_combinations
from fallrisk.regression.likelihood.quadrature import integrate, pool
from fallrisk.regression.likelihood.random_intercept import fit_random_intercept

MEDPAR = "died ~ hmo + white + age80 + C(type)"
REFERENCES = {
    "medpar": ("medpar", MEDPAR, "provnum"),
    "medpar_logvol": ("medpar", f"{MEDPAR} + log(volume)", "provnum"),
    "cbpp": ("cbpp", "cbind(incidence, size - incidence) ~ C(period)", "herd"),
}


@pytest.fixture(params=REFERENCES)
def reference(request, shared):
    folder, (name, formula, unit) = shared / "profiling/reference", REFERENCES[request.param]
    table = pd.read_csv(folder / f"{name}.csv")
    cases = learn_cases(table.assign(volume=table.groupby(unit).transform("size")), formula)
    rows = cases.matrix, cases.events, cases.trials, pd.factorize(table[unit], sort=True)[0]
    return rows, json.loads((folder / f"glmer_{request.param}.json").read_text())


def close(ours, theirs):
    theirs = list(theirs.values()) if isinstance(theirs, dict) else theirs
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5)


def test_agrees_with_lme4(reference):
    rows, r = reference
    fit, glmer, glm = fit_random_intercept(*rows), r["nAGQ15"], r["glm"]
    close(fit.coefficients, glmer["fixef"])
    close(fit.se, glmer["se"])
    close([fit.sd, fit.log_likelihood], [glmer["sd"], glmer["loglik"]])
    close(fit.effects, glmer["groups"]["mode"])
    close(fit.effect_sd, glmer["groups"]["cond_sd"])
    close(fit.standard.coefficients, glm["coef"])
    close(fit.standard.se, glm["se"])
    close(fit.standard.log_likelihood, glm["loglik"])


def test_one_node_gives_the_laplace_likelihood_of_lme4(reference):
    rows, r = reference
    at = np.array([*r["nAGQ1"]["fixef"].values(), r["nAGQ1"]["sd"]])
    height = integrate(pool(*rows), at, 1, np.zeros(rows[-1].max() + 1)).height
    close(height + log_combinations(*rows[1:3]), r["nAGQ1"]["loglik"])


def sample(seed, sd, size, count=12):
    random, units = np.random.default_rng(seed), np.repeat(np.arange(count), 3)
    matrix = np.column_stack([np.ones(len(units)), random.normal(size=len(units))])
    trials = random.integers(1, size + 1, count)[units]
    risk = expit(matrix @ [-1.5, 0.7] + random.normal(0, sd, count)[units])
    return matrix, 1.0 * random.binomial(trials, risk), 1.0 * trials, units


def by_brute_force(at, matrix, events, trials, units):
    z, width = np.linspace(-8, 8, 1601, retstep=True)
    risk = expit((matrix @ at[:-1])[:, np.newaxis] + at[-1] * z)
    logs = binom.logpmf(events[:, np.newaxis], trials[:, np.newaxis], risk)
    by_unit = logs.reshape(units.max() + 1, 3, -1).sum(axis=1)
    return logsumexp(by_unit + norm.logpdf(z), b=width, axis=1).sum()


@given(st.integers(0, 10_000), st.sampled_from([0, 0.3, 1, 2.5]), st.sampled_from([4, 20, 200]))
def test_the_estimate_is_the_top_of_the_likelihood_integrated_by_brute_force(seed, sd, size):
    rows = sample(seed, sd, size)
    fit = fit_random_intercept(*rows)
    assume(not fit.standard.separated.any())
    at = np.append(fit.coefficients, fit.sd)
    top = by_brute_force(at, *rows)
    assert fit.log_likelihood == pytest.approx(top, abs=1e-5)
    for step in 0.01 * np.vstack([np.eye(3), -np.eye(3)]):
        assert by_brute_force(at + step, *rows) < top


def test_units_that_are_alike_give_zero_variance_and_the_standard_model():
    fit = fit_random_intercept(np.ones((6, 1)), np.full(6, 3.0), np.full(6, 1e3), np.arange(6))
    assert (fit.sd, fit.p_no_variation) == (0, 1)
    assert not fit.effects.any()
    assert not fit.effect_sd.any()
    assert fit.se == pytest.approx([np.sqrt(1 / 18 + 1 / 5982)])


def test_separation_leaves_the_other_estimates_alone():
    matrix, events, trials, units = rows = sample(1, 0.6, 200, count=40)
    rare = np.arange(len(events) + 1) == len(events)
    wider = np.column_stack([np.vstack([matrix, [1, 0]]), rare])
    fit = fit_random_intercept(
        wider, np.append(events, 0), np.append(trials, 1), np.append(units, 0)
    )
    plain = fit_random_intercept(*rows)
    assert fit.standard.separated.tolist() == [False, False, True]
    assert -2.5 < fit.coefficients[-1] < 0
    assert [*fit.coefficients[:2], fit.sd] == pytest.approx([*plain.coefficients, plain.sd], 1e-2)


def test_units_whose_patients_all_fare_alike_are_refused():
    with pytest.raises(InputError, match="cannot be estimated"):
        fit_random_intercept(
            np.ones((4, 1)), np.array([0.0, 5, 0, 5]), np.full(4, 5.0), np.arange(4)
        )
