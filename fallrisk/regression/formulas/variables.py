"""How one variable of a formula becomes columns of numbers."""

import ast
import re
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.errors import InputError, suggestion
from fallrisk.regression.formulas.expressions import (
    Columns,
    columns_in,
    level_key,
    parse_expression,
)
from fallrisk.tables import number, spelling

MOST_LEVELS = 200
# Numbers as a spreadsheet may show them, such as 1,234 or 45%, are no categories.
_NUMBER_LIKE = re.compile(r"[+-]?[$€£]?[.,]?\d[\d.,'\s]*(e[+-]?\d+|[%$€£])?", re.IGNORECASE)
_DEGREES = range(1, 11)


class Variable(NamedTuple):
    """A variable as it is written: an expression, and the transform around it."""

    tree: ast.expr
    transform: str = ""
    degree: int = 1
    reference: str | None = None
    edges: tuple[float, ...] = ()


def read_variable(text: str) -> Variable:
    match tree := parse_expression(text):
        case ast.Call(ast.Name("C" | "factor"), [inner], []):
            variable = Variable(inner, "C")
        case ast.Call(ast.Name("C"), [inner], [ast.keyword("ref", ast.Constant(level))]):
            variable = Variable(inner, "C", reference=spelling(level))
        case ast.Call(ast.Name("center" | "scale" as transform), [inner], []):
            variable = Variable(inner, transform)
        case ast.Call(
            ast.Name("poly" | "cr" as transform), [inner, ast.Constant(int(degree))], []
        ) | ast.Call(
            ast.Name("poly" | "cr" as transform),
            [inner],
            [ast.keyword("degree" | "df", ast.Constant(int(degree)))],
        ):
            if degree not in _DEGREES:
                raise InputError(f"The formula's {text!r} needs a number from 1 to {_DEGREES[-1]}.")
            variable = Variable(inner, transform, degree)
        case ast.Call(ast.Name("cut"), [inner, ast.List(items)], []):
            edges = np.array([number(ast.unparse(item)) for item in items])
            if not (len(edges) and (np.diff(edges, prepend=-np.inf) > 0).all()):
                raise InputError(f"The formula's {text!r} needs rising numbers, like [65, 80].")
            variable = Variable(inner, "cut", edges=tuple(edges))
        case _:
            variable = Variable(tree)
    if not columns_in(variable.tree):
        raise InputError(f"The formula's {text!r} names no column.")
    return variable


class Coding(BaseModel):
    """What was learned about a variable, so that new rows are coded like the first."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Literal["number", "levels", "spline"]
    levels: tuple[str, ...] = ()  # the first is the reference
    centre: float = 0
    scale: float = 1
    knots: tuple[float, ...] = ()

    def suffixes(self, variable: Variable, *, all_levels: bool) -> list[str]:
        """What follows the variable's name in the name of each of its columns."""
        if self.kind == "levels" and all_levels:
            return [f"[{level}]" for level in self.levels]
        if self.kind == "levels":
            return [f"[T.{level}]" for level in self.levels[1:]]
        count = len(self.knots) - 1 if self.kind == "spline" else variable.degree
        return [f"[{place + 1}]" for place in range(count)] if count > 1 else [""]

    def encode(self, variable: Variable, columns: Columns) -> Floats:
        """A row for each column, with one for the reference level too. NaN where it is unknown."""
        if self.kind == "levels":
            codes, names = _levels(variable, columns)
            known = {level_key(level): position for position, level in enumerate(self.levels)}
            found = np.array([*(known.get(level_key(name), -1) for name in names), -1])[codes]
            return np.where(found < 0, np.nan, found == np.arange(len(known))[:, np.newaxis])
        values = columns.evaluate(variable.tree)
        if self.kind == "spline":
            return _natural_spline(values, np.array(self.knots))
        values = (values - self.centre) / self.scale
        return np.array([values**power for power in range(1, variable.degree + 1)])


def learn_coding(variable: Variable, columns: Columns, rows: Bools) -> Coding:
    if variable.transform in ("C", "cut") or (not variable.transform and _words(variable, columns)):
        return Coding(kind="levels", levels=_ordered_levels(variable, columns, rows))
    if not variable.transform:
        return Coding(kind="number")
    values = columns.evaluate(variable.tree)[rows]
    if variable.transform == "cr":
        knots = np.unique(np.quantile(values, np.linspace(0.05, 0.95, variable.degree + 1)))
        if len(knots) < 2:
            name = ast.unparse(variable.tree)
            raise InputError(f"{name} has too few distinct values for a spline. Use it without cr.")
        return Coding(kind="spline", knots=tuple(knots))
    scaled = variable.transform != "center" and np.ptp(values) > 0
    return Coding(kind="number", centre=values.mean(), scale=values.std(ddof=1) if scaled else 1)


def _words(variable: Variable, columns: Columns) -> bool:
    """Whether a bare column holds categories. Numbers with a stray word among them do not."""
    if not isinstance(variable.tree, ast.Name) or columns.is_typed(variable.tree.id):
        return False
    kind, cells = columns.cells(variable.tree.id).dtype, columns.text(variable.tree.id).categories
    if isinstance(kind, pd.CategoricalDtype) or not any(map(_NUMBER_LIKE.fullmatch, cells)):
        return True
    try:
        columns.evaluate(variable.tree)
    except InputError as error:
        raise InputError(f"{error} If it holds categories, put it inside C().") from None
    return False


def _levels(variable: Variable, columns: Columns) -> tuple[Ints, list[str]]:
    """Each row's position among some names, or -1 for a blank."""
    if isinstance(variable.tree, ast.Name) and not variable.edges:
        text = columns.text(variable.tree.id)
        return text.codes, list(text.categories)
    values = columns.evaluate(variable.tree)
    if not variable.edges:
        codes, distinct = pd.factorize(values)
        return codes, [spelling(value) for value in distinct]
    edges = [spelling(edge) for edge in variable.edges]
    bands = [f"{low} to <{high}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(values), -1, np.digitize(values, variable.edges))
    return codes, [f"<{edges[0]}", *bands, f">={edges[-1]}"]


def _ordered_levels(variable: Variable, columns: Columns, rows: Bools) -> tuple[str, ...]:
    codes, names = _levels(variable, columns)
    seen = [names[code] for code in np.unique(codes[rows])]
    shortest = {level_key(name): name for name in sorted(seen, key=len)[::-1]}
    levels = list(dict.fromkeys(shortest[level_key(name)] for name in seen))
    written = ast.unparse(variable.tree)
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{written} has {len(levels):,} categories, and may have {MOST_LEVELS}. Group them."
        )
    tree = variable.tree
    declared = isinstance(tree, ast.Name) and columns.cells(tree.id).dtype == "category"
    if not (declared or variable.edges):
        levels.sort(key=lambda name: (np.nan_to_num(number(name), nan=np.inf), level_key(name)))
    if (reference := variable.reference) is not None:
        if level_key(reference) not in map(level_key, levels):
            raise InputError(f"{written} is never {reference!r}. {suggestion(reference, levels)}")
        levels.sort(key=lambda name: level_key(name) != level_key(reference))
    return tuple(levels)


def _natural_spline(values: Floats, knots: Floats) -> Floats:
    """A restricted cubic spline: the values themselves, and a bend for each knot but two."""
    cubes = np.maximum(values - knots[:, np.newaxis], 0) ** 3
    slopes = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])[:, np.newaxis]
    return np.vstack([values, (slopes[:-1] - slopes[-1]) / (knots[-1] - knots[0])])
