"""Writing comparisons of units into a folder: tables, and a page that draws them.

Each function returns the files that it wrote. The page leaves out counts under `min_patients`.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fallrisk import profiling
from fallrisk.progress import announce
from fallrisk.tables import write_table

PAGE = "report.html"
MIN_PATIENTS = 5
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
        from fallrisk.reports.prior_section import prior_section
        from fallrisk.reports.profile_page import overall_section, write_profile_page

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
        from fallrisk.reports.outlier_page import write_outlier_page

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
        from fallrisk.reports.adjustment_page import write_adjustment_page

        written.append(Path(out) / PAGE)
        write_adjustment_page(written[-1], adjustment, validation, min_patients)
    return written


def write_tables(tables: Mapping[str, pd.DataFrame], out: str | Path) -> list[Path]:
    paths = [Path(out) / f"{name}.csv" for name in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        announce(f"Writing {path.name}")
        write_table(table, path)
    return paths
