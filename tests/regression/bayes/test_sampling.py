"""The samplers against quadrature, and the diagnostics against ArviZ."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import log_expit, softmax

from fallrisk.regression import NotConvergedError
from fallrisk.regression.mcmc import sampler
from fallrisk.regression.mcmc.diagnostics import converged, diagnose, pareto_smoothed

# 20 deaths in 100, and none in a category of 5, under N(0, 1000): half of a normal, nearly.
ROWS, COUNTS = np.array([[-1.0, 0], [1, 0], [1, 1]]), np.array([20.0, 80, 5])
VAGUE = np.sqrt(1000) * np.eye(2)


@pytest.fixture
def no_fast_path(monkeypatch):
    monkeypatch.setattr(sampler, "independence_chains", lambda *_: None)


def assert_matches_quadrature(chains):
    grid = np.stack(np.meshgrid(np.linspace(-3, 0, 90), np.linspace(-150, 8, 1200)), axis=-1)
    density = softmax(log_expit(-grid @ ROWS.T) @ COUNTS - (grid**2).sum(axis=-1) / 2000)
    error = chains.draws.mean(axis=(0, 1)) - np.tensordot(density, grid)
    assert (np.abs(error) < 4 * chains.checks["mcse"]).all()
    for share in 0.025, 0.5, 0.975:
        below = density[grid[..., 1] < np.quantile(chains.draws[..., 1], share)].sum()
        assert below == pytest.approx(share, abs=4 * np.sqrt(share * (1 - share) / 1000))


def test_the_fast_path_finds_a_skewed_posterior():
    chains = sampler.sample(ROWS, COUNTS, VAGUE)
    assert chains.sampler == "independence Metropolis"
    assert_matches_quadrature(chains)


def test_the_fast_path_copes_with_many_coefficients_and_few_events():
    """Each category has its own coefficient, so each posterior is one integral."""
    events, grid = np.arange(40) % 4 + 2.0, np.linspace(-12, 2, 1000)[:, np.newaxis]
    rows, counts = np.vstack([-np.eye(40), np.eye(40)]), np.append(events, np.full(40, 200))
    chains = sampler.sample(rows, counts, 2.5 * np.eye(40))
    density = softmax(events * log_expit(grid) + 200 * log_expit(-grid) - grid**2 / 12.5, axis=0)
    error = chains.draws.mean(axis=(0, 1)) - (density * grid).sum(axis=0)
    assert chains.sampler == "independence Metropolis"
    assert (np.abs(error) < 4 * chains.checks["mcse"]).all()


def test_nuts_finds_it_too(no_fast_path):
    pytest.importorskip("numpyro")
    chains = sampler.sample(ROWS, COUNTS, VAGUE)
    assert chains.sampler == "NUTS"
    assert_matches_quadrature(chains)


@pytest.mark.parametrize(("apart", "divergences"), [(1, 0), (0, 3)])
def test_chains_that_fail_are_no_result(no_fast_path, monkeypatch, apart, divergences):
    pytest.importorskip("numpyro")
    draws = np.random.default_rng(0).normal(apart * np.arange(4), size=(2, 1000, 4)).T
    monkeypatch.setattr(
        "fallrisk.regression.mcmc.nuts.nuts_chains", lambda *_: (draws, divergences)
    )
    with pytest.raises(NotConvergedError, match=f"did not converge.* {divergences} divergent"):
        sampler.sample(ROWS, COUNTS, VAGUE)


def test_a_hard_posterior_without_the_extra_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "numpyro", None)
    with pytest.raises(NotConvergedError, match=r"fallrisk\[mcmc\]"):
        sampler.sample(np.eye(40), np.full(40, 5.0), np.sqrt(1000) * np.eye(40))


def test_the_fast_path_loads_no_jax():
    code = (
        "import sys, numpy as np; from fallrisk.regression.mcmc.sampler import sample;"
        "sample(np.array([[1.], [-1]]), np.array([9., 9]), np.eye(1));"
        "assert 'jax' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_equal_weights_stay_equal():
    weights, shape = pareto_smoothed(np.zeros((1, 4000)))
    assert weights == pytest.approx(1 / 4000)
    assert shape < 0.7


def test_a_stuck_chain_has_not_converged():
    assert not converged(diagnose(np.ones((4, 1000, 1))))


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(("memory", "apart"), [(0, 0), (0.9, 0), (-0.4, 0), (0.5, 0.1)])
def test_diagnostics_match_arviz(memory, apart):
    arviz = pytest.importorskip("arviz")
    noise = np.random.default_rng(1).standard_t(5, (4, 1001))
    draws = lfilter([1], [1, -memory], noise) + apart * np.arange(4)[:, np.newaxis]
    theirs = [
        arviz.mcse(draws),
        arviz.rhat(draws),
        arviz.ess(draws),
        arviz.ess(draws, method="tail"),
    ]
    ours = diagnose(draws[..., np.newaxis]).iloc[0]
    assert ours.tolist() == pytest.approx(np.hstack(theirs), rel=2e-3)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pareto_smoothing_matches_arviz():
    arviz = pytest.importorskip("arviz")
    log_weights = np.random.default_rng(2).exponential([[0.1], [0.5], [0.9]], (3, 4000))
    (weights, shape), (their_logs, their_shape) = (
        pareto_smoothed(log_weights),
        arviz.psislw(log_weights),
    )
    assert shape == pytest.approx(their_shape, abs=1e-6)
    assert weights == pytest.approx(np.exp(their_logs), rel=1e-6)
