"""What a map line can say about a record's code and value, and how its cells are read.

A cell between backticks stands for exactly the text inside them. That keeps it safe from
spreadsheets, and from being read as a pattern.
"""

import math
import re
from os.path import commonprefix
from typing import NamedTuple, Self

from fallrisk.concept_maps.systems import code_key
from fallrisk.concept_maps.units import is_a_unit, unit_key
from fallrisk.tables import normalize_text, number

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Short whole numbers and words, less those that a spreadsheet takes for a date or a truth value.
_SAFE = re.compile(
    rf"|0|-?[1-9]\d{{0,10}}|(?!{_MONTH}[\W\d]+$|(true|false)$|.*(\*|\.\.))[^\W\d].*",
    re.IGNORECASE,
)
_RUINED = re.compile(rf"\d([.,]\d+)?e\+\d+|\d{{4}}-\d\d-\d\d|\d\d?-{_MONTH}", re.IGNORECASE)
_NUMBER = r"[+-]?\d+(?:[.,]\d+)?"
_RANGE_WITH_UNIT = re.compile(
    rf"((?:[<>≤≥]=?|{_NUMBER} ?\.\. ?<?) ?{_NUMBER}) ?((?:(?<= )10[*^]|[^\d.,]).*)"
)


class CodePattern(NamedTuple):
    """A code, text with `*` for anything, or a range of prefixes such as `I60..I69`."""

    text: str

    @property
    def ends(self) -> tuple[str, str] | None:
        """The first and last prefix of a range. Text that trails off in dots is no range."""
        ends = ".." in self.text and re.fullmatch(r"([^*]*[^.*])\.\.([^.*][^*]*)", self.text)
        return (ends[1], ends[2]) if ends else None

    @property
    def is_exact(self) -> bool:
        return "*" not in self.text and not self.ends

    @property
    def precision(self) -> tuple[bool, int, int]:
        """An exact code ranks first, and then the pattern that fixes more characters."""
        if self.is_exact:
            return True, 0, 0
        ends = self.ends or (self.text.replace("*", ""),)
        return False, len(commonprefix(ends)), len(ends[0])  # noqa: RUF071

    def matches(self, code: str) -> bool:
        if self.ends:
            low, high = self.ends
            return low <= code[: len(low)] <= high
        return _fits(self.text, code)


class ValuePattern(NamedTuple):
    """Any value, one piece of text, text with `*` for anything, or a range of numbers."""

    text: str = ""
    low: float = math.nan
    high: float = math.nan
    unit: str = ""  # of the range, as `unit_key` gives it
    has_wildcards: bool = False

    @classmethod
    def parse(cls, written: str) -> Self:
        """Read `5`, `>5`, `>=5`, `<5`, `<=5`, `2..4` or `2..<5` as numbers, the rest as text.

        A range may end with a unit, as in `<70 mg/dL`.
        """
        text = normalize_text(written)
        numbers, unit = text, ""
        if (with_unit := _RANGE_WITH_UNIT.fullmatch(text)) and is_a_unit(with_unit[2]):
            numbers, unit = with_unit[1], unit_key(with_unit[2])
        compact = numbers.replace(" ", "").replace("≥", ">=").replace("≤", "<=")
        low = high = number(text)
        if one_sided := re.fullmatch(r"([<>])(=?)(.+)", compact):
            side, closed, bound = one_sided[1], one_sided[2], number(one_sided[3])
            beyond = math.inf if side == ">" else -math.inf
            if not math.isnan(bound):
                low, high = sorted((bound if closed else math.nextafter(bound, beyond), beyond))
        elif span := re.fullmatch(r"(.+?)\.\.(<?)(.+)", compact):
            low, high = number(span[1]), number(span[3])
            high = math.nextafter(high, -math.inf) if span[2] else high
        if math.isnan(low) or math.isnan(high):
            return cls(text, has_wildcards="*" in text)
        return cls(text, low, high, unit)

    @property
    def is_numeric(self) -> bool:
        return self.low <= self.high

    @property
    def is_specific(self) -> bool:
        """Whether it tells some values from others, which an empty cell and a lone `*` do not."""
        return bool(self.text.strip("*") if self.has_wildcards else self.text)

    @property
    def precision(self) -> float:
        """A value or a range ranks first, and then the pattern that fixes more characters."""
        if self.has_wildcards:
            return len(self.text.replace("*", ""))
        return math.inf if self.text else -1

    def accepts(self, value: str, amount: float | None) -> bool:
        """A range goes by the amount, if the value is one. Anything else goes by the text."""
        if self.is_numeric and amount is not None:
            return self.low <= amount <= self.high
        return _fits(self.text, value) if self.has_wildcards else self.text in ("", value)

    def matches(self, value: str) -> bool:
        return self.accepts(value, None) or self.accepts(value, number(value))


def _fits(pattern: str, text: str) -> bool:
    head, *middle = pattern.split("*")
    if not middle or not text.startswith(head):
        return text == pattern
    tail, position = middle.pop(), len(head)
    for part in middle:
        if (found := text.find(part, position)) < 0:
            return False
        position = found + len(part)
    return text[position:].endswith(tail)


class _ExactCode(CodePattern):
    @property
    def ends(self) -> None:
        return None

    @property
    def is_exact(self) -> bool:
        return True

    def matches(self, code: str) -> bool:
        return code == self.text


def verbatim(text: str) -> str:
    """The cell that means this text and nothing else, also after a spreadsheet has saved it."""
    return text if _SAFE.fullmatch(text) else f"`{text}`"


def read_code(cell: str, system: str) -> CodePattern:
    if (inside := _inside(cell)) is not None:
        return _ExactCode(code_key(inside, system))
    if _RUINED.fullmatch(cell):
        raise ValueError(
            f"a spreadsheet seems to have turned a code into {cell!r}. Type the code again "
            "between backticks, like `404640003`."
        )
    return CodePattern(code_key(cell, system))


def read_value(cell: str) -> ValuePattern:
    if (inside := _inside(cell)) is None:
        return ValuePattern.parse(cell)
    value = ValuePattern.parse(inside)
    return value if value.low == value.high else ValuePattern(value.text)


def _inside(cell: str) -> str | None:
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == "`" else None
