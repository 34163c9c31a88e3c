"""Which of a site's prediction times a user means."""

from contextlib import suppress
from datetime import UTC, date, datetime

import numpy as np

from fallrisk.clocks import DAY, localised
from fallrisk.errors import InputError
from fallrisk.etl import Site
from fallrisk.etl.windows import scheduled_times


def last_scheduled(site: Site, instant: int) -> int:
    """The last scheduled time at or before an instant."""
    times, _ = scheduled_times(site.settings.schedule, site.zone, instant - 2 * DAY, instant)
    return int(times[-1])


def instant_of(site: Site, at: str | date | None) -> int:
    """A time as a user gives it, by default now. A date alone means its scoring hour."""
    moment = _parsed(at) if isinstance(at, str) else at or datetime.now(UTC)
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, site.settings.schedule.scoring_hour)
    if not 1900 <= moment.year < 2500:
        raise InputError(f"{moment:%Y-%m-%d} is not between the years 1900 and 2500.")
    instant = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    return instant if moment.tzinfo else int(localised(np.array([instant]), site.zone)[0][0])


def _parsed(text: str) -> date:
    for kind in date, datetime:
        with suppress(ValueError):
            return kind.fromisoformat(text.strip())
    raise InputError(f"{text!r} is not a time. Write it like 2015-03-31 or '2015-03-31 07:00'.")
