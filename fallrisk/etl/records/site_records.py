"""Everything that is read from a site's sources."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER
from fallrisk.etl.notices import RecordNote
from fallrisk.etl.records.event_rows import EventRows
from fallrisk.etl.records.events import Feed, Summary, facts_feed, read_feed
from fallrisk.etl.records.export_end import export_end
from fallrisk.etl.records.falls import FallRecords, read_falls
from fallrisk.etl.records.open_stays import absences
from fallrisk.etl.records.stays import Stays, read_stays
from fallrisk.etl.records.wards import Wards, read_wards
from fallrisk.etl.rows import EVERYTHING, Account, Scope
from fallrisk.etl.site import STAYS, Site


class SiteRecords(NamedTuple):
    site: Site
    stays: Stays
    wards: Wards
    feeds: list[Feed]
    falls: FallRecords | None
    account: Account

    @property
    def last_movement(self) -> int:
        """The last admission, transfer or discharge. Without a stated end, open stays run to it."""
        stay, time = _movements(self)
        last_record = np.full(len(self.stays), -NEVER)
        # A record that is known at admission or discharge only repeats that time.
        events = self.site.settings.events
        for feed in self.feeds:
            if feed.name in events and not events[feed.name].known_at:
                last_record = np.maximum(last_record, feed.activity.last_known)
        return export_end(time, last_record[stay])


def read_records(
    site: Site,
    scope: Scope = EVERYTHING,
    read_feeds: Callable[[SiteRecords], list[Feed]] | None = None,
) -> SiteRecords:
    """Read at least the records that bear on the scope.

    A caller with its own way to `read_feeds`, such as on a cluster, is given the other records.
    """
    settings, account, about_falls = site.settings, Account(), Account()
    stays = read_stays(site, account, scope)
    wards = read_wards(site, stays, account)
    falls = read_falls(site, settings.falls, stays, about_falls) if settings.falls else None
    records = SiteRecords(site, stays, wards, [], falls, account)
    feeds = (read_feeds or _feeds_in_turn)(records)
    feeds += [facts_feed(site, stays, account)] if stays.facts else []
    account.absorb(about_falls)  # the account lists the falls last
    records = records._replace(feeds=feeds)
    # Scoring lists every open stay, since a patient who is still in must not vanish.
    return records if scope.skip_bad_rows else _with_absences(records)


def read_and_summarise(
    site: Site, scope: Scope, summarise: Callable[[SiteRecords, EventRows], Summary]
) -> tuple[SiteRecords, dict[str, list[Summary]]]:
    """As `read_records`, with a summary of each part of each source of events, made in a thread."""
    summaries = {}

    def read(records: SiteRecords, name: str) -> Feed:
        summary = partial(summarise, records)
        feed, summaries[name] = read_feed(site, name, records.stays, records.account, summary)
        return feed

    return read_records(
        site, scope, lambda r: [read(r, n) for n in site.settings.events]
    ), summaries


def _movements(records: SiteRecords) -> tuple[Ints, Ints]:
    """The stay and time of each admission, discharge and transfer."""
    stays, transfers = records.stays, records.wards.transfers
    every = np.arange(len(stays))
    stay = np.concatenate([every, every, transfers["stay"].to_numpy(np.int64)])
    time = np.concatenate([stays.admitted, stays.discharged, transfers["known"].to_numpy(np.int64)])
    return stay[time < NEVER], time[time < NEVER]


def _with_absences(records: SiteRecords) -> SiteRecords:
    _, stays, wards, feeds, falls, account = records
    end, (stay, time) = records.last_movement, _movements(records)
    if stays.scope.last > end:
        account.note(RecordNote.AFTER_EXPORT(STAYS, len(np.unique(stay[time > end]))))
    gone = absences(stays, wards.actual, feeds, falls, min(stays.scope.last, end))
    account.note(RecordNote.NEVER_CLOSED(STAYS, len(np.unique(gone.stay))))
    return records._replace(stays=replace(stays, absences=gone))


def _feeds_in_turn(records: SiteRecords) -> list[Feed]:
    site, stays, account = records.site, records.stays, records.account
    return [read_feed(site, n, stays, account, lambda _: None)[0] for n in site.settings.events]
