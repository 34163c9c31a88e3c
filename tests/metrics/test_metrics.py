import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.special import expit, logit
from scipy.stats import chi2
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from fallrisk import metrics
from fallrisk.metrics import Resamples

seeds = st.integers(0, 1000)


def rare(seed, rows=3000):
    """All risks are below 0.02, and many are tied."""
    random = np.random.default_rng(seed)
    risk = random.choice([0.001, 0.002, 0.005, 0.019], rows, p=[0.55, 0.25, 0.15, 0.05])
    return random.random(rows) < 5 * risk, risk, Resamples.of(np.arange(rows) // 6, 3, seed)


def varied(rows=60_000, slope=0.7, shift=-1.0):
    random = np.random.default_rng(0)
    log_odds = random.normal(-4, 1, rows)
    return random.random(rows) < expit(shift + slope * log_odds), expit(log_odds)


def test_neticas_scoring_rules_on_a_worked_example():
    happened, risk = np.array([True, False, True]), np.array([0.8, 0.3, 0.4])
    scores = metrics.scoring_rules(happened, risk, Resamples.of([1, 2, 3]))
    expected = {"error_rate": 1 / 3, "log_loss": 0.498703, "spherical_payoff": 0.814663}
    expected |= {"quadratic_loss": 0.326667, "brier": 0.163333}
    assert {name: value.item() for name, value in scores.items()} == pytest.approx(
        expected, abs=1e-6
    )


@given(seeds)
def test_every_resample_equals_scikit_learn_on_the_patients_drawn(seed):
    happened, risk, resamples = rare(seed)
    ours = metrics.ranking_measures(happened, risk, resamples)
    ours |= metrics.scoring_rules(happened, risk, resamples)
    assert (resamples.times[:, 0] == 1).all()
    assert (resamples.times.sum(axis=0) == 500).all()
    theirs = {"auroc": sk.roc_auc_score, "average_precision": sk.average_precision_score}
    theirs |= {"log_loss": sk.log_loss, "brier": sk.brier_score_loss}
    for n, times in enumerate(resamples.times.T):
        drawn = np.repeat(np.arange(len(risk)), times[resamples.patient])
        for name, measure in theirs.items():
            assert ours[name][n] == pytest.approx(measure(happened[drawn], risk[drawn]))


def test_a_patients_repeated_days_do_not_narrow_the_interval():
    happened, risk = varied(2000)
    once = Resamples.of(np.arange(2000), 200)
    repeated = Resamples.of(np.repeat(np.arange(2000), 8), 200)
    intervals = [
        metrics.interval(
            metrics.ranking_measures(np.repeat(happened, n), np.repeat(risk, n), r)["auroc"]
        )
        for n, r in ((1, once), (8, repeated))
    ]
    assert intervals[0] == pytest.approx(intervals[1])


def test_calibration_slope_intercept_and_curve_equal_a_direct_fit():
    happened, risk = varied()
    resamples = Resamples.of(np.arange(len(risk)), 1)
    fits = metrics.CalibrationFits(happened, risk, resamples)
    for n, weights in enumerate(resamples.times.T):
        line = LogisticRegression(C=1e12, tol=1e-10).fit(logit(risk)[:, None], happened, weights)
        assert fits.slope()[n] == pytest.approx(line.coef_.item(), abs=2e-3)
        expected = weights @ expit(logit(risk) + fits.intercept()[n])
        assert expected == pytest.approx(weights @ happened.astype(int), rel=1e-3)
    at = np.array([0.005, 0.02, 0.08])
    assert fits.smooth(at)[:, 0] == pytest.approx(expit(-1 + 0.7 * logit(at)), rel=0.15)
    distance = np.abs(fits.smooth(risk)[:, 0] - risk)
    assert fits.errors()["calibration_error_mean"][0] == pytest.approx(distance.mean(), rel=0.1)


def test_the_shrunk_slope_lies_between_one_and_the_calibration_slope():
    happened, risk = varied()
    free = metrics.CalibrationFits(happened, risk, Resamples.of(np.arange(len(risk)))).slope()[0]
    loose, firm, fixed = (
        metrics.calibration_line(happened, metrics.log_odds(risk), sd).slope
        for sd in (100, 0.03, 1e-4)
    )
    assert (loose, fixed) == pytest.approx((free, 1), abs=2e-3)
    assert loose < firm < fixed


def test_bins_keep_ties_together_and_hosmer_lemeshow_is_the_textbook_sum():
    happened, risk, _ = rare(0)
    assert np.array_equal(metrics.quantile_bins(risk, 10), np.unique(risk, return_inverse=True)[1])
    statistic = 0
    for value in np.unique(risk):
        cases, events = (risk == value).sum(), happened[risk == value].sum()
        statistic += (events - cases * value) ** 2 / (cases * value * (1 - value))
    assert metrics.hosmer_lemeshow(happened, risk) == pytest.approx(
        (statistic, chi2.sf(statistic, 4))
    )


def test_net_benefit_is_true_alerts_less_weighted_false_ones():
    happened, risk, resamples = rare(1)
    thresholds = np.array([0.0005, 0.002, 0.01, 0.5])
    expected = [
        ((risk >= t) & happened).mean() - ((risk >= t) & ~happened).mean() * t / (1 - t)
        for t in thresholds
    ]
    assert metrics.net_benefit(happened, risk, thresholds, resamples)[:, 0] == pytest.approx(
        expected
    )


def test_a_fall_in_overlapping_windows_is_caught_or_missed_once():
    happened, falls = np.array([1, 1, 1, 0, 1], bool), np.array([0, 0, 1, 0, 1])
    alert = np.array([1, 1, 1, 0, 0], bool)
    measures = metrics.alert_measures(happened, falls, alert, Resamples.of(range(5)))
    expected = {"alert_rate": 0.6, "sensitivity": 0.5, "specificity": 1, "alerts_per_catch": 3}
    assert {name: value.item() for name, value in measures.items()} == expected


def test_without_events_measures_are_undefined_not_zero():
    nothing, risk, resamples = (
        np.zeros(5, bool),
        np.linspace(0.1, 0.5, 5),
        Resamples.of(range(5), 9),
    )
    assert np.isnan(
        metrics.interval(metrics.ranking_measures(nothing, risk, resamples)["auroc"])
    ).all()
    assert np.isnan(metrics.CalibrationFits(nothing, risk, resamples).slope()).all()


def test_the_events_needed_give_an_interval_about_that_wide():
    random, events = np.random.default_rng(0), metrics.events_needed(0.75, within=0.05)
    happened = np.arange(50 * events) < events
    rank = random.normal(0.954 * happened)  # the shift that gives an AUROC of 0.75
    auroc = metrics.ranking_measures(happened, rank, Resamples.of(range(len(rank)), 400))["auroc"]
    _, lower, upper = metrics.interval(auroc)
    assert (upper - lower) / 2 == pytest.approx(0.05, abs=0.012)


def test_the_calibration_line_is_that_of_logistic_regression():
    import statsmodels.api as sm

    random = np.random.default_rng(0)
    forecast = random.normal(9, 2, 3000)
    happened = random.random(3000) < 1 / (1 + np.exp(7 - 0.5 * forecast))
    theirs = sm.Logit(happened, sm.add_constant(forecast)).fit(disp=0)
    assert metrics.calibration_line(happened, forecast) == pytest.approx(
        [*theirs.params, *theirs.bse]
    )
    assert 1 < metrics.calibration_line(forecast > 9, forecast, slope_sd=100).slope < 1000
