"""Tables of numbers to and from text, with every digit kept."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from math import isnan, prod

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.exchange.statements import LineError, Statement, excerpt, words
from fallrisk.tables import spelling

_SEPARATORS = str.maketrans("(),", "   ")


def read_numbers(value: Statement, shape: tuple[int, ...], node: str) -> Floats:
    """A nested or flat list as an array whose last axis varies fastest."""
    needed = prod(shape)
    text = value.text.translate(_SEPARATORS)
    items = text.split(maxsplit=needed)
    if len(items) != needed:
        raise LineError(
            value.line,
            f"node {node!r} needs {needed:,} numbers here, but has "
            f"{'more' if len(items) > needed else len(items)}. Check its states and parents, "
            "and write decimals with a point.",
        )
    try:
        if "_" not in text:
            return np.array(items, dtype=float).reshape(shape)
    except ValueError:
        pass
    # The slow way finds the line of the item at fault.
    return np.array([*_each_number(text, value.line, node)]).reshape(shape)


def read_levels(value: Statement | None, node: str) -> tuple[float, ...]:
    """The numbers that states stand for, or the edges of their bands."""
    return tuple(_each_number(" ".join(words(value)), value.line, node)) if value else ()


def _each_number(text: str, first_line: int, node: str) -> Iterator[float]:
    for item in re.finditer(r"\S+", text):
        try:
            number = np.nan if "_" in item[0] else float(item[0])
        except ValueError:
            number = np.nan
        if isnan(number):
            raise LineError(
                first_line + text.count("\n", 0, item.start()),
                f"node {node!r} has {excerpt(item[0])} where a number belongs. Fill it in.",
            )
        yield number


def level_names(levels: tuple[float, ...], *, bands: bool) -> list[str]:
    """Names for states that have only numbers."""
    names = [spelling(level) for level in levels]
    return [f"{low} to {high}" for low, high in pairwise(names)] if bands else names


def flat(values: Floats, separator: str) -> str:
    return separator.join(map(repr, values.astype(float).ravel().tolist()))


def rows(values: Floats, separator: str) -> list[str]:
    """The text of each run along the last axis."""
    numbers = map(repr, values.astype(float).ravel().tolist())
    width = values.shape[-1]
    return [separator.join(islice(numbers, width)) for _ in range(values.size // width)]


def nested(values: Floats, separator: str) -> str:
    """A pair of parentheses for each axis, and a line for each row. A single number is bare."""
    if not np.ndim(values):
        return repr(float(values))
    parts = [f"({row})" for row in rows(values, separator)]
    between = separator.rstrip() + "\n    "
    for size in reversed(values.shape[:-1]):
        parts = [f"({between.join(parts[n : n + size])})" for n in range(0, len(parts), size)]
    return parts[0]
