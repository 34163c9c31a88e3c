import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fallrisk.regression.likelihood.logistic import fit_logistic, independent_columns


def sample(seed, rows):
    random = np.random.default_rng(seed)
    matrix = np.column_stack(
        [np.ones(rows), random.normal(size=rows), random.random((rows, 2)) < 0.2]
    )
    return matrix, 1.0 * (random.random(rows) < expit(matrix @ [-1, 1.5, 1, -1]))


def test_agrees_with_scikit_learn_in_any_units():
    matrix, events = sample(0, 500)
    peer = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-12)
    expected = peer.fit(matrix, events).coef_[0]
    matrix[:, 1] = 1e9 + 1e4 * matrix[:, 1]
    fit = fit_logistic(matrix, events)
    np.testing.assert_allclose(fit.coefficients[1:], expected[1:] / [1e4, 1, 1], rtol=1e-7)
    assert not fit.notes(list("abcd"))


def test_one_patient_without_the_outcome_gets_a_finite_estimate_and_the_rest_keep_theirs():
    matrix, events = sample(0, 5000)
    rare = np.arange(5000) == events.argmin()
    fit = fit_logistic(np.column_stack([matrix, rare]), events)
    assert -2.5 < fit.coefficients[-1] < 0
    assert fit.notes([*"abcd", "rare"])[0].startswith("Separation in rare:")
    without = fit_logistic(matrix[~rare], events[~rare])
    np.testing.assert_allclose(fit.coefficients[:-1], without.coefficients, atol=2e-3)


@given(st.integers(0, 10_000), st.integers(6, 40))
def test_separation_is_found_where_a_linear_programme_finds_it(seed, rows):
    matrix, events = sample(seed, rows)
    assume(0 < events.sum() < rows and independent_columns(matrix).all())
    signed = matrix * (2 * events - 1)[:, np.newaxis]
    free = [
        max(-linprog(sign * axis, -signed, np.zeros(rows), bounds=(-1, 1)).fun for sign in (1, -1))
        for axis in np.eye(4)[1:]
    ]
    fit = fit_logistic(matrix, events)
    assert fit.separated[1:].tolist() == [reach > 1e-7 for reach in free]
    assert np.isfinite(fit.se).all()


def test_counts_give_the_fit_of_their_patients():
    fit = fit_logistic(np.array([[1.0, 0], [1, 1]]), np.array([10.0, 30]), np.array([50.0, 60]))
    assert fit.coefficients == pytest.approx([np.log(10 / 40), np.log(4)])
    assert fit.se[1] == pytest.approx(np.sqrt(1 / 10 + 1 / 40 + 2 / 30))
