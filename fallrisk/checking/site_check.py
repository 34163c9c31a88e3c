"""Every check of one site, from one reading of its records."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import pandas as pd

from fallrisk.checking import code_changes, data_quality, leaks, mapping
from fallrisk.checking.entries import entries_of
from fallrisk.checking.leak_tests import Exposure, exposure, fallers
from fallrisk.checking.notices import NOTE, SEVERITIES, Finding, Problem
from fallrisk.etl import Site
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


def check_site(site: Site) -> Checks:
    records, summaries = read_and_summarise(site, EVERYTHING, _summarise)
    windows, stays = windows_of(records), records.stays
    announce("Checking")
    exposures = {source: [part.exposure for part in parts] for source, parts in summaries.items()}
    suspects = leaks.suspected_codes(records, windows, exposures)
    covered = mapping.coverage(windows)
    found = [*leaks.code_findings(suspects), *leaks.concept_findings(windows)]
    changes = []
    for source, parts in summaries.items():
        times = [part.times for part in parts]
        changes.append(code_changes.changes(source, [part.spans for part in parts], site, stays))
        found += data_quality.unproven_times(source, site.settings.events[source], times)
        found += data_quality.impossible_times(source, times)
        found += data_quality.duplicates(source, [part.hashes for part in parts])
        found += code_changes.change_findings(changes[-1])
    found += [*data_quality.impossible_stays(stays), *data_quality.set_aside(windows.account)]
    found += [*mapping.coverage_findings(windows, covered), *mapping.unmapped_findings(windows)]
    found += [Finding(NOTE, "reading", Problem.READING(notice=one)) for one in windows.notices]
    tables = (
        _findings_table(found),
        covered,
        mapping.unmapped(windows, exposures),
        pd.concat(changes) if changes else pd.DataFrame(columns=code_changes.COLUMNS),
        suspects,
        windows.account,
    )
    return Checks(*(table.assign(site=site.name)[["site", *table.columns]] for table in tables))


def _findings_table(found: list[Finding]) -> pd.DataFrame:
    """The findings in words: the most serious first, and leaks before the rest."""
    found = sorted(found, key=lambda one: (SEVERITIES.index(one.severity), one.topic != "leaks"))
    rows = [(f.severity, f.topic, f.notice.source, str(f.notice), f.place) for f in found]
    return pd.DataFrame(rows, columns=["severity", "topic", "source", "message", "place"])


def _summarise(records: SiteRecords, events: EventRows) -> _PartSummary:
    site, stays, falls = records.site, records.stays, records.falls
    entries = entries_of(stays, events)
    return _PartSummary(
        data_quality.time_counts(entries, stays),
        data_quality.record_hashes(entries),
        code_changes.spans(entries, site, stays),
        exposure(entries, site, stays, fallers(site, stays, falls)),
    )
