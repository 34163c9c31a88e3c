"""Stays cut into spans, each on one ward, in one quarter and in one day of its stay.

Days, falls and expected falls are all sums over the same spans, so they cover the same hours.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, as_local, keyed, localised
from fallrisk.errors import InputError
from fallrisk.etl import Site
from fallrisk.etl.records import INJURIES, LONGEST_STAY, SiteRecords
from fallrisk.etl.rows import USED
from fallrisk.etl.windows import PredictionTimes, exclusions
from fallrisk.tables import categorical


class Spans(NamedTuple):
    # stay, start, ward, quarter, days, falls, injurious_falls, unknown_injury; by stay and start.
    table: pd.DataFrame
    # fate, days, falls. Every fall, and every hour of the period, is counted once.
    account: pd.DataFrame
    # The share of each quarter that the period covers.
    quarters: pd.Series


def reported_period(site: Site) -> tuple[int, int]:
    """When the days that are in both `period` and `falls.complete` start and end."""
    if not site.settings.falls:
        raise InputError(f"{site.path}: ward cards need fall reports. Add them under `falls`.")
    periods = site.settings.period, site.settings.falls.complete
    starts, ends = zip(*(period.bounds(site.zone) for period in periods), strict=True)
    return max(starts), min(ends)


def spans_of(records: SiteRecords) -> Spans:
    site, stays, wards = records.site, records.stays, records.wards.actual
    first, after = reported_period(site)
    # An open stay has no hours beyond the export, however late the period is said to end.
    first, after = max(first, int(stays.admitted.min())), min(after, records.last_movement)
    if after <= first:
        raise InputError(f"{site.path}: no stay is inside both `period` and `falls.complete`.")
    quarters, edges = _quarters(first, after, site.zone)

    stay, start, end = _cut(records, first, after, edges)
    ward = wards.ward[wards.spell(stay, start)]
    table = pd.DataFrame({"stay": stay, "start": start, "ward": ward})
    table["quarter"] = categorical(edges.searchsorted(start, "right") - 1, quarters)
    table["days"] = (end - start) / DAY

    assert records.falls, "reported_period has checked"
    assert site.settings.falls
    falls, complete = records.falls.falls, site.settings.falls.complete.wards
    fell, time, injury = falls["stay"].to_numpy(), _fall_times(falls, records), falls["injury"]
    # Position -1, where there is no earlier span, reads the entry appended here.
    span = np.searchsorted(keyed(stay, start), keyed(fell, time), "right") - 1
    inside = (np.append(stay, -1)[span] == fell) & (time < np.append(end, 0)[span])
    kinds = {"falls": inside, "injurious_falls": injury > INJURIES.index("none")}
    for name, chosen in (kinds | {"unknown_injury": injury < 0}).items():
        table[name] = np.bincount(span[inside & chosen], minlength=len(table))

    reasons: dict[str, Bools] = {
        "the ward is not known": ward.codes < 0,
        **exclusions(site, stays, wards, PredictionTimes(stay, start, end, end, len(stays))),
        "reports are not complete for the ward": ~wards.always_on(complete, stay, start, start),
    }
    reason = np.select(list(reasons.values()), range(1, len(reasons) + 1), 0)
    fate = pd.Series(categorical(reason, [USED, *reasons]))
    account = table.groupby(fate, observed=True)[["days", "falls"]].sum().rename(index=str)
    no_hours = (stays.admitted == stays.discharged)[fell]
    account.loc["the stay has no hours"] = 0, no_hours.sum()
    account.loc["outside the period, or reports are not complete"] = 0, (~inside & ~no_hours).sum()
    if not (reason == 0).any():
        why = "; ".join(account.index[account["days"] > 0]) or "no stay has an hour in the period"
        raise InputError(f"{site.path}: there is no patient-day for a ward card ({why}).")
    return Spans(
        table[reason == 0].reset_index(drop=True),
        account[account.any(axis=1)].astype({"falls": int}).rename_axis("fate").reset_index(),
        pd.Series(np.diff(edges.clip(first, after)) / np.diff(edges), quarters),
    )


def _quarters(first: int, after: int, zone: str) -> tuple[pd.Index, Ints]:
    """The calendar quarters from first to after, and the instants that bound them."""
    opening, closing = as_local(np.array([first, after - 1]), zone).tz_localize(None).to_period("Q")
    quarters = pd.period_range(opening, closing + 1)
    midnights = quarters.start_time.to_numpy("datetime64[s]").astype(np.int64)
    return quarters[:-1].strftime("%Y-Q%q"), localised(midnights, zone)[0]


def _cut(records: SiteRecords, first: int, after: int, edges: Ints) -> tuple[Ints, Ints, Ints]:
    """Each span's stay, start and end. It includes its start, and not its end."""
    stays, everyone = records.stays, np.arange(len(records.stays))
    opening = np.maximum(stays.admitted, first)
    closing = np.minimum(np.minimum(stays.discharged, stays.admitted + LONGEST_STAY), after)
    days = (closing - stays.admitted) // DAY + 1
    daily, day = _ranges((opening - stays.admitted) // DAY, days)
    crossing, edge = _ranges(edges.searchsorted(opening), edges.searchsorted(closing))
    spells = records.wards.actual.key
    mover = np.searchsorted(keyed(everyone, np.full(len(stays), -NEVER)), spells, "right") - 1
    moved = spells - keyed(mover, np.zeros_like(mover))
    # A stay is cut at its ends, each day and quarter, each transfer, and a day after each.
    cuts = [
        (everyone, opening),
        (everyone, closing),
        (daily, stays.admitted[daily] + day * DAY),
        (crossing, edges[edge]),
        (mover, moved),
        (mover, moved + DAY),
    ]
    stay, time = map(np.concatenate, zip(*cuts, strict=True))
    within = (time >= opening[stay]) & (time <= closing[stay])
    order = np.unique(keyed(stay[within], time[within]), return_index=True)[1]
    stay, time = stay[within][order], time[within][order]
    goes_on = stay[:-1] == stay[1:]
    return stay[:-1][goes_on], time[:-1][goes_on], time[1:][goes_on]


def _ranges(start: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Every number of every range, after the position of its range."""
    counts = np.maximum(stop - start, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (counts.cumsum() - counts - start)[owner]


def _fall_times(falls: pd.DataFrame, records: SiteRecords) -> Ints:
    """The instant that decides each fall's ward and quarter."""
    stay, wards = falls["stay"].to_numpy(), records.wards.actual
    inside = records.stays.admitted[stay], records.stays.discharged[stay] - 1
    start, end = (falls[column].to_numpy() for column in ("start", "end"))
    # With only a date, the middle of that day's hours is on the ward that had the most of them.
    time: Ints = (start.clip(*inside) + (end - (start < end)).clip(*inside)) // 2
    # A fall at the moment of a transfer is on the ward that the patient left.
    return time - ((time > inside[0]) & wards.moved(stay, time - 1, time))
