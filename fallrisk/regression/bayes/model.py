"""A fitted risk model and its JSON file: a design and posterior draws, with no patient's row."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pydantic
from scipy.special import expit

from fallrisk.arrays import Floats
from fallrisk.errors import InputError
from fallrisk.notices import Notice
from fallrisk.regression.bayes.patients import fill_notes, filled
from fallrisk.regression.bayes.priors import Prior
from fallrisk.regression.formulas.design import Design
from fallrisk.regression.mcmc.diagnostics import converged, diagnose
from fallrisk.regression.mcmc.sampler import CHAINS, Chains
from fallrisk.tables import read_text, write_text

_BLOCK = 64  # rows whose risks in every draw are held at once
MOST_MEGABYTES = 1_000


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


class _File(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal["fallrisk regression"]
    version: Literal[1]
    design: Design
    fill: dict[str, str]
    prior: Prior
    rows: int
    events: int
    notes: tuple[str, ...]
    sampler: str
    draws: list[list[list[float]]]  # by chain, draw and coefficient


def save(model: RiskModel, path: str | Path) -> None:
    file = _File(
        format="fallrisk regression",
        version=1,
        sampler=model.chains.sampler,
        draws=model.chains.draws.tolist(),
        **{name: value for name, value in vars(model).items() if name != "chains"},
    )
    write_text(Path(path), file.model_dump_json() + "\n")


def load(path: str | Path) -> RiskModel:
    try:
        file = _File.model_validate_json(read_text(Path(path), most_megabytes=MOST_MEGABYTES))
    except pydantic.ValidationError as error:
        first = min(error.errors(), key=lambda one: one["loc"] not in (("format",), ("version",)))
        raise _refusal(path, ": ".join([*map(str, first["loc"][:1]), first["msg"]])) from None
    try:
        draws = np.array(file.draws).reshape(CHAINS, len(file.draws[0]), len(file.design.names))
    except (ValueError, LookupError):
        raise _refusal(path, "its draws do not fit its design") from None
    if draws.shape[1] < 100 or not converged(checks := diagnose(draws)):
        raise _refusal(path, "its draws have not converged")
    chains = Chains(draws, checks, file.sampler)
    return RiskModel(file.design, file.fill, file.prior, chains, file.rows, file.events, file.notes)


def _refusal(path: str | Path, fault: str) -> InputError:
    return InputError(
        f"{path}: not a whole regression model that this fallrisk reads ({fault}). "
        "Copy it again, upgrade fallrisk, or fit it again."
    )
