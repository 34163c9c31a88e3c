"""A column of dates and times as instants, whether it is read whole or in parts."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fallrisk.arrays import Ints
from fallrisk.clocks import DAY, NEVER, clock_reading, localised, whole_seconds
from fallrisk.tables.time_formats import ClockEvidence, DateFormat, FormatEvidence, settle_formats
from fallrisk.tables.time_spellings import DateOrder, ParsedTimes, from_text

# Before 1901 lie the other placeholders, such as 1900-01-01 and 0001-01-01.
_EARLIEST = (date(1901, 1, 1) - date(1970, 1, 1)).days * DAY
# What was recorded this soon after midnight happened then, or so nearly that a date says less.
_PROMPTLY = 3 * 3600


class Times(NamedTuple):
    """When each cell's time starts and ends. The two differ only for a date without a time."""

    start: Ints
    end: Ints
    # Local times that a change of the clocks repeated or skipped.
    unclear: int


def as_times(column: pd.Series, zone: str, order: DateOrder | None = None) -> Times:
    """Read a whole column of times. Those without an offset are local to `zone`.

    A local time that occurs twice is taken as the later, so that nothing is known too early. Where
    midnight is far commoner than any other time of day, it stands for a date.
    """
    times, evidence = read_times(column, zone, DateFormat(order))
    settled = settle_formats({"": evidence})[""]
    return read_times(column, zone, settled)[0] if evidence.misread(settled) else times


def read_times(
    column: pd.Series, zone: str, date_format: DateFormat, recorded: Ints | None = None
) -> tuple[Times, FormatEvidence]:
    """As `as_times`, for a part of a column. It guesses what is not given of the format.

    A midnight that was `recorded` promptly is a true time, whatever the other midnights are.
    """
    zoned = isinstance(column.dtype, pd.DatetimeTZDtype)
    if zoned or (isinstance(column.dtype, np.dtype) and column.dtype.kind == "M"):
        read = ParsedTimes(whole_seconds(pa.array(column)), absolute=zoned)
    else:
        read = from_text(column, date_format.order, in_doubt=date_format.order_is_in_doubt)
    given = (read.seconds >= _EARLIEST) & (read.seconds < NEVER)
    clock, local = read.seconds, given & np.logical_not(read.absolute)
    if local.all():
        start, changed = localised(clock, zone)
    else:
        start, changed = np.where(given, clock, NEVER), np.zeros(len(clock), dtype=bool)
        start[local], changed[local] = localised(clock[local], zone)
        clock = np.where(local, clock, clock_reading(start, zone))

    written = given & read.dated if read.dated is not None else np.zeros(len(clock), dtype=bool)
    has_clock = given & ~written
    time_of_day = clock % DAY
    midnight = has_clock & (time_of_day == 0)
    if recorded is not None:
        rows = np.flatnonzero(midnight)
        delay = recorded[rows] - start[rows]
        prompt = rows[(delay > 0) & (delay <= _PROMPTLY)]
        midnight[prompt] = has_clock[prompt] = False  # nor are they evidence about the others
    clocks = ClockEvidence.of(time_of_day if has_clock.all() else time_of_day[has_clock])
    are_dates = date_format.midnights_are_dates
    are_dates = clocks.midnights_are_dates if are_dates is None else are_dates
    end, dated = start, written | midnight if are_dates else written
    if dated.any():
        end = start.copy()
        end[dated] = localised(clock[dated] + DAY, zone)[0]
    assumed = DateFormat(read.order, are_dates if clocks.midnights else None)
    evidence = FormatEvidence(clocks, read.evidence, assumed)
    return Times(start, end, int(np.count_nonzero(changed & ~dated))), evidence
