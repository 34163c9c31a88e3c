"""Dates and times, however spelt, as whole seconds since 1970 in UTC."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fallrisk.arrays import Bools, Ints
from fallrisk.errors import InputError
from fallrisk.tables.cells import CellError, as_text, place, shown

DAY = 86_400
# Stands for an empty cell. It is in the year 2514, so a placeholder such as 9999-12-31 is one too.
NEVER = 2**34
# Before 1901 lie the other placeholders, such as 1900-01-01 and 0001-01-01.
_EARLIEST = (date(1901, 1, 1) - date(1970, 1, 1)).days * DAY
# No column of true times has this share of midnights.
_SHARE_OF_MIDNIGHTS = 0.75
_MANY = 1_000

DateOrder = Literal["day-first", "month-first"]

_PARTS = (
    r"(?i)^(?P<date>\d{8}|.*?)[T\s,]*"
    r"(?:(?P<clock>(?:오[전후]\s*)?\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[AP]M)?)\s*"
    r"(?P<offset>Z|UTC|GMT|[+-][01]\d:?[0-5]\d)?)?$"
)
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(\d\d)?"
_SHORT_OFFSET = r"(:\d\d(?:\.\d+)? ?[+-]\d\d)$"
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


class Times(NamedTuple):
    """When each cell's time starts and ends. The two differ only for a date without a time."""

    start: Ints
    end: Ints
    # Local times that a change of the clocks repeated or skipped.
    unclear: int


class Habits(NamedTuple):
    """How a column is written, which only all of it can show. None is not yet known."""

    order: DateOrder | None = None
    midnights_are_dates: bool | None = None


class Signs(NamedTuple):
    """What some cells show of their column's habits, and what was assumed in reading them."""

    times: int
    midnights: int
    # The refusal for a date that could have either order, if nothing settles it.
    doubt: InputError | None
    assumed: Habits  # None where it made no difference

    def misread(self, habits: Habits) -> bool:
        return any(
            ours not in (None, true) for ours, true in zip(self.assumed, habits, strict=True)
        )


class _Clock(NamedTuple):
    seconds: Ints  # as on the clock, unless the cell carried an offset, which is now applied
    dated: Bools | None = None
    absolute: Bools | bool = False
    doubt: InputError | None = None
    order: DateOrder | None = None


def as_times(column: pd.Series, zone: str, order: DateOrder | None = None) -> Times:
    """Read a whole column of times. Those without an offset are local to `zone`.

    A local time that occurs twice is taken as the later, so that nothing is known too early. In a
    column that is nearly all midnights, those are dates.
    """
    times, signs = read_times(column, zone, Habits(order))
    habits_of([signs])
    return times


def habits_of(parts: Sequence[Signs]) -> Habits:
    """A column's habits, from all of its parts. An order that nothing settles is refused."""
    orders = [part.assumed.order for part in parts if part.assumed.order and not part.doubt]
    if not orders and (doubts := [part.doubt for part in parts if part.doubt]):
        raise doubts[0]
    midnights, times = sum(part.midnights for part in parts), sum(part.times for part in parts)
    return Habits(next(iter(orders), None), midnights > _SHARE_OF_MIDNIGHTS * times)


def read_times(column: pd.Series, zone: str, habits: Habits) -> tuple[Times, Signs]:
    """As `as_times`, for a part of a column. It guesses the habits that are not given."""
    zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
    if zoned or (isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"):
        read = _Clock(_seconds(pa.array(column)), absolute=zoned)
    else:
        read = _from_text(column, habits.order)
    given = (read.seconds >= _EARLIEST) & (read.seconds < NEVER)
    clock, local = read.seconds, given & np.logical_not(read.absolute)
    if local.all():
        start, changed = localised(clock, zone)
    else:
        start, changed = np.where(given, clock, NEVER), np.zeros(len(clock), dtype=bool)
        start[local], changed[local] = localised(clock[local], zone)
        clock = np.where(local, clock, clock_reading(start, zone))

    midnight = given & (clock // DAY * DAY == clock)
    times, midnights = np.count_nonzero(given), np.count_nonzero(midnight)
    are_dates = habits.midnights_are_dates
    are_dates = bool(midnights > _SHARE_OF_MIDNIGHTS * times) if are_dates is None else are_dates
    written = given & read.dated if read.dated is not None else np.zeros(len(clock), dtype=bool)
    end, dated = start, midnight if are_dates else written
    if dated.any():
        end = start.copy()
        end[dated] = localised(clock[dated] + DAY, zone)[0]
    assumed = Habits(read.order, are_dates if (midnight & ~written).any() else None)
    signs = Signs(int(times), int(midnights), read.doubt, assumed)
    return Times(start, end, int(np.count_nonzero(changed & ~dated))), signs


def localised(clock: Ints, zone: str) -> tuple[Ints, Bools]:
    """Local clock readings as instants, and which of them a change of the clocks made unclear."""
    if len(clock) < _MANY:
        return _by_quarter_hours(clock, zone)
    # On most days the offset at one midnight holds until the next.
    day = clock // DAY
    day -= (first := day.min())
    days = np.flatnonzero(np.bincount(day))
    midnights = (np.append(days, days + 1) + first) * DAY
    instants, unclear = _by_quarter_hours(midnights, zone)
    before, after = np.split(instants - midnights, 2)
    offset, changing = np.zeros(days[-1] + 1, dtype=np.int64), np.zeros(days[-1] + 1, dtype=bool)
    offset[days], changing[days] = before, (before != after) | np.any(np.split(unclear, 2), axis=0)
    instants, unclear = clock + offset.take(day), np.zeros(len(clock), dtype=bool)
    if changing.any():
        rest = np.flatnonzero(changing.take(day))
        instants[rest], unclear[rest] = _by_quarter_hours(clock[rest], zone)
    return instants, unclear


def _by_quarter_hours(clock: Ints, zone: str) -> tuple[Ints, Bools]:
    # Clocks change on the quarter hour, and there are far fewer of those than of readings.
    position, quarters = pd.factorize(clock // 900 * 900)
    naive = pd.DatetimeIndex(quarters.astype("datetime64[s]"))
    unclear = np.asarray(naive.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").isna())
    zoned = naive.tz_localize(zone, ambiguous=np.full(len(naive), False), nonexistent="NaT")
    instants = zoned.tz_convert(None).to_numpy("datetime64[s]").astype(np.int64)
    if (skipped := np.asarray(zoned.isna())).any():
        instants[skipped] = localised(quarters[skipped] + 900, zone)[0]
    return instants[position] + np.where(skipped[position], 0, clock % 900), unclear[position]


def as_local(instants: Ints, zone: str) -> pd.DatetimeIndex:
    """Instants as times in a zone, with NaT for `NEVER`."""
    moments = instants.astype("datetime64[s]")
    moments[instants >= NEVER] = np.datetime64("NaT")
    return pd.DatetimeIndex(moments, tz="UTC").tz_convert(zone)


def clock_reading(instants: Ints, zone: str) -> Ints:
    """What local clocks showed at these instants, as seconds since their 1970."""
    return _seconds(pa.array(as_local(instants, zone).tz_localize(None)))


def _seconds(stamps: pa.Array) -> Ints:
    """Rounded up, so that a fraction past the hour stays past it."""
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    ticks = stamps.cast(pa.int64()).fill_null(0).to_numpy()
    seconds: Ints = (ticks - 1) // per_second
    seconds += 1
    if stamps.null_count:
        seconds[stamps.is_null().to_numpy(zero_copy_only=False)] = NEVER
    return seconds


def _from_text(column: pd.Series, order: DateOrder | None) -> _Clock:
    cells = column if isinstance(column.dtype, pd.StringDtype) else pd.Series(as_text(column))
    text = pa.array(cells.astype("str"), pa.large_string())
    try:
        clock = _seconds(text.cast(pa.timestamp("us")))
    except pa.ArrowInvalid:
        return _from_any_spelling(column, text, order)
    short = pc.less_equal(pc.binary_length(text), 10).fill_null(False)
    return _Clock(clock, short.to_numpy(zero_copy_only=False))


def _from_any_spelling(column: pd.Series, text: pa.Array, order: DateOrder | None) -> _Clock:
    def refuse(rows: Bools, fault: str) -> CellError:
        row = int(rows.argmax())
        where, cell = place(column, column.index[row]), shown(column.iloc[row])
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
    # One date such as 31/03/2015 settles the order for its whole column.
    evidence = int((month_first == _BAD).sum() - (day_first == _BAD).sum())
    taken = order or ("day-first" if evidence > 0 else "month-first")
    days, differing = day_first if taken == "day-first" else month_first, day_first != month_first
    if (wrong := (~blank & (days == _BAD)) | (clock == _BAD)).any():
        raise refuse(wrong, "is not a time. Write it like 2015-03-31 07:00, with a 4-digit year.")
    doubt = None
    if not order and not evidence and differing.any():
        doubt = refuse(
            differing,
            "could have its day or its month first. Set `dates: day-first` or "
            "`dates: month-first`, or write the year first.",
        )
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
    return _Clock(seconds, dated, ~local, doubt, taken if differing.any() else None)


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
