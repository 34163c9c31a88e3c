import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from fallrisk.profiling import Funnel
from fallrisk.profiling.cards.funnels import variation_p
from fallrisk.profiling.indicators.families import BETA, GAMMA, NORMAL


@given(
    st.sampled_from([GAMMA, BETA, NORMAL]),
    st.floats(0.0013, 0.93),
    st.integers(1, 300),
    st.sampled_from([0, 0.01]),
)
def test_flags_agree_with_the_drawn_limits(family, centre, size, between):
    funnel, events = Funnel(family, centre, between), np.arange(size + 1.0)
    limits, observed = funnel.limits(np.array([float(size)])).iloc[0], events / size
    above = sum(observed > limits[f"upper_{level}"] for level in ("95", "99.8"))
    below = sum(observed < limits[f"lower_{level}"] for level in ("95", "99.8"))
    assert list(funnel.positions(events, np.full(size + 1, float(size)))) == list(2 + above - below)


@pytest.mark.parametrize("expected", [0.02, 0.7, 12, 400])
def test_chance_crosses_a_limit_no_more_often_than_it_says(expected):
    events = np.arange(600.0)
    positions = Funnel(GAMMA, 1).positions(events, np.full(600, expected))
    chances = np.bincount(positions, stats.poisson.pmf(events, expected), minlength=5)
    assert max(chances[0], chances[4]) <= 0.001
    assert max(chances[:2].sum(), chances[3:].sum()) <= 0.025


def test_overdispersion_by_hand():
    # The z-scores are 2 (√O - √E) = -4, 0 and 6, which Winsorise to -3.2, 0 and 4.8.
    funnel = Funnel(GAMMA, 1).widened(np.array([9.0, 25, 64]), np.full(3, 25.0))
    assert funnel.between == pytest.approx((3.2**2 + 4.8**2 - 2) / (300 - 100))
    upper = funnel.limits(np.array([25.0]))["upper_95"][0]
    assert upper == pytest.approx((1 + 1.959964 * (0.01 + funnel.between) ** 0.5) ** 2)


@pytest.mark.parametrize("rate", [0.05, 5])
def test_variation_is_seldom_found_among_equals(rate):
    random = np.random.default_rng(0)
    sizes = random.lognormal(0.5, 1, 40)
    found = [variation_p(GAMMA, random.poisson(rate * sizes), sizes) < 0.05 for _ in range(1000)]
    assert 0.02 < np.mean(found) < 0.075
