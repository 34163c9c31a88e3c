"""The probability of an outcome, with a credible interval on request."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.bn.engine import Codes, Potentials
from fallrisk.bn.model import Model
from fallrisk.bn.queries.target import Target
from fallrisk.compiled import one_blas_thread
from fallrisk.errors import InputError
from fallrisk.progress import announce
from fallrisk.tables import categorical

IMPOSSIBLE = "the model holds these findings to be impossible"
DRAWS = 400
_CASES_AT_ONCE = 2**15


def probability(log_odds: Floats) -> Floats:
    with np.errstate(over="ignore"):
        risk: Floats = 1 / (1 + np.exp(-log_odds))
    return risk


def predict(
    model: Model, cases: pd.DataFrame, outcome: str | None = None, *, interval: float | None = None
) -> pd.DataFrame:
    """A row for each case, with its `risk` or else the `reason` that it has none.

    `outcome` is `NODE=STATE`, by default the logistic outcome's event. Its column is never
    evidence. `interval`, such as 0.95, adds `lower` and `upper`. `attrs["notes"]` says what did not
    line up between the table and the model.
    """
    target = Target(model, outcome)
    codes = target.encode(cases)
    announce(f"Scoring {len(cases):,} cases")
    risk = probability(target.log_odds(target.batch(codes)))
    columns: dict[str, object] = {"risk": risk}
    if interval is not None:
        lower, upper = _interval(target, codes, interval)
        columns |= {"lower": np.minimum(lower, risk), "upper": np.maximum(upper, risk)}
    columns["reason"] = categorical(np.isnan(risk).astype(np.int8) - 1, [IMPOSSIBLE])
    result = pd.DataFrame(columns, index=cases.index, copy=False)
    result.attrs["notes"] = list(map(str, target.notes(cases)))
    return result


class Predictor:
    """Risks for one case at a time, without the cost of a table."""

    def __init__(self, model: Model, outcome: str | None = None) -> None:
        self._target = Target(model, outcome)

    def risk(self, findings: Mapping[str, object]) -> float:
        """NaN if the model holds the findings to be impossible."""
        batch = self._target.batch(self._target.encode_findings(findings))
        return float(probability(self._target.log_odds(batch))[0])


def _interval(target: Target, codes: Codes, level: float) -> Floats:
    """Quantiles of each risk over draws of the parameters. Every case meets the same draws."""
    if not 0 < level < 1:
        raise InputError(f"An interval's level is between 0 and 1, such as 0.95; not {level:g}.")
    bounds = np.empty((2, codes.shape[1]))
    for start in range(0, codes.shape[1], _CASES_AT_ONCE):
        announce(f"Intervals: {start:,} of {codes.shape[1]:,} cases")
        part = slice(start, start + _CASES_AT_ONCE)
        batch = target.batch(codes[:, part], keep=True)
        with np.errstate(invalid="ignore"):
            log_odds = [np.diff(batch.log_evidence(*pair), axis=0)[0] for pair in _draws(target)]
        risks, tails = probability(np.array(log_odds)), ((1 - level) / 2, (1 + level) / 2)
        bounds[:, part] = np.quantile(risks, tails, axis=0, method="weibull")
    return bounds


def _draws(target: Target) -> Iterator[tuple[Potentials, Potentials]]:
    model, random = target.model, np.random.default_rng(0)
    outcome, tree = model.outcome, model.tree
    shapes = tree.flat(_dirichlet_counts(model, name) for name in model.network)
    coefficients: list[Floats | None] = [None] * DRAWS
    if outcome and outcome.covariance is not None:
        with one_blas_thread:
            drawn = random.multivariate_normal(
                outcome.coefficients, outcome.covariance, DRAWS // 2, method="cholesky"
            )
        coefficients = [*drawn, *(2 * outcome.coefficients - drawn)]
    for drawn_coefficients in coefficients:
        # A tiny count often draws exactly zero, which would make its state impossible.
        gammas = np.maximum(random.standard_gamma(shapes), 1e-12 * (shapes > 0))
        with np.errstate(divide="ignore"):
            log_tables = np.log(gammas / tree.row_sums(gammas))
        yield target.potentials_at(log_tables, drawn_coefficients)


def _dirichlet_counts(model: Model, name: str) -> Floats:
    node = model.network[name]
    if node.experience is None:
        raise InputError(
            f"The model does not say how many cases stand behind {name!r}, so there is no "
            "interval. Use a fitted model, and ask about its logistic outcome if it has one."
        )
    counts: Floats = node.table * np.maximum(node.experience, 1e-3)[..., np.newaxis]
    if not model.fit or node.counts is None:
        return counts
    if name in model.fit.without_prior:
        # Its shares came from these same cases. They count only for half a case of the rarest.
        totals = counts.reshape(-1, len(node.states)).sum(axis=0)
        prior: Floats = totals * min(0.5 / totals.min(), 1)
    else:
        prior = np.maximum(counts - node.counts, 0)
    # What EM filled in is no further evidence.
    return prior + node.counts * model.fit.complete[name]
