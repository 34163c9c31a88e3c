"""A risk model's file: versioned JSON with the design and the draws, and no patient's row."""

from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from fallrisk.errors import InputError
from fallrisk.regression.bayes.model import RiskModel
from fallrisk.regression.bayes.priors import Prior
from fallrisk.regression.formulas.design import Design
from fallrisk.regression.mcmc.diagnostics import converged, diagnose
from fallrisk.regression.mcmc.sampler import CHAINS, Chains
from fallrisk.tables import read_text, write_text

MOST_MEGABYTES = 1_000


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
