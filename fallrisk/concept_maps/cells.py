"""A map's codes and values, kept safe from spreadsheets and from being read as patterns.

A cell between backticks stands for exactly the text inside them.
"""

import re

from fallrisk.concept_maps.patterns import CodePattern, ValuePattern
from fallrisk.concept_maps.systems import code_key

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Short whole numbers and words, less those that a spreadsheet takes for a date or a truth value.
_SAFE = re.compile(
    rf"|0|-?[1-9]\d{{0,10}}|(?!{_MONTH}[\W\d]+$|(true|false)$|.*(\*|\.\.))[^\W\d].*",
    re.IGNORECASE,
)
_RUINED = re.compile(rf"\d([.,]\d+)?e\+\d+|\d{{4}}-\d\d-\d\d|\d\d?-{_MONTH}", re.IGNORECASE)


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
