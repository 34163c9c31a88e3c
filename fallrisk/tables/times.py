"""A column of dates and times as instants, whether it is read whole or in parts."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fallrisk.arrays import Ints
from fallrisk.clocks import DAY, NEVER, clock_reading, localised, whole_seconds
from fallrisk.errors import InputError
from fallrisk.tables.time_spellings import DateOrder, ParsedTimes, from_text

# Before 1901 lie the other placeholders, such as 1900-01-01 and 0001-01-01.
_EARLIEST = (date(1901, 1, 1) - date(1970, 1, 1)).days * DAY
# No column of true times has this share of midnights.
_SHARE_OF_MIDNIGHTS = 0.75


class Times(NamedTuple):
    """When each cell's time starts and ends. The two differ only for a date without a time."""

    start: Ints
    end: Ints
    # Local times that a change of the clocks repeated or skipped.
    unclear: int


class DateFormat(NamedTuple):
    """How a column is written, which only all of it can show. None is not yet known."""

    order: DateOrder | None = None
    midnights_are_dates: bool | None = None


class FormatEvidence(NamedTuple):
    """What some cells show of their column's format, and what was assumed in reading them."""

    times: int
    midnights: int
    # The refusal for a date that could have either order, if nothing settles it.
    ambiguity: InputError | None
    assumed: DateFormat  # None where it made no difference

    def misread(self, date_format: DateFormat) -> bool:
        return any(
            ours not in (None, true) for ours, true in zip(self.assumed, date_format, strict=True)
        )


def as_times(column: pd.Series, zone: str, order: DateOrder | None = None) -> Times:
    """Read a whole column of times. Those without an offset are local to `zone`.

    A local time that occurs twice is taken as the later, so that nothing is known too early. In a
    column that is nearly all midnights, those are dates.
    """
    times, evidence = read_times(column, zone, DateFormat(order))
    settle_format([evidence])
    return times


def settle_format(parts: Sequence[FormatEvidence]) -> DateFormat:
    """A column's format, from all of its parts. An order that nothing settles is refused."""
    orders = [part.assumed.order for part in parts if part.assumed.order and not part.ambiguity]
    if not orders and (ambiguous := [part.ambiguity for part in parts if part.ambiguity]):
        raise ambiguous[0]
    midnights, times = sum(part.midnights for part in parts), sum(part.times for part in parts)
    return DateFormat(next(iter(orders), None), midnights > _SHARE_OF_MIDNIGHTS * times)


def read_times(
    column: pd.Series, zone: str, date_format: DateFormat
) -> tuple[Times, FormatEvidence]:
    """As `as_times`, for a part of a column. It guesses what is not given of the format."""
    zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
    if zoned or (isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"):
        read = ParsedTimes(whole_seconds(pa.array(column)), absolute=zoned)
    else:
        read = from_text(column, date_format.order)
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
    are_dates = date_format.midnights_are_dates
    are_dates = bool(midnights > _SHARE_OF_MIDNIGHTS * times) if are_dates is None else are_dates
    written = given & read.dated if read.dated is not None else np.zeros(len(clock), dtype=bool)
    end, dated = start, midnight if are_dates else written
    if dated.any():
        end = start.copy()
        end[dated] = localised(clock[dated] + DAY, zone)[0]
    assumed = DateFormat(read.order, are_dates if (midnight & ~written).any() else None)
    evidence = FormatEvidence(int(times), int(midnights), read.ambiguity, assumed)
    return Times(start, end, int(np.count_nonzero(changed & ~dated))), evidence
