"""Writing comparisons of units into a folder: tables, and a page that draws them.

Each function returns the files that it wrote. The page leaves out counts under `min_patients`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from fallrisk import profiling
from fallrisk.errors import InputError
from fallrisk.etl.records import read_records
from fallrisk.etl.rows import Scope
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.profiling import Cards, WardCounts
from fallrisk.profiling.wards import count_wards, reported_period, site_spans, with_case_mix_sources
from fallrisk.progress import announce, within
from fallrisk.tables import write_table
from fallrisk.workflows.inputs import AnySite, as_site

PAGE = "report.html"
_LATER_TABLES = ("measures", "forecasts", "flags", "stability")


def write_cards(
    cards: profiling.Cards,
    out: str | Path,
    *,
    compare_priors: bool = False,
    page: bool = True,
    min_patients: int = MIN_PATIENTS,
) -> list[Path]:
    """`units.csv`, `groups.csv`, and `overall.csv` if there are several indicators."""
    tables = {"units": cards.units, "groups": cards.groups}
    if "indicator" in cards.units:
        tables["overall"] = profiling.overall_index(cards)
    if compare_priors:
        tables["priors"] = profiling.compare_priors(cards)
        tables["prior_quantiles"] = profiling.prior_quantiles(cards)
    written = write_tables(tables, out)
    if page:
        from fallrisk.reports import overall_section, prior_section, write_profile_page

        sections = [overall_section(tables["overall"])] if "overall" in tables else []
        if compare_priors:
            sections.append(prior_section(tables["priors"], tables["prior_quantiles"]))
        written.append(Path(out) / PAGE)
        title = f"Report cards: {cards.name}"
        write_profile_page(
            written[-1], title, [cards], sections=sections, min_patients=min_patients
        )
    return written


def write_outliers(
    outliers: profiling.Outliers,
    out: str | Path,
    *,
    page: bool = True,
    min_patients: int = MIN_PATIENTS,
) -> list[Path]:
    """`units.csv`, `critical_counts.csv` and `tuning.csv`."""
    tables = {name: getattr(outliers, name) for name in ("units", "critical_counts", "tuning")}
    written = write_tables(tables, out)
    if page:
        from fallrisk.reports import write_outlier_page

        written.append(Path(out) / PAGE)
        write_outlier_page(written[-1], outliers, min_patients)
    return written


def write_adjustment(
    adjustment: profiling.Adjustment,
    out: str | Path,
    validation: profiling.Validation | None = None,
    *,
    page: bool = True,
    min_patients: int = MIN_PATIENTS,
) -> list[Path]:
    """`units.csv`, both models' coefficients, and the `later_` tables of a validation."""
    names = "units", "coefficients", "standard_coefficients"
    tables = {name: getattr(adjustment, name) for name in names}
    if validation:
        tables |= {f"later_{name}": getattr(validation, name) for name in _LATER_TABLES}
    written = write_tables(tables, out)
    if page:
        from fallrisk.reports import write_adjustment_page

        written.append(Path(out) / PAGE)
        write_adjustment_page(written[-1], adjustment, validation, min_patients)
    return written


def write_tables(tables: Mapping[str, pd.DataFrame], out: str | Path) -> list[Path]:
    paths = [Path(out) / f"{name}.csv" for name in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        announce(f"Writing {path.name}")
        write_table(table, path)
    return paths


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
            parts.append(site_spans(read_records(with_case_mix_sources(site), scope)))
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
        from fallrisk.reports import write_ward_page

        written.append(Path(out) / PAGE)
        write_ward_page(written[-1], counts, [*cards.values()], min_patients)
    return written
