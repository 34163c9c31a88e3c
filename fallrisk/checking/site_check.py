"""Every check of one site, from one reading of its records."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import pandas as pd

from fallrisk.checking import code_changes, duplicates, leaks, mapping, times
from fallrisk.checking.entries import entries_of
from fallrisk.checking.exposure import Exposure, exposure, fallers
from fallrisk.checking.findings import NOTE, SEVERITIES, Finding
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
    tally: times.Tally
    prints: duplicates.Prints
    spans: pd.DataFrame
    exposure: Exposure


def check_site(site: Site) -> Checks:
    records, summaries = read_and_summarise(site, EVERYTHING, _summarise)
    windows, stays = windows_of(records), records.stays
    announce("Checking")
    exposures = {source: [part.exposure for part in parts] for source, parts in summaries.items()}
    suspects, covered = (
        leaks.suspected_codes(records, windows, exposures),
        mapping.coverage(windows),
    )
    found = [*leaks.code_findings(suspects), *leaks.concept_findings(windows)]
    changes = []
    for source, parts in summaries.items():
        tallies = [part.tally for part in parts]
        changes.append(code_changes.changes(source, [part.spans for part in parts], site, stays))
        found += times.unproven_times(source, site.settings.events[source], tallies)
        found += times.impossible_times(source, tallies)
        found += duplicates.duplicates(source, [part.prints for part in parts])
        found += code_changes.change_findings(changes[-1])
    found += [*times.impossible_stays(stays), *times.set_aside(windows.account)]
    found += [*mapping.coverage_findings(windows, covered), *mapping.unmapped_findings(windows)]
    found += [Finding(NOTE, "reading", "", note) for note in windows.notes]
    found.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.topic != "leaks"))
    tables = (
        pd.DataFrame(found, columns=list(Finding._fields)),
        covered,
        mapping.unmapped(windows, exposures),
        pd.concat(changes) if changes else pd.DataFrame(columns=code_changes.COLUMNS),
        suspects,
        windows.account,
    )
    return Checks(*(table.assign(site=site.name)[["site", *table.columns]] for table in tables))


def _summarise(records: SiteRecords, events: EventRows) -> _PartSummary:
    site, stays, falls = records.site, records.stays, records.falls
    entries = entries_of(stays, events)
    return _PartSummary(
        times.tally(entries, stays),
        duplicates.prints(entries),
        code_changes.spans(entries, site, stays),
        exposure(entries, site, stays, fallers(site, stays, falls)),
    )
