"""Likelihood-ratio tests, which hold under separation too."""

import numpy as np
from scipy.special import chdtrc

from fallrisk.arrays import Floats
from fallrisk.regression.likelihood.logistic import fit_logistic, standardised
from fallrisk.regression.mcmc.target import Target

SIGNIFICANT = 0.05
_NEXT_TO_FLAT = 1e4


def least_deviance(matrix: Floats, events: Floats) -> float:
    """Under separation, the limit that the deviance nears as coefficients run off to infinity."""
    if not (found := fit_logistic(matrix, events)).separated.any():
        return found.deviance
    rows = standardised(matrix)[0] * (1 - 2 * events)[:, np.newaxis]
    target = Target(_NEXT_TO_FLAT * rows, np.ones(len(rows)))
    return -2 * float(target.log_likelihood(target.laplace()[0][np.newaxis])[0])


def p_of_columns(matrix: Floats, events: Floats, tested: list[int]) -> float:
    """The p-value for leaving these columns out."""
    gain = least_deviance(np.delete(matrix, tested, 1), events) - least_deviance(matrix, events)
    return p_of_gain(gain, len(tested))


def p_of_gain(gain: float, columns: int) -> float:
    """The p-value of a fall in deviance that took this many more columns."""
    return float(chdtrc(columns, max(gain, 0)))
