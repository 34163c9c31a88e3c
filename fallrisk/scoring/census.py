"""Everyone in a bed at some prediction times, with inputs that rest on no faulty feed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, as_local, instants
from fallrisk.etl import Site, Windows
from fallrisk.etl.records import EventRows, Feed, SiteRecords, read_and_summarise
from fallrisk.etl.rows import Scope
from fallrisk.etl.site import KEY_COLUMNS, STAYS, TRANSFERS
from fallrisk.etl.windows import (
    Features,
    PredictionTimes,
    charting_columns,
    scheduled_times,
    windows_of,
)
from fallrisk.feeds import (
    LONGEST_GAP,
    OWN_PAST,
    Arrivals,
    Baseline,
    Comparison,
    PartArrivals,
    arrivals_in,
    arrivals_of,
    baseline_of_own_past,
)
from fallrisk.notices import Notice
from fallrisk.scoring.doubts import Doubt, cautions_of, subjects_of, trusted
from fallrisk.scoring.feed_health import FeedStatus, change_doubts, gap_doubts, silences, statuses
from fallrisk.scoring.notices import Caution, ScoringNote
from fallrisk.scoring.protocol import ASSESSED
from fallrisk.scoring.unlisted import stranger_doubts, strangers, strangers_among, unlisted
from fallrisk.training import ModelMetadata, is_renamed

_A_DAY_BEFORE = DAY + 3600  # the extra hour allows for the clocks going back
_RECENT_CODES = ["stay", "known", "source", "code", "mapped"]


@dataclass(frozen=True)
class Census:
    # From a day before the first time, for the change since yesterday.
    windows: Windows
    # The same, with a blank for each input that rests on something in doubt.
    trusted: Windows
    # Where an assessment is overdue, the state that it last had. Elsewhere it is blank.
    overdue: pd.DataFrame
    cautions: dict[Notice, Bools]  # and the windows that each concerns
    unscored: pd.DataFrame  # the key columns, `no_score`, and `caution` as a notice if any
    scheduled: Ints
    # stay, known, source, code, mapped: the records that became known from a day before the first.
    recent_codes: pd.DataFrame
    feeds: list[Feed]
    comparison: Comparison | None
    feed_doubts: list[Doubt]

    @property
    def notices(self) -> list[Notice]:
        return [ScoringNote.NO_BASELINE()] * (self.comparison is None)

    def feeds_at(self, time: int) -> list[FeedStatus]:
        """One each for the stays, the transfers and each source of events."""
        settings, times = self.windows.site.settings, instants(self.windows.table["time"])
        sources = [STAYS, *[TRANSFERS] * bool(settings.transfers)]
        sources += [
            name for name, table in settings.events.items() if table.known_at != "discharge"
        ]
        rows = np.flatnonzero(times == time)
        return statuses(sources, self.feed_doubts, self.comparison, time, rows)


class _Summary(NamedTuple):
    """What is kept of each part of a source, besides its findings."""

    arrivals: PartArrivals
    codes: pd.DataFrame | None
    strangers: pd.DataFrame | None


def take_census(site: Site, metadata: ModelMetadata, first: int, last: int) -> Census:
    if is_renamed(metadata, site):
        site = replace(site, settings=site.settings.model_copy(update={"name": metadata.site}))
    is_at_home = metadata.site == site.name
    # Without a named tool, one record of a second tool would stop the run.
    if is_at_home and not site.settings.tool and metadata.tool in site.graph.concepts:
        site = replace(site, settings=site.settings.model_copy(update={"tool": metadata.tool}))
    site = site.with_units(metadata.units)
    baseline = metadata.baseline if is_at_home else None
    past = DAY if baseline else OWN_PAST
    scope = Scope(first - _A_DAY_BEFORE, last, skip_bad_rows=True, past=past)
    records, parts = read_and_summarise(site, scope, _summary)
    last = last if last < NEVER else records.last_movement
    windows = windows_of(records, (scope.first, last))
    start = min(max(scope.first, int(records.stays.admitted.min())), last)
    scheduled = scheduled_times(site.settings.schedule, site.zone, start - _A_DAY_BEFORE, last)[0]

    sent = {name: [part.arrivals for part in own] for name, own in parts.items()}
    arrivals = arrivals_of(records.feeds, sent, metadata.subjects)
    baseline = baseline or _own_past(records, arrivals, metadata, start, last)
    comparison = None
    if baseline:
        comparison = Comparison(baseline, records, arrivals, windows.table, scheduled)
    changes = comparison.changes() if comparison else []
    unknown_ids = {name: [part.strangers for part in own] for name, own in parts.items()}
    found = strangers(records, unknown_ids, scheduled)
    of_feeds = [
        *silences(records, windows, comparison),
        *change_doubts(records, windows, changes),
        *stranger_doubts(records, windows, found),
    ]
    of_gaps = list(gap_doubts(records, windows, comparison)) if comparison else []
    of_rows, rows = _row_doubts(records, windows, metadata.subjects), len(windows.table)

    unscored = pd.concat(
        [windows.excluded.rename(columns={"reason": "no_score"}), _unusable(records, scheduled)]
    )
    listed = pd.concat([table[["stay", "time"]] for table in (windows.table, unscored)])
    codes = [part.codes for own in parts.values() for part in own if part.codes is not None]
    return Census(
        windows,
        trusted=trusted(windows, of_feeds + of_gaps + of_rows),
        overdue=_overdue(records, windows.table, metadata),
        cautions=cautions_of(of_feeds + of_gaps, rows) | cautions_of(of_rows, rows),
        unscored=pd.concat([unscored, unlisted(records, found, changes, listed)]),
        scheduled=scheduled,
        recent_codes=pd.concat(codes or [pd.DataFrame(columns=_RECENT_CODES)]).sort_values("known"),
        feeds=records.feeds,
        comparison=comparison,
        feed_doubts=of_feeds,
    )


def _own_past(
    records: SiteRecords,
    arrivals: dict[str, Arrivals],
    metadata: ModelMetadata,
    start: int,
    last: int,
) -> Baseline | None:
    """The weeks before the run or, for a run of all the records, their first weeks."""
    findings = metadata.usual if metadata.site == records.site.name else {}
    learn = partial(
        baseline_of_own_past, records, arrivals, used=metadata.subjects, findings=findings
    )
    if records.stays.scope.is_short:
        return learn((start - OWN_PAST, start))
    return learn((start, min(start + OWN_PAST, last)))


def _summary(records: SiteRecords, events: EventRows) -> _Summary:
    scope = records.stays.scope
    return _Summary(
        arrivals_in(scope.first - scope.past - LONGEST_GAP, scope.last, records, events),
        _recent_codes(records, events),
        strangers_among(records.stays, events),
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


def _row_doubts(records: SiteRecords, windows: Windows, used: set[str]) -> list[Doubt]:
    table, doubts = windows.table, []
    for (source, role), ids in records.account.unreadable_ids.items():
        rows = np.flatnonzero(table[role].isin(ids)) if role else np.arange(len(table))
        caution = (Caution.OWN_ROW_UNREADABLE if role else Caution.SOME_ROW_UNREADABLE)(source)
        doubts.append(Doubt(caution, rows, subjects_of(records, windows, source)))
    # The windows have made these concepts unknown already.
    for name, found in windows.unclear.groupby("source", observed=True):
        rows = found["window"][
            found["concept"].isin(used - {*windows.site.graph.histories})
        ].to_numpy(int)
        doubts.append(Doubt(Caution.NOT_UNDERSTOOD(str(name)), rows))
    return doubts


def _overdue(records: SiteRecords, table: pd.DataFrame, metadata: ModelMetadata) -> pd.DataFrame:
    """The assessments that were charted earlier in a stay and have lapsed, for whatever reason."""
    stay, time = table["stay"].cat.codes.to_numpy(), instants(table["time"])
    features = Features(records, PredictionTimes(stay, time, time, time, len(records.stays)))
    lapsed = {
        name: table[name].isna()
        for name, concept in metadata.graph.concepts.items()
        if concept.group in ASSESSED
        and charting_columns(name)[0] in table
        # Where a finding is charted by exception, it has ended when it lapses.
        and name not in metadata.charted_by_exception
        and metadata.keeps_overdue_bands
    }
    last = {
        name: pd.Series(features.last_states(name)).where(rows) for name, rows in lapsed.items()
    }
    return pd.DataFrame(last, table.index)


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
    return listed[list(KEY_COLUMNS)].assign(
        no_score=why, caution=why.map(lambda _: Caution.FAULTY_STAY())
    )
