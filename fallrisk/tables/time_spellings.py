"""Dates and times as people and programs write them."""

import re
from collections.abc import Callable
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, whole_seconds
from fallrisk.tables.cells import CellError, as_text, location, shown

DateOrder = Literal["day-first", "month-first"]
_PARTS = (
    r"(?i)^(?P<date>\d{8}|.*?)[T\s,]*"
    r"(?:(?P<clock>(?:오[전후]\s*)?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[AP]M)?)\s*"
    r"(?P<offset>Z|UTC|GMT|[+-][01]\d:?[0-5]\d)?)?$"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(\d\d)?"
_SHORT_OFFSET = r"(:\d\d(?:\.\d+)? ?[+-]\d\d)$"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


class OrderEvidence(NamedTuple):
    """What dates such as 31/03/2015 show of the order of those such as 04/03/2015."""

    votes: int = 0  # the cells that can only be day-first, less those that can only be month-first
    doubtful: int = 0  # the cells that can be read either way

    @property
    def order(self) -> DateOrder | None:
        return None if not self.votes else "day-first" if self.votes > 0 else "month-first"


class ParsedTimes(NamedTuple):
    seconds: Ints  # as on the clock, unless the cell carried an offset, which is now applied
    dated: Bools | None = None
    absolute: Bools | bool = False
    evidence: OrderEvidence = OrderEvidence()  # none if the order was given
    order: DateOrder | None = None


def from_text(column: pd.Series, order: DateOrder | None, *, in_doubt: bool = False) -> ParsedTimes:
    """If the order is `in_doubt`, a date that can be read either way is a faulty cell."""
    cells = column if isinstance(column.dtype, pd.StringDtype) else pd.Series(as_text(column))
    text = pa.array(cells.astype("str"), pa.large_string())
    try:
        clock = whole_seconds(text.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return _from_any_spelling(column, text, order, in_doubt)
    short = pc.less_equal(pc.binary_length(text), 10).fill_null(False)
    return ParsedTimes(clock, short.to_numpy(zero_copy_only=False))


def _from_any_spelling(
    column: pd.Series, text: pa.Array, order: DateOrder | None, in_doubt: bool
) -> ParsedTimes:
    def refuse(rows: Bools, fault: str) -> CellError:
        row = int(rows.argmax())
        where, cell = location(column, column.index[row]), shown(column.iloc[row])
        return CellError(f"{where}: {cell} in {column.name!r} {fault}", rows)

    text = pc.utf8_trim_whitespace(text.fill_null(""))
    text = pc.replace_substring_regex(text, _COMPACT + "$", r"\1-\2-\3 \4:\5:\6")
    text = pc.replace_substring_regex(pc.utf8_rtrim(text, ":"), _SHORT_OFFSET, r"\1:00")
    parts = pc.extract_regex(pc.replace_substring(text, "\n", " "), _PARTS)
    blank, dated, local = (
        pc.equal(part, "").to_numpy(zero_copy_only=False)
        for part in (text, pc.struct_field(parts, "clock"), pc.struct_field(parts, "offset"))
    )

    def each(part: str, read: Callable[[str], int]) -> Ints:
        position, distinct = pd.factorize(pc.struct_field(parts, part).to_pandas())
        return np.array([read(one) for one in distinct], dtype=np.int64)[position]

    day_first = each("date", lambda one: _date(one, "day-first"))
    month_first = each("date", lambda one: _date(one, "month-first"))
    clock, offset = each("clock", _clock), each("offset", _offset)
    votes = int((month_first == _BAD).sum() - (day_first == _BAD).sum())
    taken = order or ("day-first" if votes > 0 else "month-first")
    days, differing = day_first if taken == "day-first" else month_first, day_first != month_first
    if (wrong := (~blank & (days == _BAD)) | (clock == _BAD)).any():
        raise refuse(wrong, "is not a time. Write it like 2015-03-31 07:00, with a 4-digit year.")
    doubtful = differing & (day_first != _BAD) & (month_first != _BAD)
    if in_doubt and doubtful.any():
        raise refuse(
            doubtful,
            "could have its day or its month first, and too few other dates show which. Set "
            "`dates: day-first` or `dates: month-first`, or write the year first.",
        )
    evidence = OrderEvidence() if order else OrderEvidence(votes, int(doubtful.sum()))
    # What a spreadsheet of the other order leaves: it swaps the dates it can, and keeps the rest.
    year_first = each("date", lambda one: one[:4].isdigit()) > 0
    swappable = year_first & (pd.DatetimeIndex((days * ~blank).astype("datetime64[s]")).day <= 12)
    unswappable = (day_first == _BAD) != (month_first == _BAD)
    if swappable.any() and unswappable.any() and (swappable | unswappable | blank).all():
        raise refuse(
            swappable,
            "is written unlike the dates after the 12th, so a spreadsheet may have swapped its day "
            "and month. Export the column again, with every date in one form.",
        )
    seconds = np.where(blank, NEVER, np.clip(days + clock - offset, -NEVER, NEVER))
    return ParsedTimes(seconds, dated, ~local, evidence, taken if differing.any() else None)


_BAD = -(2**62)


def _date(text: str, order: DateOrder) -> int:
    words = re.findall(
        r"[a-z]{3,}|\d+", re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text.lower())
    )
    named = [str(_MONTHS.index(word[:3]) + 1) for word in words if word[:3] in _MONTHS]
    numbers = [word for word in words if word.isdigit()]
    if len(named) + len(numbers) != 3 or len(named) > 1 or text.endswith(("+", "-")):
        return _BAD
    year_first = len(numbers[0]) == 4
    year = numbers.pop(0 if year_first else -1)
    month, day = named + numbers if named or year_first or order != "day-first" else numbers[::-1]
    try:
        since_1970 = date(int(year), int(month), int(day)) - date(1970, 1, 1)
    except (ValueError, OverflowError):
        return _BAD
    return since_1970.days * DAY if len(year) == 4 else _BAD


def _clock(text: str) -> int:
    if not text:
        return 0
    hour, minute, second, fraction = [*map(int, re.findall(r"\d+", text)), 0, 0][:4]
    if half := re.search(r"(?i)([ap])m|오([전후])", text):
        if hour > 12:
            return _BAD
        hour = hour % 12 + 12 * ((half[1] or half[2]) in "pP후")
    seconds = hour * 3600 + minute * 60 + second + (fraction > 0)
    return seconds if minute < 60 and second < 60 and seconds <= DAY else _BAD


def _offset(text: str) -> int:
    if text[:1] not in ("+", "-"):
        return 0
    return int(text[0] + "1") * (int(text[1:3]) * 3600 + int(text[-2:]) * 60)
