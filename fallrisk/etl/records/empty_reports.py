"""Whether a source of fall reports with no rows has been lost, or nobody has fallen."""

import numpy as np

from fallrisk.clocks import DAY
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.rows import ANYBODY, Rows
from fallrisk.etl.site import Falls
from fallrisk.notices import Kind
from fallrisk.tables import is_among

# At only 1 fall in 1,000 days, so many would pass without one less than 1 time in 100.
_MOST_DAYS_WITHOUT_A_FALL = 5_000


class ReportNote(Kind):
    EMPTY = "{source}: it has no rows, for {count} days in a bed. Check the export."


def check_not_empty(rows: Rows, stays: Stays) -> None:
    """In scoring, a lost source would read as no earlier fall, so it marks everyone."""
    source, falls = rows.source, rows.source.site.settings.falls
    if len(rows) or not falls or not source.scope.skip_bad_rows or source.is_filtered:
        return
    if (days := _days_covered(falls, stays, source.site.zone)) > _MOST_DAYS_WITHOUT_A_FALL:
        rows.note(ReportNote.EMPTY, days)
        rows.account.note_unreadable(source.name, ANYBODY, ())


def _days_covered(falls: Falls, stays: Stays, zone: str) -> int:
    """Those whose reports are said to be complete, and all the days of the stays being scored."""
    first, after = falls.complete.bounds(zone)
    scope, start = stays.scope, stays.admitted
    now = min(scope.last, int(start.max()))
    end = np.minimum(stays.discharged, now)
    complete = np.minimum(end, after) - np.maximum(start, first)
    seconds = np.where(stays.discharged >= scope.first, end - start, complete).clip(0)
    if falls.complete.wards is not None:
        seconds = seconds[is_among(stays.ward, falls.complete.wards)]
    return int(seconds.sum() // DAY)
