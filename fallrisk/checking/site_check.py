"""Every check of one site, from one reading of its records."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import NamedTuple, Self

import pandas as pd

from fallrisk.checking import duplicates, leaks, lifespans, mapping, times
from fallrisk.checking.entries import entries_of
from fallrisk.checking.exposure import Exposure, exposure, fallers
from fallrisk.checking.findings import NOTE, SEVERITIES, Finding
from fallrisk.etl.falls import FallRecords
from fallrisk.etl.hospital import read_hospital
from fallrisk.etl.records import Records
from fallrisk.etl.site import Site
from fallrisk.etl.stays import Stays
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


class _Seen(NamedTuple):
    tally: times.Tally
    prints: duplicates.Prints
    spans: pd.DataFrame
    exposure: Exposure


def check_site(site: Site) -> Checks:
    hospital = read_hospital(site, look=partial(_look, site))
    windows, stays = windows_of(hospital), hospital.stays
    announce("Checking")
    seen: dict[str, list[_Seen]] = {
        feed.name: [part.seen for part in feed.parts]
        for feed in hospital.feeds
        if feed.name in site.settings.events
    }
    exposures = {source: [part.exposure for part in parts] for source, parts in seen.items()}
    suspects, covered = (
        leaks.suspected_codes(hospital, windows, exposures),
        mapping.coverage(windows),
    )
    found = [*leaks.code_findings(suspects), *leaks.concept_findings(windows)]
    changes = []
    for source, parts in seen.items():
        tallies = [part.tally for part in parts]
        changes.append(lifespans.changes(source, [part.spans for part in parts], site, stays))
        found += times.unproven_times(source, site.settings.events[source], tallies)
        found += times.impossible_times(source, tallies)
        found += duplicates.duplicates(source, [part.prints for part in parts])
        found += lifespans.change_findings(changes[-1])
    found += [*times.impossible_stays(stays), *times.set_aside(windows.account)]
    found += [*mapping.coverage_findings(windows, covered), *mapping.unmapped_findings(windows)]
    found += [Finding(NOTE, "reading", "", note) for note in windows.notes]
    found.sort(key=lambda finding: (SEVERITIES.index(finding.severity), finding.topic != "leaks"))
    tables = (
        pd.DataFrame(found, columns=list(Finding._fields)),
        covered,
        mapping.unmapped(windows, exposures),
        pd.concat(changes) if changes else pd.DataFrame(columns=lifespans.COLUMNS),
        suspects,
        windows.account,
    )
    return Checks(*(table.assign(site=site.name)[["site", *table.columns]] for table in tables))


def _look(site: Site, stays: Stays, falls: FallRecords | None, records: Records) -> _Seen:
    entries = entries_of(stays, records)
    return _Seen(
        times.tally(entries, stays),
        duplicates.prints(entries),
        lifespans.spans(entries, site, stays),
        exposure(entries, site, stays, fallers(site, stays, falls)),
    )
