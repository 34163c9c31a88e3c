"""Ward cards, straight from sites' records."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fallrisk.errors import InputError
from fallrisk.etl.hospital import read_hospital
from fallrisk.etl.scope import Scope
from fallrisk.profiling.cards import Cards
from fallrisk.profiling.wards.case_mix import with_case_mix_sources
from fallrisk.profiling.wards.counts import WardCounts, count_wards, site_spans
from fallrisk.profiling.wards.spans import reported_period
from fallrisk.progress import within
from fallrisk.workflows.profiling import MIN_PATIENTS, PAGE, write_tables
from fallrisk.workflows.sites import AnySite, as_site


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
            scope = Scope(*reported_period(site))
            parts.append(site_spans(read_hospital(with_case_mix_sources(site), scope)))
    return count_wards(parts)


def write_ward_cards(
    counts: WardCounts,
    cards: Mapping[str, Cards],
    out: str | Path,
    *,
    page: bool = True,
    min_patients: int = MIN_PATIENTS,
) -> list[Path]:
    """`units.csv`, `ward_quarters.csv` and `account.csv`, in the manner of `write_cards`."""
    stacked = pd.concat({name: one.units for name, one in cards.items()}, names=["indicator"])
    labels = [label for label in ("group", "unit", "period") if label in stacked]
    stacked = stacked.droplevel(-1).set_index(labels, append=True).reset_index()
    tables = {"units": stacked, "ward_quarters": counts.table, "account": counts.account}
    written = write_tables(tables, out)
    if page:
        from fallrisk.reports.ward_page import write_ward_page

        written.append(Path(out) / PAGE)
        write_ward_page(written[-1], counts, [*cards.values()], min_patients)
    return written
