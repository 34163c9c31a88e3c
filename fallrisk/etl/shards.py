"""A site's findings on a cluster: read by source, then worked into windows by shard of patients.

Whether a source was silent, and the checks on its table, depend on everybody's rows. So one task
reads each source whole. Its findings then go from worker to worker, and only an outline comes back.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from fallrisk.arrays import Bools, Ints
from fallrisk.cluster import results, submit
from fallrisk.etl.account import Account, Fates
from fallrisk.etl.events import Feed, Part
from fallrisk.etl.hospital import Reader
from fallrisk.etl.inputs import Inputs
from fallrisk.etl.site import Site
from fallrisk.progress import announce

if TYPE_CHECKING:
    from distributed import Future

# A row for each window of the inputs, given the bedside tool's name.
Columns = Callable[[Inputs, str | None], pd.DataFrame]

# Each shard is sent all of the stays, so small ones would cost more than they save.
_WINDOWS_IN_A_SHARD = 500_000


@dataclass(frozen=True)
class _Reading:
    """These travel as one, since the account counts the feed's own fates."""

    feed: Feed
    account: Account


class Shards:
    """Stands in for the two steps that touch findings. The others run here, as they always do."""

    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._readings: list[Future] = []

    def read(self, readers: Sequence[Reader], account: Account) -> list[Feed]:
        """Feeds that lack only their findings."""
        announce(f"Reading {len(readers)} sources on the cluster")
        self._readings = [submit(partial(_read, reader)) for reader in readers]
        outlines = list(results(submit(_outline, reading) for reading in self._readings))
        for outline in outlines:
            account.absorb(outline.account)
        return [outline.feed for outline in outlines]

    def columns(self, inputs: Inputs, tool: str | None) -> pd.DataFrame:
        """The columns, for inputs that have the feeds that `read` gave."""
        count = max(1, ceil(len(inputs.moments) / _WINDOWS_IN_A_SHARD))
        of_stay = inputs.stays.patient.codes.astype(np.int32) % count
        tasks = [self._submit(inputs, tool, of_stay == shard) for shard in range(count)]
        tables: list[pd.DataFrame] = []
        parts = [part for feed in inputs.feeds for part in feed.parts]
        for table, used in results(tasks):
            announce(f"Building windows: shard {len(tables) + 1} of {count}")
            tables.append(table)
            for part, rows in zip(parts, used, strict=True):
                part.used_elsewhere.append(rows)
        places = np.argsort(of_stay[inputs.moments.stay], kind="stable")
        return pd.concat(tables).set_axis(places).sort_index().reset_index(drop=True)

    def _submit(self, inputs: Inputs, tool: str | None, stays: Bools) -> Future:
        own = replace(inputs, feeds=[], moments=inputs.moments[stays[inputs.moments.stay]])
        feeds = (submit(partial(_about, stays), reading) for reading in self._readings)
        return submit(partial(_worked, self._columns, own, tool), *feeds)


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


def _read(reader: Reader) -> _Reading:
    return _Reading(reader(account := Account()), account)


def _outline(reading: _Reading) -> _Reading:
    feed = reading.feed
    nobody = np.zeros(len(feed.pulse.first_known), dtype=bool)
    parts = [_only(nobody, part) for part in feed.parts]
    return replace(reading, feed=replace(feed, parts=parts))


def _about(stays: Bools, reading: _Reading) -> Feed:
    parts = [replace(_only(stays, part), fates=Fates(0)) for part in reading.feed.parts]
    return replace(reading.feed, parts=parts)


def _only(stays: Bools, part: Part) -> Part:
    findings = {}
    for target, columns in part.findings.items():
        rows = np.flatnonzero(stays[columns["stay"]])
        findings[target] = {name: cells.take(rows) for name, cells in columns.items()}
    return replace(part, findings=findings, used_elsewhere=[])


def _worked(
    columns: Columns, inputs: Inputs, tool: str | None, *feeds: Feed
) -> tuple[pd.DataFrame, list[Ints]]:
    table = columns(replace(inputs, feeds=list(feeds)), tool)
    return table, [part.used_rows() for feed in feeds for part in feed.parts]
