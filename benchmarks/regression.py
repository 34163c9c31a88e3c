"""Bayesian logistic regression: the sampler beside NumPyro and nutpie, and whole analyses.

All data are simulated. The samplers get the same posterior, with N(0, 1000) on raw columns, and
one core. Each keeps 4 chains of 1,000 draws, and ArviZ measures their least bulk effective size.
"""

import os
import tempfile
import time
from pathlib import Path
from statistics import median

import arviz
import jax
import numpy as np
import numpyro
import numpyro.distributions as distributions
import nutpie
import pandas as pd
from numpyro.infer.hmc import hmc
from numpyro.infer.util import initialize_model
from nutpie.compiled_pyfunc import from_pyfunc
from scipy.special import expit
from threadpoolctl import threadpool_limits

import fallrisk
from benchmarks.common import command, report
from fallrisk.regression.formulas.design import learn_cases
from fallrisk.regression.mcmc.sampler import sample

BASE = "died ~ age + female + ventilated + no_gcs"
FLAGS = " + ".join(f"flag{n}" for n in range(8))
MODELS = [
    f"{BASE} + aps + C(diagnosis) + chronic",
    f"{BASE} + aps + C(diagnosis) + diabetes",
    f"{BASE} + diabetes + aps * trauma",
    f"{BASE} + {FLAGS} + C(diagnosis) + chronic",
]
FALLS = (
    "fall ~ years + sex + earlier_fall + dementia + benzodiazepine + hypnotic + antipsychotic"
    " + opioid + diuretic + gait + confusion"
)


def admissions(rows, separated):
    """If `separated`, one diagnosis has five patients and no death."""
    random = np.random.default_rng(0)
    shares = {"female": 0.35, "ventilated": 0.85, "no_gcs": 0.25, "chronic": 0.25, "diabetes": 0.2}
    table = pd.DataFrame({name: 1 * (random.random(rows) < p) for name, p in shares.items()})
    table["age"], table["aps"] = random.uniform(16, 80, rows), random.gamma(5, 14, rows)
    for flag in FLAGS.split(" + "):
        table[flag] = 1 * (random.normal(table["aps"], 60) > 70)
    log_odds = -5.5 + table @ table.columns.map(
        lambda name: {"aps": 0.03, "ventilated": 1.6, "no_gcs": 1, "female": -0.6}.get(name, 0)
    )
    died = random.random(rows) < expit(log_odds)
    diagnosis = random.integers(9 - separated, size=rows)
    diagnosis[np.flatnonzero(~died)[:5]] = 8
    return table.assign(
        died=1 * died, diagnosis=diagnosis, trauma=1 * (diagnosis == 0), day=table.index
    )


def ours(matrix, died):
    rows, prior = matrix * (1 - 2 * died)[:, None], np.sqrt(1000) * np.eye(matrix.shape[1])
    return lambda seed: sample(rows, np.ones(len(rows)), prior, seed=seed).draws


def numpyro_dense(matrix, died):
    """One `jit` around a whole chain, so that later runs compile nothing."""
    numpyro.enable_x64()

    def model():
        beta = numpyro.sample("beta", distributions.Normal(0, 1000**0.5).expand(matrix.shape[1:]))
        numpyro.sample("died", distributions.Bernoulli(logits=matrix @ beta), obs=died)

    start, potential, *_ = initialize_model(jax.random.PRNGKey(0), model)

    @jax.jit
    def chain(seed):
        begin, advance = hmc(potential, algo="NUTS")
        state = begin(start.z, 1000, dense_mass=True, rng_key=jax.random.PRNGKey(seed))
        _, draws = jax.lax.scan(lambda s, _: (s := advance(s), s.z["beta"]), state, length=2000)
        return draws[1000:]

    return lambda seed: np.stack([chain(4 * seed + n) for n in range(4)])


def nutpie_low_rank(matrix, died):
    """With the gradient written out, since PyMC would pin an older Numba."""

    def density(beta):
        log_odds = matrix @ beta
        height = died @ log_odds - np.logaddexp(0, log_odds).sum() - beta @ beta / 2000
        return height, (died - expit(log_odds)) @ matrix - beta / 1000

    size = matrix.shape[1]
    model = from_pyfunc(
        size,
        lambda: density,
        lambda *_: lambda beta: {"beta": beta.copy()},
        [np.dtype(float)],
        [(size,)],
        ["beta"],
    )
    options = {
        "chains": 4,
        "cores": 1,
        "low_rank_modified_mass_matrix": True,
        "progress_bar": False,
    }
    return lambda seed: nutpie.sample(model, seed=seed + 1, **options).posterior["beta"].to_numpy()


def speed(run):
    """The first run pays for compiling, and the median of three more does not."""
    runs = []
    for seed in range(4):
        start = time.process_time()
        draws = run(seed)
        spent = time.process_time() - start
        runs.append((spent, float(arviz.ess(arviz.convert_to_dataset(draws))["x"].min())))
    return {
        "first run, CPU s": runs[0][0],
        "CPU s": median(spent for spent, _ in runs[1:]),
        "ESS/s": median(size / spent for spent, size in runs[1:]),
    }


def samplers():
    for separated in False, True:
        cases = learn_cases(admissions(916, separated), MODELS[0])
        makers = ours, numpyro_dense, nutpie_low_rank
        found = {make.__name__: speed(make(cases.matrix, cases.events)) for make in makers}
        best = max(found[peer.__name__]["ESS/s"] for peer in makers[1:])
        for name, row in found.items():
            ratio = row["ESS/s"] / best
            yield {"separated": separated, "sampler": name, **row, "over best peer": ratio}


def analyses(folder):
    admissions(916 + 195, separated=True).to_csv(folder / "icu.csv", index=False)
    paper = [folder / "icu.csv", "--later", "day", "--since", 916, "--force", "age"]
    paper += ["--screen", f"{MODELS[3]} + aps + diabetes + trauma"]
    paper += [word for model in MODELS for word in ("--formula", model)]
    windows = fallrisk.windows(fallrisk.write_demo(folder / "demo")[0]).table
    windows.to_parquet(folder / "windows.parquet")
    falls = [folder / "windows.parquet", "--later", "time", "--formula", FALLS]
    falls += ["--fill", "gait=unknown", "--fill", "confusion=unknown"]
    for name, arguments in {
        "four models, screening to report": paper,
        "the same with N(0, 1000)": [*paper, "--prior", "paper"],
        f"{len(windows):,} windows": falls,
    }.items():
        spent, _ = command("regress", "fit", *arguments, "-o", folder / "out", repeats=1)
        yield {"fallrisk regress fit": name, "seconds": spent}


if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    with tempfile.TemporaryDirectory() as scratch:  # first, as JAX's threads do not survive a fork
        report(list(analyses(Path(scratch))))
    with threadpool_limits(1):
        report(list(samplers()))
