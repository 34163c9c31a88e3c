"""How often 95% credible intervals hold the true risk, when the truth has the model's form."""

import numpy as np
import pandas as pd

from benchmarks.common import report
from fallrisk import bn
from tests.bn.networks import random_network, sample, with_logistic

WORLDS = 200


def coverage(logistic, rows, blanks, intercept):
    covered = []
    for seed in range(WORLDS):
        network = random_network(seed, 7, most_parents=2)
        truth = with_logistic(network, seed, intercept) if logistic else bn.Model(network)
        outcome = "y=yes" if logistic else "n6=s1"
        cases, new = sample(truth, rows, seed, blanks, keep=["y"]), sample(truth, 50, 999, blanks)
        model = bn.fit(truth, cases, outcome=outcome if logistic else None)
        ours, true = bn.predict(model, new, outcome, interval=0.95), bn.predict(truth, new, outcome)
        covered.append(true["risk"].between(ours["lower"], ours["upper"]).mean())
    return {
        "node": f"logistic, intercept {intercept}" if logistic else "plain table",
        "rows": rows,
        "blanks": blanks,
        "coverage": np.mean(covered),
        "standard error": np.std(covered) / np.sqrt(WORLDS),
    }


def coverage_with_an_uncommon_finding(rows, odds_ratio=5):
    """Among the 1.5% of patients who have it, beside 50 findings that do not matter."""
    covered = []
    for seed in range(WORLDS // 2):
        random = np.random.default_rng(seed)
        found = random.random((rows, 51)) < [*random.uniform(0.05, 0.4, 50), 0.015]
        odds = 0.002 * np.where(found[:, -1], odds_ratio, 1)
        cases = pd.DataFrame(found.astype(np.int8)).add_prefix("x")
        arcs = pd.DataFrame({"parent": cases.columns, "child": "y"})
        true = odds / (1 + odds)
        model = bn.fit(arcs, cases.assign(y=(random.random(rows) < true) * 1), outcome="y=1")
        ours = bn.predict(model, cases[found[:, -1]][:50], interval=0.95)
        covered.append(((ours["lower"] <= true.max()) & (true.max() <= ours["upper"])).mean())
    return {
        "node": f"logistic, with an uncommon odds ratio of {odds_ratio}",
        "rows": rows,
        "blanks": 0,
        "coverage": np.mean(covered),
        "standard error": np.std(covered) / np.sqrt(len(covered)),
    }


if __name__ == "__main__":
    settings = [(True, 2_000, 0.2, -2), (True, 100_000, 0.2, -6.5), (True, 12_000, 0.2, -6.5)]
    settings += [(False, 2_000, blanks, None) for blanks in (0, 0.2, 0.5)]
    uncommon = map(coverage_with_an_uncommon_finding, (100_000, 12_000))
    report([*(coverage(*setting) for setting in settings), *uncommon])
