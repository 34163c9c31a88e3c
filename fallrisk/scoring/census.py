"""Everyone in a bed at some prediction times, with inputs that rest on no faulty feed."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, partial

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints, positions
from fallrisk.clocks import DAY, NEVER, as_local, instants
from fallrisk.etl import Site, Windows
from fallrisk.etl.records import EventRows, SiteRecords, read_and_summarise
from fallrisk.etl.rows import Account, Scope
from fallrisk.etl.site import KEY_COLUMNS, TRANSFERS
from fallrisk.etl.windows import (
    Features,
    PredictionTimes,
    charting_columns,
    scheduled_times,
    windows_of,
)
from fallrisk.notices import Notice
from fallrisk.scoring.feed_health import OK, SILENT, FeedMonitor, FeedStatus
from fallrisk.scoring.notices import Caution
from fallrisk.scoring.protocol import ASSESSED
from fallrisk.training import ModelMetadata

_A_DAY_BEFORE = DAY + 3600  # the extra hour allows for the clocks going back
_RECENT_CODES = ["stay", "known", "source", "code", "mapped"]


@dataclass(frozen=True)
class Census:
    # From a day before the first time, for the change since yesterday.
    windows: Windows
    # The same, with a blank for each `no` and each "not charted" that rests on a faulty feed.
    trusted: Windows
    # Where an assessment is overdue, the state that it last had. Elsewhere it is blank.
    overdue: pd.DataFrame
    cautions: dict[Notice, Bools]  # and the windows that each concerns
    unscored: pd.DataFrame  # the key columns and `no_score`
    scheduled: Ints
    feeds: dict[int, list[FeedStatus]]  # by the time at which they were tested
    # stay, known, source, code, mapped: the records that became known from a day before the first.
    recent_codes: pd.DataFrame

    def feeds_at(self, time: int) -> list[FeedStatus]:
        last_scheduled = int(self.scheduled[self.scheduled <= time].max(initial=0))
        return self.feeds.get(time) or self.feeds.get(last_scheduled, [])


def take_census(site: Site, metadata: ModelMetadata, first: int, last: int) -> Census:
    is_at_home = metadata.site == site.name
    # Without a named tool, one record of a second tool would stop the run.
    if is_at_home and not site.settings.tool and metadata.tool in site.graph.concepts:
        site = replace(site, settings=site.settings.model_copy(update={"tool": metadata.tool}))
    scope = Scope(first - _A_DAY_BEFORE, last, skip_bad_rows=True)
    records, codes = read_and_summarise(site, scope, _recent_codes)
    last = last if last < NEVER else records.last_movement
    windows = windows_of(records, (scope.first, last))
    table, times = windows.table, instants(windows.table["time"])

    # The feeds are tested at each scheduled time, and a window goes by the last test before it.
    span = min(max(scope.first, int(records.stays.admitted.min())), last) - _A_DAY_BEFORE, last
    scheduled = scheduled_times(site.settings.schedule, site.zone, *span)[0]
    tested_at = scheduled[np.searchsorted(scheduled, times, side="right") - 1]
    usual = metadata.usual if is_at_home else {}
    monitor, feeds = FeedMonitor(records, site.settings.schedule, *span, usual), {}
    for time, rows in positions(tested_at).items():
        feeds[time] = monitor.statuses(time, table.iloc[rows[times[rows] == time]])
    # In a daily job or a backfill, a new admission also goes by a test in its own hour.
    if scope.is_short and (is_admission := (times != tested_at) & (times >= first)).any():
        pairs = zip(times[is_admission], tested_at[is_admission], strict=True)
        feeds |= _retested(records, {time: feeds[before] for time, before in pairs}, table[:0])
        tested_at = np.where(is_admission, times, tested_at)

    cautions = _feed_cautions(table, tested_at, feeds) | _row_cautions(records.account, table)
    cautions = {caution: rows for caution, rows in cautions.items() if rows.any()}
    excluded = windows.excluded.rename(columns={"reason": "no_score"})
    recent = [part for parts in codes.values() for part in parts if part is not None]
    return Census(
        windows,
        trusted=(trusted := _without_unproven_absence(records, windows, cautions)),
        overdue=_overdue(records, trusted.table, metadata),
        cautions=cautions,
        unscored=pd.concat([excluded, _unusable(records, scheduled)]),
        scheduled=scheduled,
        feeds=feeds,
        recent_codes=pd.concat(recent).sort_values("known")
        if recent
        else pd.DataFrame(columns=_RECENT_CODES),
    )


def _recent_codes(records: SiteRecords, events: EventRows) -> pd.DataFrame | None:
    stay, known, code = events.timing.stay, events.timing.known, events.coded.code
    if not (scope := records.stays.scope).is_short:
        return None  # such a run is not stored
    recent = events.wanted & (stay >= 0) & (code.codes >= 0)
    recent &= (known > scope.first) & (known <= scope.last)
    cells = records.stays.ids[stay[recent]], known[recent], events.rows.source.name
    said = code[recent].astype("str"), events.rows.kept[recent]
    return pd.DataFrame(dict(zip(_RECENT_CODES, (*cells, *said), strict=True)))


def _retested(
    records: SiteRecords, earlier: dict[int, list[FeedStatus]], no_windows: pd.DataFrame
) -> dict[int, list[FeedStatus]]:
    """For admissions' own times: the faults of the last scheduled time and of the last hour."""
    hourly = records.site.settings.schedule.model_copy(update={"stride": timedelta(hours=1)})
    span = min(earlier) - 3600, max(earlier)
    hours = scheduled_times(hourly, records.site.zone, span[0] - 3600, span[1])[0]
    at = cache(partial(FeedMonitor(records, hourly, *span, {}).statuses, windows=no_windows))
    return {
        time: [
            new if old.status == OK or new.status == SILENT else old
            for old, new in zip(found, at(hours[hours <= time][-1]), strict=True)
        ]
        for time, found in earlier.items()
    }


def _feed_cautions(
    table: pd.DataFrame, tested_at: Ints, feeds: dict[int, list[FeedStatus]]
) -> dict[Notice, Bools]:
    times: dict[tuple[Notice, tuple[str, ...]], list[int]] = {}
    for time, statuses in feeds.items():
        for feed in statuses:
            if feed.caution:
                times.setdefault((feed.caution, feed.wards), []).append(time)
    return {
        caution: np.isin(tested_at, when) & (table["ward"].isin(wards).to_numpy() | (not wards))
        for (caution, wards), when in times.items()
    }


def _row_cautions(account: Account, table: pd.DataFrame) -> dict[Notice, Bools]:
    cautions: dict[Notice, Bools] = {}
    for (source, role), ids in account.unreadable_ids.items():
        rows = table[role].isin(ids).to_numpy() if role else np.ones(len(table), dtype=bool)
        caution = (Caution.OWN_ROW_UNREADABLE if role else Caution.SOME_ROW_UNREADABLE)(source)
        cautions[caution] = cautions.get(caution, False) | rows
    return cautions


def _without_unproven_absence(
    records: SiteRecords, windows: Windows, cautions: dict[Notice, Bools]
) -> Windows:
    """Under a caution about a source, its lack of a record means neither `no` nor "not charted"."""
    table, covered = windows.table.copy(deep=False), windows.measurements.covered.copy()
    for caution, rows in cautions.items():
        for name in _no_for_lack_of(records, caution.source):
            rule = records.site.graph.concepts[name].time
            is_a_count = rule is not None and rule.rule == "count"
            table[name] = table[name].mask(rows & (is_a_count | (table[name].cat.codes == 0)))
        concepts = (
            c for feed in records.feeds if feed.name == caution.source for c in feed.concepts
        )
        for charted, *amounts in map(charting_columns, concepts):
            if charted in table:
                table[charted] = table[charted].mask(rows & (table[charted] == "no"))
                table.loc[rows, amounts] = np.nan
        if caution.source in covered:
            covered[caution.source] &= ~rows
    return replace(
        windows, table=table, measurements=windows.measurements._replace(covered=covered)
    )


def _overdue(records: SiteRecords, table: pd.DataFrame, metadata: ModelMetadata) -> pd.DataFrame:
    """The assessments that were charted earlier in a stay, and lapsed while their feed worked."""
    stay, time = table["stay"].cat.codes.to_numpy(), instants(table["time"])
    features = Features(records, PredictionTimes(stay, time, time, time, len(records.stays)))
    lapsed = {
        name: table[charted] == "no"
        for name, concept in metadata.graph.concepts.items()
        if concept.group in ASSESSED
        and (charted := charting_columns(name)[0]) in table
        # Where a finding is charted by exception, it has ended when it lapses.
        and name not in metadata.charted_by_exception
        and metadata.keeps_overdue_bands
    }
    last = {
        name: pd.Series(features.last_states(name)).where(rows) for name, rows in lapsed.items()
    }
    return pd.DataFrame(last, table.index)


def _no_for_lack_of(records: SiteRecords, source: str) -> set[str]:
    """The concepts that are `no` where this source has no record, and their histories."""
    graph, falls = records.site.graph, records.site.settings.falls
    feeds = [feed for feed in records.feeds if feed.name == source and feed.covers]
    names = {
        name
        for name, concept in graph.concepts.items()
        if (concept.time and concept.time.absent == "no" and any(name in f.concepts for f in feeds))
        or (concept.computed == "transferred" and source == TRANSFERS)
        or (concept.computed == "earlier_fall" and falls and source in falls.reports)
    }
    return names | {past for past, present in graph.histories.items() if present in names}


def _unusable(records: SiteRecords, scheduled: Ints) -> pd.DataFrame:
    """A stay whose own row is faulty is listed for as long as it may have been in."""
    stays, zone = records.stays.unusable, records.site.zone
    admitted, discharged = stays["admitted"].to_numpy(), stays["discharged"].to_numpy()
    start = np.where(admitted == NEVER, -NEVER, admitted)
    end = np.maximum(discharged, start + DAY)  # it may end before it starts
    stay, slot = np.nonzero((start[:, None] <= scheduled) & (scheduled < end[:, None]))
    time = as_local(scheduled[slot], zone)
    listed = stays.iloc[stay].assign(time=time, end=time).drop_duplicates(["stay", "time"])
    why = "its row in stays is faulty: " + listed["reason"]
    return listed[list(KEY_COLUMNS)].assign(no_score=why)
