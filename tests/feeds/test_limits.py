import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from fallrisk.feeds.limits import SEASONAL_DRIFT, Counts, Limits, deviation, usual_limits

DAYS = np.arange(364)
WEEKDAY, LAST_WEEKS, FIRST_WEEKS = DAYS % 7, DAYS >= 350, DAYS < 14


def counts(values, exposure=100, is_share=False):
    values = np.atleast_2d(values).astype(float)
    return Counts(values, np.full(values.shape, float(exposure)), np.full(len(values), is_share))


def learned(values, anchor=LAST_WEEKS):
    return usual_limits(counts(values), WEEKDAY, anchor, len(DAYS))[0]


@given(st.integers(20, 400), st.floats(0.1, 0.9), st.floats(0, 0.7))
def test_a_shortfall_is_about_as_surprising_as_the_exact_binomial_says(beds, share, left):
    seen = int(beds * share * left)
    found = deviation(counts(seen, beds, True), Limits(share, share, 1.0))[0, 0]
    exact = stats.norm.ppf(stats.binom.cdf(seen, beds, share / SEASONAL_DRIFT))
    assert found == pytest.approx(min(exact, 0), abs=0.35, rel=0.03)


@pytest.mark.parametrize("mean", [2, 30, 3_000])
@pytest.mark.parametrize("cluster", [1, 8])
def test_clean_counts_with_weekends_and_clusters_pass_a_threshold_no_oftener_than_it_says(
    mean, cluster
):
    random = np.random.default_rng(0)
    past, future = cluster * random.poisson(mean * np.where(WEEKDAY < 5, 1, 0.6), (2, 200, 364))
    assert (abs(deviation(counts(future), learned(past))) > 3).mean() < 2 * stats.norm.sf(3)


def test_an_outage_in_training_does_not_blunt_the_test():
    past = np.random.default_rng(0).poisson(np.where((DAYS > 100) & (DAYS < 140), 0, 200))
    assert deviation(counts([100]), learned(past))[0, 0] < -5


@pytest.mark.parametrize(
    ("anchor", "usual", "other"), [(LAST_WEEKS, 60, 200), (FIRST_WEEKS, 200, 60)]
)
@pytest.mark.parametrize("changed_from", [20, 350])
def test_the_anchor_decides_which_practice_is_usual(anchor, usual, other, changed_from):
    past = np.random.default_rng(0).poisson(np.where(changed_from > DAYS, 200, 60))
    found = deviation(counts([usual, other]), learned(past, anchor))[0]
    assert found[0] == 0
    assert abs(found[1]) > 5


def test_a_monthly_load_is_usual():
    past = np.random.default_rng(0).poisson(np.where(DAYS % 30 == 0, 900, 100))
    load, outage = deviation(counts([900, 10]), learned(past))[0]
    assert (load, outage < -5) == (0, True)
