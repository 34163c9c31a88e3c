"""A model judged on the rows it was fitted to: DIC, PSIS-LOO and likelihood-ratio tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import chdtrc, expit

from fallrisk.arrays import Floats, Ints
from fallrisk.regression.bayes.fitting import pooled, signed
from fallrisk.regression.formulas.design import Cases
from fallrisk.regression.likelihood.logistic import fit_logistic, standardised
from fallrisk.regression.mcmc.diagnostics import pareto_smoothed
from fallrisk.regression.mcmc.target import Target, surprise

_PATIENTS, _CELLS = 32, 2**19  # held at once
SIGNIFICANT = 0.05
_NEXT_TO_FLAT = 1e4


@dataclass(frozen=True)
class LeftOut:
    """For each patient: the log probability of their outcomes, had they not been fitted."""

    elpd: Floats
    fitted: Floats  # the same, with them
    pareto_k: Floats


def dic(cases: Cases, draws: Floats) -> dict[str, float]:
    target = Target(*pooled(cases))
    mean = -2 * float(target.log_likelihood(draws).mean())
    effective = mean + 2 * float(target.log_likelihood(draws.mean(axis=0, keepdims=True))[0])
    return {"mean_deviance": mean, "p_dic": effective, "dic": mean + effective}


def leave_patient_out(cases: Cases, draws: Floats, patient: Ints) -> LeftOut:
    """By Pareto-smoothed importance sampling. All of a patient's rows are left out together."""
    parts = []
    for log_weights in _surprises(signed(cases), draws, patient):
        weights, shape = pareto_smoothed(log_weights)
        least = log_weights.min(axis=1)
        likelihood = np.exp(least[:, np.newaxis] - log_weights)
        left_out, fitted = (weights * likelihood).sum(axis=1), likelihood.mean(axis=1)
        parts.append([np.log(left_out) - least, np.log(fitted) - least, shape])
    return LeftOut(*np.concatenate(parts, axis=1))


def widening(cases: Cases, draws: Floats, patient: Ints) -> Floats:
    """How much wider each interval is by a sandwich that lets a patient's rows err together."""
    risk = expit(cases.matrix @ draws.mean(axis=0))
    pulls = (cases.events - risk)[:, np.newaxis] * cases.matrix @ np.atleast_2d(np.cov(draws.T))
    number = np.unique(patient, return_inverse=True)[1]
    together = np.array([np.bincount(number, pull) for pull in pulls.T])
    return np.asarray(np.sqrt((together**2).sum(axis=1) / (pulls**2).sum(axis=0)))


def _surprises(rows: Floats, draws: Floats, patient: Ints) -> Iterator[Floats]:
    """Minus the log likelihood by patient and draw, a few patients at a time."""
    order = np.argsort(patient, kind="stable")
    bounds = np.append(np.unique(patient[order], return_index=True)[1], len(order))
    for first, last in pairwise([*range(0, len(bounds) - 1, _PATIENTS), len(bounds) - 1]):
        theirs, starts = rows[order[bounds[first] : bounds[last]]], bounds[first:last]
        member = np.repeat(np.eye(len(starts)), np.diff(bounds[first : last + 1]), axis=1)
        blocks = np.array_split(draws, 1 + len(theirs) * len(draws) // _CELLS)
        yield np.hstack([member @ surprise(theirs @ block.T) for block in blocks])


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
