"""Windows and a summary of the raw rows, from one reading, here or on a cluster."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

from fallrisk.cluster import current_client, results, submit
from fallrisk.etl.records import (
    EventRows,
    Feed,
    SiteRecords,
    read_and_summarise,
    read_feed,
    read_records,
)
from fallrisk.etl.rows import Account, period_of
from fallrisk.etl.site import Site
from fallrisk.etl.windows.building import Windows, windows_of
from fallrisk.etl.windows.shards import Shards, _outline, _Reading, portable
from fallrisk.progress import announce

Summary = TypeVar("Summary")
# It is given records that lack their feeds, and runs in a thread or on a worker.
Summarise = Callable[[SiteRecords, EventRows], Summary]


class Summarised(NamedTuple, Generic[Summary]):
    windows: Windows
    records: SiteRecords  # on a cluster, their feeds have no findings
    summaries: dict[str, list[Summary]]  # of each part, by source


def build_and_summarise(
    site: Site, summarise: Summarise[Summary], *, published: bool = False
) -> Summarised[Summary]:
    """As `build_windows`, for the site's period."""
    if current_client() is None:
        records, summaries = read_and_summarise(site, period_of(site), summarise)
        return Summarised(windows_of(records, published=published), records, summaries)
    shards = _SummarisingShards(summarise)
    records = read_records(portable(site), period_of(site), shards.read)
    windows = windows_of(records, published=published, work_out=shards.table)
    return Summarised(replace(windows, site=site), records, shards.summaries)


class _SummarisingShards(Shards, Generic[Summary]):
    def __init__(self, summarise: Summarise[Summary]) -> None:
        super().__init__()
        self._summarise = summarise
        self.summaries: dict[str, list[Summary]] = {}

    def read(self, records: SiteRecords) -> list[Feed]:
        names, sent = records.site.settings.events, records._replace(account=Account())
        announce(f"Reading {len(names)} sources on the cluster")
        tasks = [submit(partial(_read, sent, name, self._summarise)) for name in names]
        self._readings = [submit(itemgetter(0), task) for task in tasks]
        returned = list(results(submit(_without_findings, task) for task in tasks))
        for outline, summaries in returned:
            records.account.absorb(outline.account)
            self.summaries[outline.feed.name] = summaries
        return [outline.feed for outline, _ in returned]


def _read(
    records: SiteRecords, name: str, summarise: Summarise[Summary]
) -> tuple[_Reading, list[Summary]]:
    account = Account()
    summary = partial(summarise, records)
    feed, summaries = read_feed(records.site, name, records.stays, account, summary)
    return _Reading(feed, account), summaries


def _without_findings(read: tuple[_Reading, list[Summary]]) -> tuple[_Reading, list[Summary]]:
    reading, summaries = read
    return _outline(reading), summaries
