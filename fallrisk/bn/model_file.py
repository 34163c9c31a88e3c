"""The `.model` file: versioned JSON with tables, counts and settings, and no case."""

import json
from base64 import b64decode, b64encode
from dataclasses import asdict
from math import isqrt
from typing import Annotated, Any

import numpy as np
import pydantic

from fallrisk.arrays import Floats
from fallrisk.bn.cases.inputs import Input
from fallrisk.bn.cases.lineage import Lineage
from fallrisk.bn.logistic import Logistic
from fallrisk.bn.model import Fit, Model
from fallrisk.bn.network import Network, Node
from fallrisk.errors import InputError

FORMAT, VERSION = "fallrisk model", 2


def _packed(matrix: Floats) -> str:
    """A symmetric matrix's lower triangle. As JSON numbers, it would be most of a large file."""
    return b64encode(matrix[np.tri(len(matrix), dtype=bool)].astype("<f8").tobytes()).decode()


def _unpacked(text: str) -> Floats:
    lower = np.frombuffer(b64decode(text, validate=True), "<f8")
    size = isqrt(2 * len(lower))
    matrix, triangle = np.empty((size, size)), np.tri(size, dtype=bool)
    matrix[triangle] = matrix.T[triangle] = lower
    return matrix


def _array(nested: object) -> object:
    try:
        values = (
            _unpacked(nested) if isinstance(nested, str) else np.array(nested, dtype=np.float64)
        )
    except (TypeError, ValueError, OverflowError):
        values = np.array(np.nan)
    if not np.isfinite(values).all():
        raise ValueError("expected a regular array of numbers")
    return values


_Array = Annotated[Any, pydantic.AfterValidator(_array)]


class _Part(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid")


class _Node(_Part):
    name: str
    states: tuple[str, ...]
    parents: tuple[str, ...]
    table: _Array
    experience: _Array | None
    counts: _Array | None
    patients: _Array | None
    levels: tuple[float, ...] | None
    input: Input = Input()  # format 1 has none


class _Outcome(_Part):
    name: str
    states: tuple[str, ...]
    event: str
    parents: tuple[str, ...]
    coefficients: _Array
    covariance: _Array | None
    seen: _Array | None
    events: _Array | None
    patients: _Array | None
    information: _Array | None
    pull: _Array | None
    converged: bool


class _Stamp(pydantic.BaseModel):
    format: str
    version: int


class _File(_Stamp, _Part):
    about: dict[str, Any]
    groups: dict[str, str]
    responses: tuple[str, ...]
    lineage: Lineage
    fit: Fit | None
    outcome: _Outcome | None
    nodes: list[_Node]

    @pydantic.field_validator("fit")
    @classmethod
    def _is_possible(cls, fit: Fit | None) -> Fit | None:
        amounts = (fit.cases, *fit.complete.values(), *fit.prior_strength.values()) if fit else ()
        if not all(0 <= amount < 1e18 for amount in amounts):
            raise ValueError("expected counts and shares from 0 up")
        return fit


def model_text(model: Model) -> str:
    outcome = asdict(model.outcome) if model.outcome else {}
    outcome |= {
        n: _packed(m) for n in ("covariance", "information") if (m := outcome.get(n)) is not None
    }
    content = {
        "format": FORMAT,
        "version": VERSION,
        "about": dict(model.about),
        "groups": dict(model.groups),
        "responses": model.responses,
        "lineage": asdict(model.lineage),
        "fit": model.fit and asdict(model.fit),
        "outcome": outcome or None,
        "nodes": [asdict(node) for node in model.network.values()],
    }
    text = json.dumps(content, ensure_ascii=False, allow_nan=False, default=lambda a: a.tolist())
    return text + "\n"


def model_from_text(text: str, origin: str) -> Model:
    try:
        stamp = _Stamp.model_validate_json(text)
        if stamp.format != FORMAT or not 1 <= stamp.version <= VERSION:
            raise InputError(
                f"its format is {stamp.format!r} {stamp.version}, and this fallrisk reads "
                f"{FORMAT!r} up to {VERSION}. Upgrade fallrisk."
            )
        file = _File.model_validate_json(text)
        network = Network(Node(**dict(node)) for node in file.nodes)
        outcome = Logistic(**dict(file.outcome)) if file.outcome else None
        return Model(
            network, outcome, file.fit, file.groups, file.responses, file.lineage, file.about
        )
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{origin}: not a whole fallrisk model ({where}{': ' * bool(where)}{first['msg']}). "
            "Copy it again, or train it again."
        ) from None
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
