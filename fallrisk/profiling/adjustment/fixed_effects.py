"""Each unit against all the others: the standard model, refitted with that unit's indicator.

Refitting on every row for every unit costs rows times units. So in a large table, where a small
unit hardly moves the other coefficients, the other units' log likelihood is taken as quadratic.
"""

import numpy as np
from scipy.special import expit

from fallrisk.arrays import Floats, Ints
from fallrisk.regression.formulas import Cases
from fallrisk.regression.likelihood import LogisticFit, gram, pool, standardised

EXACT_UP_TO = 1_000_000  # distinct rows times units
_SMALL_SHARE = 0.05  # of the information
_MOST_STEPS = 40


def fixed_effects(cases: Cases, units: Ints, fit: LogisticFit) -> tuple[Floats, Floats]:
    """Each unit's log odds ratio and its standard error, or NaN where there is no finite one."""
    rows = pool(cases.matrix, cases.events, cases.trials, units)
    matrix, restore = standardised(rows.matrix)
    log_odds = rows.matrix @ fit.coefficients
    risk = expit(log_odds)
    weights, residuals = rows.trials * risk * (1 - risk), rows.events - rows.trials * risk
    information = gram(matrix, weights) + np.diag(fit.penalty * np.diag(restore) ** 2)
    observed, count = rows.sums(rows.events), len(rows.bounds) - 1
    exact = rows.sums(weights) > _SMALL_SHARE * weights.sum()
    exact |= len(matrix) * count <= EXACT_UP_TO

    def refit(unit: int) -> tuple[float, float]:
        own = slice(rows.bounds[unit], rows.bounds[unit + 1])
        part = slice(None) if exact[unit] else own
        design = np.column_stack([matrix[part], np.full(len(matrix[part]), not exact[unit])])
        if exact[unit]:
            design[own, -1] = 1
        # What the rows outside `part` and the penalty add. At the start, the whole score is zero.
        rest_score = np.append(-residuals[part] @ matrix[part], 0)
        rest = np.pad(information - gram(matrix[part], weights[part]), (0, 1))
        shift = np.zeros(len(rest))
        for _ in range(_MOST_STEPS):
            risk = expit(log_odds[part] + design @ shift)
            expected = rows.trials[part] * risk
            score = (rows.events[part] - expected) @ design + rest_score - rest @ shift
            sizes, directions = np.linalg.eigh(gram(design, expected * (1 - risk)) + rest)
            if sizes[0] < 1e-11 * sizes[-1]:  # the covariates already single this unit out
                break
            step = directions @ (score @ directions / sizes)
            shift += step / max(longest := np.abs(design @ step).max(), 1)
            if longest < 1e-8:
                return shift[-1], np.sqrt((directions[-1] ** 2 / sizes).sum())
        return np.nan, np.nan

    results = np.full((count, 2), np.nan)
    for unit in np.flatnonzero((observed > 0) & (observed < rows.sums(rows.trials))).tolist():
        results[unit] = refit(unit)
    return results[:, 0], results[:, 1]
