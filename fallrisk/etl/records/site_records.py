"""Everything that is read from a site's sources."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER
from fallrisk.etl.notices import RecordNote
from fallrisk.etl.records.event_rows import EventRows
from fallrisk.etl.records.events import Feed, Summary, facts_feed, read_feed
from fallrisk.etl.records.falls import FallRecords, read_falls
from fallrisk.etl.records.open_stays import last_seen, presumed_ends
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
        admitted, discharged = self.stays.admitted, self.stays.discharged
        last_discharge = discharged[discharged < NEVER].max(initial=-NEVER)
        return max(int(admitted.max()), int(last_discharge), self.wards.latest_transfer)

    @property
    def last_seen(self) -> Ints:
        """By stay, its last admission, transfer, record or fall."""
        return last_seen(self.stays, self.wards, self.feeds, self.falls)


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
    return records if scope.skip_bad_rows else _with_presumed_ends(records)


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


def _with_presumed_ends(records: SiteRecords) -> SiteRecords:
    stays = records.stays
    ends = presumed_ends(stays, records.last_seen, min(stays.scope.last, records.last_movement))
    records.account.note(RecordNote.NEVER_CLOSED(STAYS, (ends < NEVER).sum()))
    return records._replace(stays=replace(stays, presumed_end=ends))


def _feeds_in_turn(records: SiteRecords) -> list[Feed]:
    site, stays, account = records.site, records.stays, records.account
    return [read_feed(site, n, stays, account, lambda _: None)[0] for n in site.settings.events]
