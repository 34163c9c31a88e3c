"""Arithmetic on instants, which are whole seconds since 1970."""

from datetime import date, timedelta

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.etl.site_tables import Period
from fallrisk.tables.clocks import DAY, NEVER, localised


def seconds(span: timedelta) -> int:
    return round(span.total_seconds())


def keyed(stay: Ints, time: Ints) -> Ints:
    """One number that sorts by stay and then by time."""
    return stay.astype(np.int64) * (4 * NEVER) + np.clip(time, -NEVER, NEVER)


def time_of(key: Ints) -> Ints:
    return (key + NEVER) % (4 * NEVER) - NEVER


def bounds(period: Period, zone: str) -> tuple[int, int]:
    """When a period's first day starts and its last day ends."""

    def midnight(day: date, days_later: int) -> int:
        clock = np.clip([((day - date(1970, 1, 1)).days + days_later) * DAY], -NEVER // 2, NEVER)
        return int(localised(clock, zone)[0][0])

    return (
        midnight(period.start, 0) if period.start else -NEVER,
        midnight(period.until, 1) if period.until else NEVER,
    )
