"""MAP estimation of the tables by EM, from cases with any blanks."""

from math import fsum
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.engine import Batch, Potentials
from fallrisk.bn.engine.passes import Passes
from fallrisk.progress import announce

MOST_PASSES = 1_000
# EM has converged when a step gains less than this, for each case, in log probability.
TOLERANCE = 1e-7
_MEMORY = 6


class Estimate(NamedTuple):
    tables: Floats
    counts: Floats
    objective: list[float]
    passes: int
    converged: bool


class _Step(NamedTuple):
    """One pass: the objective at `start`, and the tables that its expected counts give."""

    start: Floats
    objective: float
    counts: Floats
    end: Floats
    least_gain: float


def run_em(
    batch: Batch, weights: Floats, prior_counts: Floats, start: Floats, passes: int | None = None
) -> Estimate:
    """Maximise the weighted log likelihood plus the sum of prior_counts x log(tables).

    `passes` asks for exactly that many plain steps. Otherwise steps are accelerated until they
    converge, and one that would lower the objective is thrown away for a plain one.
    """
    tolerance = TOLERANCE * max(float(weights.sum()), 1)
    cases = Passes(batch, weights)
    recent: list[_Step] = []
    objective: list[float] = []
    tables, made, converged = start, 0, False
    while made < (MOST_PASSES if passes is None else passes):
        announce(f"EM pass {made + 1}")
        step = _step(cases, prior_counts, tables)
        made += 1
        extrapolated = bool(recent) and tables is not recent[-1].end
        if extrapolated and not step.objective >= objective[-1]:
            recent = recent[-1:]
            tables = recent[-1].end
            continue
        last_gain = step.objective - objective[-1] if objective else np.inf
        converged = step.least_gain < tolerance and last_gain < 10 * tolerance
        objective.append(step.objective)
        recent = [*recent[1 - _MEMORY :], step]
        if converged and passes is None:
            break
        plain = passes is not None or len(recent) < 2
        tables = step.end if plain else _extrapolate(batch, recent, prior_counts)
    if not recent:
        return Estimate(start, np.zeros_like(start), [], 0, False)
    return Estimate(recent[-1].end, recent[-1].counts, objective, made, converged)


def _step(cases: Passes, prior_counts: Floats, tables: Floats) -> _Step:
    with np.errstate(divide="ignore"):
        logs = np.log(tables)
        counts, terms = cases.expected_counts(Potentials(cases.tree, logs), _as_weighted)
        total = counts + prior_counts
        end = total / cases.tree.row_sums(total)
        objective = fsum(terms) + _weighted_sum(prior_counts, logs)
        gain = _weighted_sum(total * (end > 0), np.log(end)) - _weighted_sum(total, logs)
    return _Step(tables, objective, counts, end, gain)


def _as_weighted(log_evidence: Floats, weights: Floats) -> tuple[Floats, float]:
    return weights, _weighted_sum(weights, log_evidence)


def _weighted_sum(weights: Floats, logs: Floats) -> float:
    """A weight of zero cancels even the log of zero. BLAS's last digits would vary by worker."""
    return float(np.sum(weights * np.where(weights > 0, logs, 0)))


def _extrapolate(batch: Batch, steps: list[_Step], prior_counts: Floats) -> Floats:
    """Anderson's method: the mix of recent steps that would leave the least still to move.

    It works on square roots, where a count's uncertainty is the same at every probability.
    """
    ends = np.sqrt([step.end for step in steps])
    precision = np.sqrt(batch.tree.row_sums(steps[-1].counts + prior_counts))
    moves = (ends - np.sqrt([step.start for step in steps])) * precision
    mix = np.linalg.lstsq(np.diff(moves, axis=0).T, moves[-1], rcond=1e-7)[0]
    # Stop short of zero, from which EM could never return.
    tables: Floats = np.maximum(ends[-1] - mix @ np.diff(ends, axis=0), ends[-1] / 4) ** 2
    return tables / batch.tree.row_sums(tables)
