"""Instants, as whole seconds since 1970 in UTC: their local clock times, and sorting by them."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from fallrisk.arrays import Bools, Ints

DAY = 86_400
# Stands for an empty cell. It is in the year 2514, so a placeholder such as 9999-12-31 is one too.
NEVER = 2**34
_MANY = 1_000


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


def local_time(instant: int, zone: str) -> pd.Timestamp:
    return as_local(np.array([instant]), zone)[0]


def clock_reading(instants: Ints, zone: str) -> Ints:
    """What local clocks showed at these instants, as seconds since their 1970."""
    return whole_seconds(pa.array(as_local(instants, zone).tz_localize(None)))


def whole_seconds(stamps: pa.Array) -> Ints:
    """Rounded up, so that a fraction past the hour stays past it."""
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[stamps.type.unit]
    ticks = stamps.cast(pa.int64()).fill_null(0).to_numpy()
    seconds: Ints = (ticks - 1) // per_second
    seconds += 1
    if stamps.null_count:
        seconds[stamps.is_null().to_numpy(zero_copy_only=False)] = NEVER
    return seconds


def seconds(span: timedelta) -> int:
    return round(span.total_seconds())


def keyed(stay: Ints, time: Ints) -> Ints:
    """One number that sorts by stay and then by time."""
    return stay.astype(np.int64) * (4 * NEVER) + np.clip(time, -NEVER, NEVER)


def time_of(key: Ints) -> Ints:
    return (key + NEVER) % (4 * NEVER) - NEVER


def instants(times: pd.Series) -> Ints:
    return np.asarray(times.dt.tz_convert(None), "datetime64[s]").astype(np.int64)


def later_on_the_clock(times: pd.Series, span: int) -> pd.DatetimeIndex:
    zone = str(times.dt.tz)
    return as_local(localised(clock_reading(instants(times), zone) + span, zone)[0], zone)
