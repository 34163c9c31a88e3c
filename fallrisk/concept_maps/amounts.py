"""A record's value as an amount: a number or a bound, with or without a unit."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from fallrisk.concept_maps.units import is_a_unit, unit_key
from fallrisk.tables import Notation, number_in

_COMPARATORS = {"≤": "<=", "≥": ">=", "=<": "<=", "=>": ">=", "=": "", "": ""}
_COMPARATORS |= {sign: sign for sign in ("<", "<=", ">", ">=")}
_COMPARATORS |= {"less than": "<", "greater than": ">", "more than": ">"}
_AFTERWARDS = {"미만": "<", "이하": "<=", "초과": ">", "이상": ">="}
_AMOUNT = re.compile(
    rf"({'|'.join(sorted(_COMPARATORS, key=len, reverse=True))}) ?"
    r"([+-]?(?:\d{1,3}(?: \d{3})+(?![\d*^])|\d+|(?=\.\d))(?:[.,]\d+)*(?:e[+-]?\d+)?)\.?"
    rf" ?(.*?) ?({'|'.join(_AFTERWARDS)})?"
)
_PLAIN = re.compile(r"-?[0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,}))?")
# Small beside any cut, and yet not lost in single precision.
_JUST_BEYOND = 1e-6
_LONGEST = 60


class Amount(NamedTuple):
    limit: float  # NaN if its comma or point could mean two things
    comparator: str = ""  # <, <=, > or >=, for a bound
    unit: str = ""  # as `unit_key` gives it
    has_own_unit: bool = False  # written beside the number, and not that of the column

    @property
    def is_plain(self) -> bool:
        return not (self.comparator or self.unit or math.isnan(self.limit))

    @property
    def number(self) -> float:
        """A bound counts as a number just beyond its limit."""
        side = {"<": -1, ">": 1}.get(self.comparator, 0)
        return self.limit + side * _JUST_BEYOND * max(abs(self.limit), 1)

    def samples(self, edges: Iterable[float], plausible: tuple[float, float]) -> list[float]:
        """Numbers that it could be, on both sides of each edge. Its own end comes first."""
        if not self.comparator:
            return [self.limit]
        beyond = -math.inf if "<" in self.comparator else math.inf
        first = self.limit if "=" in self.comparator else math.nextafter(self.limit, beyond)
        low, high = (plausible[0], first) if beyond < 0 else (first, plausible[1])
        near = (
            number
            for edge in edges
            for number in (math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf))
        )
        return [first, *(number for number in near if low <= number <= high)]


def read_amount(value: str, unit: str = "", notation: Notation = Notation.UNSHOWN) -> Amount | None:
    """None unless the value, which is normalized, is an amount. `unit` is from a column."""
    if _PLAIN.fullmatch(value):  # as nearly all are, so it is worth a short cut
        return Amount(float(value), "", unit_key(unit))
    if len(value) > _LONGEST or not (found := _AMOUNT.fullmatch(value.replace("\u2212", "-"))):
        return None
    before, digits, own_unit, after = found.groups()
    column = unit_key(unit)
    if own_unit and (own_unit[0].isdigit() and not own_unit.startswith(("10*", "10^"))):
        return None
    if own_unit and not is_a_unit(own_unit) and unit_key(own_unit) != column:
        return None
    limit = number_in(digits, notation)
    if math.isnan(limit) and math.isnan(number_in(digits.replace(".", ","), Notation.POINT)):
        return None  # a list or a date, and no number in any notation
    if before and after:
        return None
    comparator = _AFTERWARDS.get(after) or _COMPARATORS[before]
    # The cell's own unit was written with the number, while a column's may be a default.
    its_unit = unit_key(own_unit) or column
    return Amount(limit, comparator, its_unit, its_unit != column)
