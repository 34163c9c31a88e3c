"""The checks that run whenever a model learns from a site, and that can stop it."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from fallrisk.checking import data_quality, leaks
from fallrisk.checking.entries import entries_of
from fallrisk.checking.exposure import Exposure, exposure
from fallrisk.checking.notices import REVIEWED, SERIOUS, WARNING, Finding
from fallrisk.checking.unchanging import unchanging_findings
from fallrisk.errors import FailedCheckError, InputError
from fallrisk.etl import RecordNote, Site, TableNote, Windows
from fallrisk.etl.records import EventRows, SiteRecords
from fallrisk.etl.rows import USED
from fallrisk.tables import normalize_text

# What reading notes, and that needs a look.
DOUBTFUL_RECORDS = (
    RecordNote.NEVER_CLOSED,
    RecordNote.AFTER_EXPORT,
    RecordNote.UNKNOWN_WARDS,
    RecordNote.UNUSABLE_AGES,
    TableNote.MANY_MIDNIGHTS,
)
_MOST_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class CheckedWindows(Windows):
    """Windows that keep what only their records could show, so that those are read once."""

    suspects: pd.DataFrame = field(repr=False)  # the table `leaks` of a check
    lost_falls: Sequence[Finding] = field(repr=False)

    @cached_property
    def findings(self) -> list[Finding]:
        found = [*leaks.code_findings(self.suspects), *leaks.concept_findings(self)]
        found += [*unchanging_findings(self), *data_quality.gaps_in_falls(self.notices)]
        found += [*self.lost_falls, *data_quality.set_aside(self.account)]
        doubts = (notice for notice in self.notices if notice.kind in DOUBTFUL_RECORDS)
        return found + [Finding(WARNING, "reading", notice) for notice in doubts]


def summary_for_leaks(records: SiteRecords, events: EventRows) -> Exposure | None:
    if records.falls is None or records.falls.falls.empty:
        return None
    return exposure(entries_of(records.stays, events), records)


def checked(
    windows: Windows, records: SiteRecords, parts: Iterable[Exposure | None]
) -> CheckedWindows:
    """`parts` has what `summary_for_leaks` made of each part of each source."""
    suspects = leaks.suspected_codes(records, windows, [part for part in parts if part])
    lost = list(data_quality.lost_falls(records.falls))
    return CheckedWindows(**vars(windows), suspects=suspects, lost_falls=lost)


def refuse_unfit_windows(windows: CheckedWindows) -> list[Finding]:
    """Stop unless a model may learn from these windows. Gives what was found short of that."""
    if windows.table.empty:
        account = windows.account
        account = account[(account["kind"] == "windows") & (account["fate"] != USED)]
        reasons = "; ".join(account["fate"]) or "no stay has a prediction time in the period"
        raise InputError(
            f"{windows.site.path}: there is no window to learn from, as {reasons}. Check `cohort`, "
            "`period`, and the ages and times in `stays`."
        )
    return refuse_serious(windows.findings, windows.site)


def refuse_lost_falls(records: SiteRecords) -> None:
    refuse_serious(data_quality.lost_falls(records.falls), records.site)


def refuse_serious(findings: Iterable[Finding], site: Site) -> list[Finding]:
    found = with_reviews(findings, site)
    if not (serious := [one for one in found if one.severity == SERIOUS]):
        return found
    lines = [f"{site.path}: the records have serious findings, which would make the results wrong."]
    for one in serious[:_MOST_SHOWN]:
        place = f" See {one.place}." if one.place else ""
        lines.append(f"- {one.notice.source or one.name}: {one.notice}{place}")
    if len(serious) > _MOST_SHOWN:
        lines.append(f"- And {len(serious) - _MOST_SHOWN:,} more, which `fallrisk check` lists.")
    names = list(dict.fromkeys([*site.settings.reviewed, *(one.name for one in serious)]))
    lines.append("Remove each cause. If you find one harmless, name it in the site file. For all:")
    lines.append(f"reviewed: {json.dumps(names, ensure_ascii=False)}")
    raise FailedCheckError("\n".join(lines))


def with_reviews(findings: Iterable[Finding], site: Site) -> list[Finding]:
    """A serious finding that the site file names is no longer serious."""
    names = set(map(normalize_text, site.settings.reviewed)) - {""}
    return [
        one._replace(severity=REVIEWED)
        if one.severity == SERIOUS and normalize_text(one.name) in names
        else one
        for one in findings
    ]
