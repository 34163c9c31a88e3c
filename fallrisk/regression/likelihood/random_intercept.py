"""Logistic regression with a normal effect for each unit, by maximum likelihood."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtrc, expit

from fallrisk.arrays import Floats, Ints
from fallrisk.errors import InputError
from fallrisk.regression.likelihood.logistic import (
    NO_CONVERGENCE,
    LogisticFit,
    fit_logistic,
    log_combinations,
    standardised,
)
from fallrisk.regression.likelihood.quadrature import Pooled, Surface, find_modes, integrate, pool

# Nodes, and the greatest SD that they serve. A wide SD skews the likelihood of a unit with few
# events, which then needs more.
_RULES = ((15, 1), (61, 2), (241, 10))
_MOST_STEPS = 200
_NO_MAXIMUM = (
    "The variation between units cannot be estimated: in nearly every unit, all patients had the "
    "same outcome. Check that the unit column names hospitals or wards, and not patients."
)


@dataclass(frozen=True)
class RandomInterceptFit:
    coefficients: Floats
    covariance: Floats  # from the Hessian in the coefficients and sd together
    sd: float
    log_likelihood: float
    effects: Floats  # each unit's conditional mode, in log odds
    reliability: Floats
    standard: LogisticFit  # the same terms without the units

    @property
    def se(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))

    @property
    def effect_sd(self) -> Floats:
        """Each effect's conditional SD, which takes the coefficients and sd as known."""
        return self.sd * np.sqrt(1 - self.reliability)

    @property
    def p_no_variation(self) -> float:
        """The likelihood-ratio test of sd = 0. Half of its null distribution lies at zero."""
        gain = max(self.log_likelihood - self.standard.log_likelihood, 0)
        return float(chdtrc(1, 2 * gain)) / 2 if self.sd else 1


def fit_random_intercept(
    matrix: Floats, events: Floats, trials: Floats, units: Ints
) -> RandomInterceptFit:
    """The matrix is as for `fit_logistic`. Units are numbered from 0, and each has a row."""
    rows = pool(matrix, events, trials, units)
    observed, none = rows.sums(rows.events), np.zeros(len(rows.bounds) - 1)
    if ((observed == 0) | (observed == rows.sums(rows.trials))).all():
        raise InputError(_NO_MAXIMUM)
    standard = fit_logistic(rows.matrix, rows.events, rows.trials)
    kernel = standard.log_likelihood - log_combinations(rows.events, rows.trials)
    constant = log_combinations(events, trials)
    standard = replace(standard, log_likelihood=kernel + constant)

    scaled, restore = standardised(rows.matrix)
    rows = replace(rows, matrix=scaled)
    penalty = np.append(standard.penalty * np.diag(restore) ** 2, 0)
    start = np.linalg.solve(restore, standard.coefficients)
    at = np.append(start, _rough_sd(rows, scaled @ start))
    for nodes, most_sd in _RULES:
        at, top = _maximise(rows, at, penalty, nodes, most_sd)
        if (sd := abs(float(at[-1]))) <= most_sd:
            break
    else:
        raise InputError(_NO_MAXIMUM)
    if top.height <= kernel - penalty[:-1] @ start**2 / 2 + 1e-8 or sd < 1e-5:
        return RandomInterceptFit(
            standard.coefficients, standard.covariance, 0, kernel + constant, none, none, standard
        )
    modes, variance = find_modes(rows, scaled @ at[:-1], at[-1], top.modes)
    return RandomInterceptFit(
        restore @ at[:-1],
        restore @ np.linalg.inv(top.information)[:-1, :-1] @ restore.T,
        sd,
        top.height + float(penalty @ at**2) / 2 + constant,
        at[-1] * modes,
        sd**2 * variance / (sd**2 * variance + 1),
        standard,
    )


def _rough_sd(rows: Pooled, fixed: Floats) -> float:
    """A start by moments. It keeps away from zero, where the slope is always flat."""
    risk = expit(fixed)
    excess = rows.sums(rows.events - rows.trials * risk)
    variance = rows.sums(rows.trials * risk * (1 - risk))
    moment = ((excess**2 - variance) / (variance + 1)).sum() / variance.sum()
    return float(np.sqrt(np.clip(moment, 0.2**2, 1)))


def _maximise(
    rows: Pooled, at: Floats, penalty: Floats, nodes: int, most_sd: float
) -> tuple[Floats, Surface]:
    """Newton's method with halving. It stops early if sd outgrows the nodes."""

    def surface(at: Floats, modes: Floats) -> Surface:
        height, score, information, modes = integrate(rows, at, nodes, modes)
        height -= float(penalty @ at**2) / 2
        return Surface(height, score - penalty * at, information + np.diag(penalty), modes)

    here = surface(at, np.zeros(len(rows.bounds) - 1))
    for _ in range(_MOST_STEPS):
        if abs(at[-1]) > most_sd:
            return at, here
        # Where the surface curves upwards, as near sd = 0, the step must still climb.
        sizes, directions = np.linalg.eigh(here.information)
        step = directions @ (here.score @ directions / np.maximum(np.abs(sizes), 1e-12))
        if here.score @ step < 1e-11 and sizes[0] > 0:
            return at + step, here
        step /= max(2 * abs(step[-1]) / max(abs(at[-1]), 0.5), 1)
        # The margin is for the quadrature's own error, which moves with the nodes.
        while (there := surface(at + step, here.modes)).height < here.height - 1e-3:
            step /= 2
        at, here = at + step, there
    raise InputError(NO_CONVERGENCE)
