"""The random-intercept fit with standard errors, against gpboost, on synthetic patients.

Both start from the same table, on one thread. `pip install gpboost` first.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.common import report, seconds
from fallrisk.regression.formulas.design import learn_cases
from fallrisk.regression.likelihood.random_intercept import fit_random_intercept

PATIENTS, HOSPITALS, SD = 278_000, 643, 0.3
# Shares and log odds ratios of indicators like a trauma registry's. A list is one factor's levels.
FACTORS = [
    ([0.15, 0.12, 0.15, 0.15, 0.1], [0.3, 0.7, 1.2, 1.6, 2.0]),
    ([0.5], [0.3]),
    ([0.06, 0.08, 0.02], [0.6, 1.4, 3.4]),
    ([0.4, 0.04, 0.01], [0.5, 1.2, 2.4]),
    ([0.5, 0.03, 0.2], [0.1, 1.8, 0.4]),
]


def patients(continuous):
    """With `continuous`, one covariate is a measurement, so that no two rows can be merged."""
    random = np.random.default_rng(0)
    sizes = random.lognormal(0, 0.9, HOSPITALS)
    hospital = random.choice(HOSPITALS, PATIENTS, p=sizes / sizes.sum())
    columns, log_odds = [], -5.7 + random.normal(0, SD, HOSPITALS)[hospital]
    for shares, effects in FACTORS:
        level = random.choice(len(shares) + 1, PATIENTS, p=[*shares, 1 - sum(shares)])
        columns += [(level == position).astype(float) for position in range(len(shares))]
        log_odds += np.append(effects, 0)[level]
    if continuous:
        columns[5] += random.normal(0, 0.5, PATIENTS)
    table = pd.DataFrame({f"x{position}": column for position, column in enumerate(columns)})
    return table.assign(died=1.0 * (random.random(PATIENTS) < expit(log_odds)), hospital=hospital)


def ours(table):
    cases = learn_cases(table, f"died ~ {' + '.join(table.filter(like='x'))}")
    units, _ = pd.factorize(table["hospital"])
    fit = fit_random_intercept(cases.matrix, cases.events, cases.trials, units)
    return fit.sd, fit.coefficients, fit.se


def peer(table):
    import gpboost

    model = gpboost.GPModel(
        group_data=table["hospital"].to_numpy(),
        likelihood="bernoulli_logit",
        num_parallel_threads=1,
    )
    matrix = np.column_stack([np.ones(len(table)), table.filter(like="x")])
    model.fit(y=table["died"].to_numpy(), X=matrix)
    coefficients, se = np.asarray(model.get_coef(std_err=True))
    return float(np.sqrt(np.ravel(model.get_cov_pars())[0])), coefficients, se


def compare(continuous):
    table = patients(continuous)
    (sd, coefficients, se), (peer_sd, peer_coefficients, _) = ours(table), peer(table)
    own, other = seconds(lambda: ours(table)), seconds(lambda: peer(table))
    return {
        "covariates": "14 indicators, 1 measurement" if continuous else "15 indicators",
        "deaths": table["died"].mean(),
        "fallrisk s": own,
        "gpboost s": other,
        "times faster": other / own,
        "SD": sd,
        "gpboost SD": peer_sd,
        "largest gap in SEs": np.abs((coefficients - peer_coefficients) / se).max(),
    }


if __name__ == "__main__":
    with threadpool_limits(1):
        report([compare(continuous) for continuous in (False, True)])
