"""Ward cards, straight from sites' records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError, listing
from fallrisk.etl.hospital import read_hospital
from fallrisk.etl.scope import Scope
from fallrisk.profiling.cards import Cards
from fallrisk.profiling.wards.counts import WardCounts, count_wards, site_spans
from fallrisk.profiling.wards.spans import reported_period
from fallrisk.progress import within
from fallrisk.tables import write_table
from fallrisk.workflows.sites import AnySite, as_site

FILES = ("ward_quarters.csv", "account.csv", "cards.csv", "report.html")
_ABOUT = (
    "Every fall counts, a patient's second too. An injurious fall is one with minor injury or "
    "worse. Expected falls allow for who a ward's patients are, but not for its precautions or "
    "drugs: a ratio of 1.2 is a fifth more falls than such patients have on the average ward. The "
    "rates per 1,000 days make no such allowance."
)


def ward_counts(sites: AnySite | Sequence[AnySite]) -> WardCounts:
    """Each ward's patient-days, falls and expected falls by quarter, on one standard."""
    given = [sites] if isinstance(sites, str) or not isinstance(sites, Sequence) else sites
    loaded = [as_site(site) for site in given]
    names = [site.name for site in loaded]
    if not names or len(set(names)) < len(names):
        raise InputError("Give one site or more, each once and with a `name` of its own.")
    parts = []
    for site in loaded:
        with within(site.name):
            parts.append(site_spans(read_hospital(site, Scope(*reported_period(site)))))
    return count_wards(parts)


def write_ward_cards(
    counts: WardCounts, cards: Mapping[str, Cards], out: str | Path, *, page: bool = True
) -> list[Path]:
    """Write the counts, their account, every card and the report. Returns the files."""
    stacked = pd.concat({name: one.units for name, one in cards.items()}, names=["indicator"])
    labels = [label for label in ("group", "unit", "period") if label in stacked]
    stacked = stacked.droplevel(-1).set_index(labels, append=True).reset_index()
    tables = counts.table, counts.account, stacked
    *written, report = (Path(out) / name for name in FILES)
    for table, path in zip(tables, written, strict=True):
        write_table(table, path)
    if not page:
        return written
    from fallrisk.reports.profile_page import Section, write_profile_page

    columns = [("site", "Site", ""), ("fate", "Fate", "")]
    columns += [("days", "Patient-days", ",.0f"), ("falls", "Falls", ",")]
    account = Section("What was counted", table=counts.account, columns=columns)
    title = f"Ward cards: {listing(counts.table['site'].unique())}"
    sentences = [_ABOUT, *counts.notes]
    write_profile_page(report, title, [*cards.values()], sentences=sentences, sections=[account])
    return [*written, report]
