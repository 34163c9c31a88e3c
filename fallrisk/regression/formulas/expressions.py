"""The arithmetic allowed inside a formula. It is read as a tree, and never run as Python."""

import ast
import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from fallrisk.answers import NO, YES
from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError, suggestion
from fallrisk.tables import as_numbers, as_text, find_column, location, normalize_text, number

QUOTED = r"""`[^`]*`|'[^']*'|"[^"]*\""""
NAME = r"(?<![\w.])[^\W\d][\w.]*"
_FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "I": np.asarray,
    "abs": np.abs,
    "exp": np.exp,
    "log": np.log,
    "log10": np.log10,
    "log1p": np.log1p,
    "log2": np.log2,
    "sqrt": np.sqrt,
}
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}
_ANSWERS = {
    word: int(word in YES) for word in (*YES, *NO) if word not in ("t", "f")
}  # F may be a sex
_MOST_NODES = 200


def parse_expression(text: str) -> ast.expr:
    """The tree of one variable. A name may hold dots, or anything if it is in backticks."""
    names: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        if found[0][0] in "'\"":
            return found[0]
        names[key := f"_{len(names)}"] = found[0].strip("`")
        return key

    try:
        tree = ast.parse(re.sub(f"{QUOTED}|{NAME}", stand_in, text), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"The formula's {text[:60]!r} cannot be read.") from None
    if len(nodes := list(ast.walk(tree))) > _MOST_NODES:
        raise InputError(f"The formula's {text[:60]!r} is too long. Make it a column.")
    for node in nodes:
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
        elif isinstance(node, ast.keyword) and node.arg:
            node.arg = names.get(node.arg)
    return tree


def columns_in(tree: ast.expr) -> list[str]:
    """The columns that an expression reads. Whatever is not on the list is refused here."""
    match tree:
        case ast.Name(name):
            return [name]
        case ast.Constant(int() | float() as value) if abs(value) < 1e300:
            return []
        case ast.UnaryOp(ast.USub(), inner):
            return columns_in(inner)
        case ast.Call(ast.Name(function), [inner], []) if function in _FUNCTIONS:
            return columns_in(inner)
        case ast.Compare(ast.Name(name), [ast.Eq() | ast.NotEq()], [ast.Constant(str())]):
            return [name]
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            if type(operator) in _OPERATORS:
                return columns_in(left) + columns_in(right)
    raise InputError(
        f"A formula cannot hold {ast.unparse(tree)[:60]!r}. It may hold column names, numbers, "
        f"+ - * / **, one comparison at a time, the functions {', '.join(_FUNCTIONS)}, and around "
        "a whole variable C(x), C(x, ref='a'), center(x), scale(x), poly(x, 2), cr(x, df=4) or "
        "cut(x, [65, 80])."
    )


def level_key(text: str) -> str:
    """What the spellings of one category share, whatever their letter case or final full stop."""
    return normalize_text(text).rstrip(". ")


class Columns:
    """A table's columns by name, each converted once."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = table
        self.text = cache(lambda name: as_text(self.cells(name)))
        self._numbers = cache(lambda name: as_numbers(self.cells(name)))
        self.blank = cache(self._blank)

    def cells(self, name: str) -> pd.Series:
        if (found := find_column(self.table, name)) is None:
            choices = suggestion(name, map(str, self.table.columns))
            raise InputError(f"{location(self.table)}: there is no column {name!r}. {choices}")
        return self.table[found]

    def is_typed(self, name: str) -> bool:
        """Whether the column is stored as numbers, and not as text."""
        return pd.api.types.is_numeric_dtype(self.cells(name).dtype)

    def _blank(self, name: str) -> Bools:
        return np.isnan(self._numbers(name)) if self.is_typed(name) else self.text(name).codes < 0

    def evaluate(self, tree: ast.expr) -> Floats:
        """A number for each row, or NaN where a cell is blank."""
        blank = np.zeros(len(self.table), dtype=bool)
        for name in columns_in(tree):
            blank |= self.blank(name)
        with np.errstate(all="ignore"):
            values = self._value(tree)
        self.refuse(~blank & ~(np.abs(values) < 1e100), f"{ast.unparse(tree)} is not finite")
        return np.where(blank, np.nan, values)

    def yes_or_no(self, tree: ast.expr) -> Floats:
        """1 or 0 for each row, or NaN where a cell is blank."""
        if isinstance(tree, ast.Name) and not self.is_typed(tree.id):
            text = self.text(tree.id)
            meanings = [_ANSWERS.get(level_key(cell), number(cell)) for cell in text.categories]
            values: Floats = np.append(np.nan_to_num(meanings, nan=-1), np.nan)[text.codes]
        else:
            values = self.evaluate(tree)
        self.refuse(
            (values != 0) & (values != 1) & ~np.isnan(values),
            f"{ast.unparse(tree)} must be 0 or 1, yes or no, or a test such as I(status == 'dead')",
        )
        return values

    def refuse(self, faulty: Bools, fault: str) -> None:
        if faulty.any():
            where = location(self.table, self.table.index[int(faulty.argmax())])
            raise InputError(
                f"{where}: {fault} (rows like it: {faulty.sum():,}). "
                "Correct the cells, leave them empty or change the formula."
            )

    def _value(self, tree: ast.expr) -> Floats:
        match tree:
            case ast.Name(name):
                return self._numbers(name)
            case ast.UnaryOp(_, inner):
                return -self._value(inner)
            case ast.Call(ast.Name(function), [inner]):
                return _FUNCTIONS[function](self._value(inner))
            case ast.Compare(ast.Name(name), [test], [ast.Constant(str() as word)]):
                text = self.text(name)
                same = np.append([level_key(c) == level_key(word) for c in text.categories], False)
                return np.asarray(same[text.codes] == isinstance(test, ast.Eq), dtype=float)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                first, second = self._value(left), self._value(right)
                result = _OPERATORS[type(operator)](first, second)
                return np.where(np.isnan(first) | np.isnan(second), np.nan, result)
        return np.asarray(ast.literal_eval(tree), dtype=float)
