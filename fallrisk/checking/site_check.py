"""Every check of one site, from one reading of its records."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import pandas as pd

from fallrisk.checking import code_changes, data_quality, mapping
from fallrisk.checking.before_training import DOUBTFUL_RECORDS, checked, with_reviews
from fallrisk.checking.entries import Hashes, entries_of
from fallrisk.checking.exposure import Exposure, exposure
from fallrisk.checking.notices import NOTE, REVIEWED, SERIOUS, SEVERITIES, Finding, Problem
from fallrisk.etl import RecordNote, Site, WindowNote
from fallrisk.etl.records import EventRows, SiteRecords, read_and_summarise
from fallrisk.etl.rows import EVERYTHING
from fallrisk.etl.windows import windows_of
from fallrisk.progress import announce


@dataclass(frozen=True)
class Checks:
    """Each table starts with `site`. docs/check.md explains the columns."""

    findings: pd.DataFrame  # the most serious first
    coverage: pd.DataFrame
    unmapped: pd.DataFrame
    changes: pd.DataFrame
    leaks: pd.DataFrame
    account: pd.DataFrame

    @property
    def matrix(self) -> pd.DataFrame:
        """A row for each concept, and for each site the share of windows in which it is known."""
        known = self.coverage.pivot_table("known", "concept", "site", sort=False)
        return known.rename_axis(columns=None)

    @classmethod
    def joined(cls, sites: Sequence[Self]) -> Self:
        tables = ([getattr(site, field.name) for site in sites] for field in fields(cls))
        return cls(*(pd.concat(alike, ignore_index=True) for alike in tables))


class _PartSummary(NamedTuple):
    times: data_quality.TimeCounts
    hashes: data_quality.RecordHashes
    spans: pd.DataFrame
    exposure: Exposure
    common: Hashes


def check_site(site: Site) -> Checks:
    records, summaries = read_and_summarise(site, EVERYTHING, _summarise)
    windows, stays = windows_of(records), records.stays
    announce("Checking")
    exposures = [part.exposure for parts in summaries.values() for part in parts]
    windows = checked(windows, records, exposures)
    covered = mapping.coverage(windows)
    found = list(windows.findings)
    changes = []
    for source, parts in summaries.items():
        times = [part.times for part in parts]
        changes.append(code_changes.changes(source, [part.spans for part in parts], site, stays))
        found += data_quality.unproven_times(source, site.settings.events[source], times)
        found += data_quality.impossible_times(source, times)
        found += data_quality.duplicates(source, [part.hashes for part in parts])
        found += code_changes.change_findings(changes[-1])
    found += data_quality.impossible_stays(stays)
    found += [*mapping.coverage_findings(windows, covered), *mapping.unmapped_findings(windows)]
    found += [
        Finding(NOTE, "reading", Problem.READING(notice=one))
        for one in windows.notices
        if one.kind not in (*DOUBTFUL_RECORDS, RecordNote.LOST_FALLS, WindowNote.GAP_IN_FALLS)
    ]
    common = {source: [part.common for part in parts] for source, parts in summaries.items()}
    tables = (
        _findings_table(with_reviews(found, site)),
        covered,
        mapping.unmapped(windows, common),
        pd.concat(changes) if changes else pd.DataFrame(columns=code_changes.COLUMNS),
        windows.suspects,
        windows.account,
    )
    return Checks(*(table.assign(site=site.name)[["site", *table.columns]] for table in tables))


def _findings_table(found: list[Finding]) -> pd.DataFrame:
    """The findings in words: the most serious first, and leaks before the rest."""
    found = sorted(found, key=lambda one: (SEVERITIES.index(one.severity), one.topic != "leaks"))
    rows = [(f.severity, f.topic, f.notice.source, str(f.notice), f.place, f.name) for f in found]
    table = pd.DataFrame(rows, columns=["severity", "topic", "source", "message", "place", "name"])
    return table.assign(name=table["name"].where(table["severity"].isin([SERIOUS, REVIEWED]), ""))


def _summarise(records: SiteRecords, events: EventRows) -> _PartSummary:
    site, stays = records.site, records.stays
    entries = entries_of(stays, events)
    return _PartSummary(
        data_quality.time_counts(entries, stays),
        data_quality.record_hashes(entries),
        code_changes.spans(entries, site, stays),
        exposure(entries, records),
        mapping.common_items(entries),
    )
