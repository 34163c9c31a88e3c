"""Logistic regression by maximum likelihood. A matrix's first column is the intercept."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import expit, gammaln, logit

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError
from fallrisk.regression.notices import FitNote

SEPARATED_SD = 2.5
NO_CONVERGENCE = "The model does not converge. Use fewer terms, or group rare categories."
_BLOCK = 4096  # rows that stay in the processor's cache
_MOST_STEPS = 200


@dataclass(frozen=True)
class LogisticFit:
    """`separated` marks the coefficients with no finite maximum, which `penalty` holds in."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    separated: Bools
    penalty: Floats  # each coefficient's prior precision: zero unless it is separated

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def deviance(self) -> float:
        return -2 * self.log_likelihood

    def notes(self, names: list[str]) -> list[str]:
        separated = list(compress(names, self.separated))
        return [str(FitNote.SEPARATION(names=separated, sd=SEPARATED_SD))] if separated else []


def fit_logistic(matrix: Floats, events: Floats, trials: Floats | None = None) -> LogisticFit:
    """Fit independent columns to rows that hold both outcomes, as `learn_cases` gives them."""
    trials = np.ones(len(events)) if trials is None else trials
    standard, restore = standardised(matrix)
    penalty, separated = np.zeros(len(restore)), np.zeros(len(restore), dtype=bool)
    estimate, step = _maximise(standard, events, trials, penalty)
    # At a maximum the last step moves nothing. Under separation it keeps pushing some rows out.
    if (escaping := np.abs(standard @ step) > 1e-2).any():
        separated[1:] = _undetermined(standard[~escaping])[1:]
        penalty = separated * (_contrasts(standard, trials) / SEPARATED_SD) ** 2
        estimate, _ = _maximise(standard, events, trials, penalty)
    log_odds = standard @ estimate
    information = gram(standard, trials * expit(log_odds) * expit(-log_odds)) + np.diag(penalty)
    return LogisticFit(
        restore @ estimate,
        restore @ np.linalg.inv(information) @ restore.T,
        _log_kernel(log_odds, events, trials) + log_combinations(events, trials),
        separated,
        penalty / np.diag(restore) ** 2,
    )


def standardised(matrix: Floats) -> tuple[Floats, Floats]:
    """Centred and scaled columns, and the matrix that takes their coefficients back."""
    centre = matrix.mean(axis=0)
    centre[0] = 0
    standard = matrix - centre
    scale = np.sqrt(np.einsum("ij,ij->j", standard, standard) / len(matrix))
    scale[scale <= 1e-12 * np.abs(centre)] = np.inf  # a constant, apart from rounding
    standard /= scale
    restore = np.diag(1 / scale)
    restore[0] -= centre / scale
    return standard, restore


def independent_columns(matrix: Floats) -> Bools:
    """Which columns add something to those before them."""
    standard, _ = standardised(matrix)
    left = standard.T @ standard / len(matrix)
    independent = np.zeros(len(left), dtype=bool)
    for column in range(len(left)):
        if left[column, column] > 1e-10:
            independent[column] = True
            left -= np.outer(left[column], left[column] / left[column, column])
    return independent


def gram(matrix: Floats, weights: Floats) -> Floats:
    """X'WX."""
    total = np.zeros((matrix.shape[1],) * 2)
    for start in range(0, len(matrix), _BLOCK):
        block = matrix[start : start + _BLOCK]
        total += (block.T * weights[start : start + _BLOCK]) @ block
    return total


def log_combinations(events: Floats, trials: Floats) -> float:
    """The binomial coefficients' part of the log likelihood."""
    chosen, among = events[trials > 1], trials[trials > 1]
    return float((gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)).sum())


def _log_kernel(log_odds: Floats, events: Floats, trials: Floats) -> float:
    softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-np.abs(log_odds)))
    return float((events * log_odds - trials * softplus).sum())


def _maximise(
    matrix: Floats, events: Floats, trials: Floats, penalty: Floats
) -> tuple[Floats, Floats]:
    """Newton's method with halving. Returns the estimate, and the last step."""

    def height(at: Floats) -> tuple[float, Floats]:
        log_odds = matrix @ at
        return _log_kernel(log_odds, events, trials) - float(penalty @ at**2) / 2, log_odds

    estimate = np.zeros(len(penalty))
    estimate[0] = logit(events.sum() / trials.sum())
    best, log_odds = height(estimate)
    for _ in range(_MOST_STEPS):
        risk = expit(log_odds)
        score = (events - trials * risk) @ matrix - penalty * estimate
        information = gram(matrix, trials * risk * (1 - risk)) + np.diag(penalty)
        step: Floats = np.linalg.lstsq(information, score, rcond=1e-15)[0].astype(float)
        if score @ step < 1e-8:
            return estimate + step, step
        while (tried := height(estimate + step))[0] < best - 1e-12 * abs(best):
            step /= 2
        estimate, (best, log_odds) = estimate + step, tried
    raise InputError(NO_CONVERGENCE)


def _undetermined(matrix: Floats) -> Bools:
    """The columns whose coefficients these rows leave free."""
    sizes, directions = np.linalg.eigh(matrix.T @ matrix)
    return np.asarray((directions[:, sizes <= 1e-11 * sizes[-1]] ** 2).sum(axis=1) > 1e-10)


def _contrasts(matrix: Floats, trials: Floats) -> Floats:
    """A typical difference in each column: between its two values, or else two SDs."""
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    spread = np.sqrt(np.cov(matrix, rowvar=False, aweights=trials, ddof=0).diagonal())
    return np.where(((matrix == low) | (matrix == high)).all(axis=0), high - low, 2 * spread)
