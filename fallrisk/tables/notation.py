"""Whether a column's commas and points mark decimals or group thousands."""

import math
import re
from enum import Enum, auto

import pandas as pd

from fallrisk.tables.cells import number, provenance

# The same patterns serve Python and Arrow, so they use no look-around.
_EITHER = r"[1-9]\d{0,2}[,.]\d{3}"
_GROUPED_BY_COMMAS = r"[1-9]\d{0,2}(?:(?:,\d{3}){2,}(?:\.\d+)?|,\d{3}\.\d+)"
_GROUPED_BY_POINTS = r"[1-9]\d{0,2}(?:(?:\.\d{3}){2,}(?:,\d+)?|\.\d{3},\d+)"
_GROUPED_BY_SPACES = r"[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?"
# One slip of the hand does not change how a whole column is read.
_CLEAR_MAJORITY = 0.9


class Notation(Enum):
    """What a column shows of its decimal mark. It decides only cells like 1,001 and 2.370."""

    UNSHOWN = auto()  # 2.370 is a decimal, and 1,001 may be either
    POINT = auto()  # 2.370 is a decimal, and 1,001 is a thousand and one
    COMMA = auto()  # 1,001 is a decimal, and 2.370 may be either
    MIXED = auto()  # both may be either


def notation_of(column: pd.Series, cells: pd.Index) -> Notation:
    """`cells` are the column's distinct cells, as text."""

    def count(pattern: str) -> int:
        """A number may have a comparator before it, and a unit after."""
        return int(cells.str.fullmatch(rf"[<>≤≥= ]*[+-]?(?:{pattern})(?: ?[^\d.,;].*)?").sum())

    if pd.api.types.is_numeric_dtype(column.dtype):
        return Notation.POINT
    in_a_file_of_commas = provenance(column).decimal_commas
    if not in_a_file_of_commas and not cells.str.contains(r"\d,\d").any():
        return Notation.POINT
    points = count(rf"\d*\.\d+|{_GROUPED_BY_COMMAS}") - count(r"[1-9]\d{0,2}\.\d{3}")
    commas = count(rf"\d+,\d+|{_GROUPED_BY_POINTS}") - count(r"[1-9]\d{0,2},\d{3}")
    if points > _CLEAR_MAJORITY * (points + commas):
        return Notation.POINT
    if commas > _CLEAR_MAJORITY * (points + commas):
        return Notation.COMMA
    if points or commas or in_a_file_of_commas:
        return Notation.MIXED
    # Whole numbers that run up to 999 and go on as 1,001.
    return Notation.POINT if count(r"[1-9]\d\d") and not count(r"\d{4,}") else Notation.UNSHOWN


def number_in(text: str, notation: Notation) -> float:
    """The number that text spells in a column of this notation, or NaN if that is not certain."""
    digits = text.lstrip("+-")
    if re.fullmatch(_EITHER, digits):
        if "." in digits:
            return number(text) if notation in (Notation.UNSHOWN, Notation.POINT) else math.nan
        mark = {Notation.POINT: "", Notation.COMMA: "."}.get(notation)
        return math.nan if mark is None else number(text.replace(",", mark))
    if not math.isnan(plain := number(text)):
        return plain
    if re.fullmatch(_GROUPED_BY_COMMAS, digits):
        return number(text.replace(",", ""))
    if re.fullmatch(_GROUPED_BY_POINTS, digits):
        return number(text.replace(".", "").replace(",", "."))
    if re.fullmatch(rf"{_GROUPED_BY_SPACES}|\d{{4,}},\d{{3}}", digits):
        return number(text.replace(" ", "").replace(",", "."))
    return math.nan
