"""Counting by the hour in the whole hospital: admissions, discharges, moves and records."""

from collections.abc import Iterator, Mapping

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.clocks import DAY, NEVER, keyed, localised
from fallrisk.etl.records import SiteRecords
from fallrisk.etl.site import STAYS, TRANSFERS
from fallrisk.feeds.arrivals import Arrivals
from fallrisk.feeds.baseline import Baseline, Measure, Series
from fallrisk.feeds.series import is_informative

HOUR = 3600
# Parts of a day show a feed that stopped in the night, and three days a small one's change.
_DAYS, _PARTS_OF_A_DAY = (24, 72), (6, 12, 18)


def flows(
    records: SiteRecords, arrivals: Mapping[str, Arrivals], baseline: Baseline, clock: Ints
) -> dict[Series, tuple[Floats, Floats]]:
    """Each series' count in the hours up to these local clock readings, and the bed-days then."""
    stays, zone = records.stays, records.site.zone
    edges = {
        hours: localised(clock.ravel() - hours * HOUR, zone)[0].reshape(clock.shape)
        for hours in (0, *_DAYS, *_PARTS_OF_A_DAY)
    }
    so_far = {
        hours: _days_since(stays.admitted, edge) - _days_since(stays.discharged, edge)
        for hours, edge in edges.items()
    }
    found = {}
    for series, times, spans in _events(records, arrivals, baseline):
        times = np.sort(times)
        for hours in spans:
            count = times.searchsorted(edges[0], "right") - times.searchsorted(
                edges[hours], "right"
            )
            bed_days = np.maximum(so_far[0] - so_far[hours], 0)
            found[series._replace(detail=str(hours))] = count.astype(float), bed_days
    return found


def _events(
    records: SiteRecords, arrivals: Mapping[str, Arrivals], baseline: Baseline
) -> Iterator[tuple[Series, Ints, tuple[int, ...]]]:
    yield Series(Measure.ADMISSIONS, STAYS), records.stays.admitted, _DAYS
    yield Series(Measure.DISCHARGES, STAYS), records.stays.discharged, _DAYS
    if records.site.settings.transfers:
        yield Series(Measure.TRANSFERS, TRANSFERS), records.wards.known.starts, _DAYS
    for source in filter(arrivals.__contains__, baseline.sources):
        sent = arrivals[source].records
        counts = is_informative(arrivals[source], baseline.sources[source])[sent.code]
        yield Series(Measure.FLOW, source), sent.known[counts], (*_DAYS, *_PARTS_OF_A_DAY)
        # Once for a stay in a day, since one patient may bring many records from before admission.
        outside = np.flatnonzero(counts & sent.is_outside_stay)
        outside = outside[sent.known[outside].argsort()]
        day = keyed(sent.stay[outside], sent.known[outside] // DAY)
        first = outside[np.unique(day, return_index=True)[1]]
        yield Series(Measure.OUTSIDE_STAY, source), sent.known[first], _DAYS[:1]


def _days_since(events: Ints, times: Ints) -> Floats:
    """For each time, the days since each of the events before it, added up."""
    events = np.sort(events[events < NEVER])
    before = events.searchsorted(times)
    days: Floats = (before * times - np.append(0, events.cumsum())[before]) / DAY
    return days
