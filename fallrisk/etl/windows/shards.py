"""A site's findings on a cluster: read by source, then worked into windows by shard of patients.

Whether a source was silent, and the checks on its table, depend on everybody's rows. So one task
reads each source whole. Its findings then go from worker to worker, and only an outline comes back.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fallrisk.arrays import Bools
from fallrisk.cluster import results, submit
from fallrisk.etl.records import EventRows, Feed, SiteRecords, read_feed
from fallrisk.etl.rows import Account, RowDispositions
from fallrisk.etl.site import Site
from fallrisk.etl.windows.doubts import in_order
from fallrisk.etl.windows.features import Features, FeatureTable
from fallrisk.etl.windows.measurements import joined
from fallrisk.etl.windows.schedule import PredictionTimes
from fallrisk.progress import announce

if TYPE_CHECKING:
    from distributed import Future


# Each shard is sent all of the stays, so small ones would cost more than they save.
_WINDOWS_IN_A_SHARD = 500_000

Summary = TypeVar("Summary")
# It is given records that lack their feeds, and runs in a thread or on a worker.
Summarise = Callable[[SiteRecords, EventRows], Summary]


@dataclass(frozen=True)
class _Reading:
    """These travel as one, since the account counts the feed's own rows."""

    feed: Feed
    account: Account
    summaries: list[Any]


class Shards(Generic[Summary]):
    """Stands in for the two steps that touch findings. The others run here, as they always do."""

    def __init__(self, summarise: Summarise[Summary]) -> None:
        self._summarise = summarise
        self._readings: list[Future] = []
        self.summaries: dict[str, list[Summary]] = {}

    def read(self, records: SiteRecords) -> list[Feed]:
        """Feeds that lack only their findings."""
        names, sent = records.site.settings.events, records._replace(account=Account())
        announce(f"Reading {len(names)} sources on the cluster")
        self._readings = [submit(partial(_read, sent, name, self._summarise)) for name in names]
        outlines = list(results(submit(_outline, reading) for reading in self._readings))
        for outline in outlines:
            records.account.absorb(outline.account)
            self.summaries[outline.feed.name] = outline.summaries
        return [outline.feed for outline in outlines]

    def table(self, features: Features, tool: str | None) -> FeatureTable:
        """As `Features.table`, for features that have the feeds that `read` gave."""
        count = max(1, ceil(len(features.times) / _WINDOWS_IN_A_SHARD))
        of_stay = features.records.stays.patient.codes.astype(np.int32) % count
        tasks = [self._submit(features, tool, of_stay == shard) for shard in range(count)]
        shards: list[FeatureTable] = []
        for shard in results(tasks):
            announce(f"Building windows: shard {len(shards) + 1} of {count}")
            shards.append(shard)
        order = np.argsort(of_stay[features.times.stay], kind="stable")
        table = pd.concat(shard.table for shard in shards).set_axis(order).sort_index()
        by_part = zip(*(shard.used_rows for shard in shards), strict=True)
        own = np.split(order, np.cumsum([len(shard.table) for shard in shards]))
        measured = joined([shard.measurements for shard in shards], own[:-1])
        unclear = pd.concat(
            shard.unclear.assign(window=windows[shard.unclear["window"]])
            for shard, windows in zip(shards, own, strict=False)
        )
        used_rows = list(map(np.concatenate, by_part))
        return FeatureTable(table.reset_index(drop=True), measured, used_rows, in_order(unclear))

    def _submit(self, features: Features, tool: str | None, stays: Bools) -> Future:
        records, times = features.records, features.times
        # The feeds that were read here, which are the stays' own columns, come last.
        local = [_only(stays, feed) for feed in records.feeds[len(self._readings) :]]
        records = records._replace(feeds=local, account=Account())
        remote = (submit(partial(_about, stays), reading) for reading in self._readings)
        return submit(partial(_worked_out, records, times[stays[times.stay]], tool), *remote)


def portable(site: Site) -> Site:
    """The site with its paths made whole, since a worker has its own working folder.

    Its addresses hold `${NAME}` for a password, which each worker finds in its own environment.
    """
    return replace(site, path=site.path.absolute(), settings=_absolute(site.settings))


def _absolute(setting: Any) -> Any:
    if isinstance(setting, Path):
        return setting.absolute()
    if isinstance(setting, tuple):
        return tuple(map(_absolute, setting))
    if isinstance(setting, dict):
        return {name: _absolute(value) for name, value in setting.items()}
    if isinstance(setting, BaseModel):
        written = {name: getattr(setting, name) for name in setting.model_fields_set}
        return setting.model_copy(update=_absolute(written))
    return setting


def _read(records: SiteRecords, name: str, summarise: Summarise[Any]) -> _Reading:
    account, summary = Account(), partial(summarise, records)
    feed, summaries = read_feed(records.site, name, records.stays, account, summary)
    return _Reading(feed, account, summaries)


def _outline(reading: _Reading) -> _Reading:
    nobody = np.zeros(len(reading.feed.activity.first_known), dtype=bool)
    return replace(reading, feed=_only(nobody, reading.feed))


def _about(stays: Bools, reading: _Reading) -> Feed:
    """A shard has no use for the rows' dispositions, so they are not sent to it."""
    feed = _only(stays, reading.feed)
    return replace(feed, parts=[replace(p, dispositions=RowDispositions(0)) for p in feed.parts])


def _only(stays: Bools, feed: Feed) -> Feed:
    parts = [p.with_each(lambda t: t.take(np.flatnonzero(stays[t.stay]))) for p in feed.parts]
    return replace(feed, parts=parts)


def _worked_out(
    records: SiteRecords, times: PredictionTimes, tool: str | None, *remote: Feed
) -> FeatureTable:
    return Features(records._replace(feeds=[*remote, *records.feeds]), times).table(tool)
