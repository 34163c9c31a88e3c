"""A fitted risk model: its design and its posterior draws, with no patient's row."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fallrisk.arrays import Floats
from fallrisk.notices import Notice
from fallrisk.regression.bayes.patients import fill_notes, filled
from fallrisk.regression.bayes.priors import Prior
from fallrisk.regression.formulas.design import Design
from fallrisk.regression.mcmc.sampler import Chains

_BLOCK = 64  # rows whose risks in every draw are held at once


@dataclass(frozen=True)
class RiskModel:
    design: Design
    fill: Mapping[str, str]
    prior: Prior
    chains: Chains
    rows: int
    events: int
    notes: tuple[str, ...]

    @property
    def draws(self) -> Floats:
        """A row for each draw, of all the chains."""
        return np.concatenate(list(self.chains.draws))

    def coefficients(self, level: float = 0.95) -> pd.DataFrame:
        """The posterior of each. `sd` is its uncertainty, and `mcse` only the sampler's noise."""
        draws = self.draws
        mean = draws.mean(axis=0)
        lower, upper = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
        with np.errstate(over="ignore"):
            ratios = np.exp([mean, lower, upper])
        ratios[:, 0] = np.nan  # the intercept compares nothing
        summary = {"coefficient": self.design.names, "mean": mean, "sd": draws.std(axis=0, ddof=1)}
        summary |= {"lower": lower, "upper": upper, "excludes_zero": lower * upper > 0}
        summary |= zip(("odds_ratio", "odds_ratio_lower", "odds_ratio_upper"), ratios, strict=True)
        return pd.DataFrame(summary).join(self.chains.checks)

    def predict(self, table: pd.DataFrame, *, intervals: bool = True) -> pd.DataFrame:
        """For each row, the posterior mean `risk` and its 95% limits, or the `reason` for none."""
        result, notices = self.forecast(table, intervals=intervals)
        result.attrs["notes"] = list(map(str, notices))
        return result

    def forecast(
        self, table: pd.DataFrame, *, intervals: bool
    ) -> tuple[pd.DataFrame, list[Notice]]:
        rows, draws = self.design.encode(filled(table, self.fill)), self.draws
        # Many rows are the same, and each distinct one is worked out once.
        alike = pd.DataFrame(rows.matrix).groupby(list(range(draws.shape[1]))).ngroup().to_numpy()
        distinct = rows.matrix[np.unique(alike, return_index=True)[1]]
        found = np.empty((len(distinct), 3 if intervals else 1))
        for first in range(0, len(distinct), _BLOCK):
            some = slice(first, first + _BLOCK)
            risks = expit(distinct[some] @ draws.T)
            found[some, 0] = risks.mean(axis=1)
            if intervals:
                found[some, 1:] = np.quantile(np.sort(risks), [0.025, 0.975], axis=1).T
        values, reasons = np.full((len(table), found.shape[1]), np.nan), np.full(len(table), None)
        values[rows.used] = found[alike]
        for reason, left_out in rows.reasons.items():
            reasons[left_out] = reason
        result = pd.DataFrame(values, table.index, ["risk", "lower", "upper"][: found.shape[1]])
        result["reason"] = pd.array(reasons, dtype="str")
        return result, [*fill_notes(table, self.fill), *rows.notices]
