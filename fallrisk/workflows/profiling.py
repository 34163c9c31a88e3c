"""Writing report cards and outlier decisions into a folder."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from fallrisk.profiling.cards import Cards
from fallrisk.profiling.outliers import Outliers
from fallrisk.profiling.overall import overall_index
from fallrisk.progress import announce
from fallrisk.tables import write_table


def write_cards(cards: Cards, out: str | Path, *, page: bool = True) -> list[Path]:
    """`units.csv`, `groups.csv`, `overall.csv` if there are several indicators, `report.html`."""
    tables = {"units": cards.units, "groups": cards.groups}
    if "indicator" in cards.units:
        tables["overall"] = overall_index(cards)
    written = _write_tables(tables, Path(out))
    if page:
        from fallrisk.reports.profile_page import overall_section, write_profile_page

        written.append(Path(out) / "report.html")
        sections = [overall_section(tables["overall"])] if "overall" in tables else []
        write_profile_page(written[-1], f"Report cards: {cards.name}", [cards], sections=sections)
    return written


def write_outliers(outliers: Outliers, out: str | Path, *, page: bool = True) -> list[Path]:
    """`units.csv`, `critical_counts.csv`, `tuning.csv` and `report.html`."""
    tables = {name: getattr(outliers, name) for name in ("units", "critical_counts", "tuning")}
    written = _write_tables(tables, Path(out))
    if page:
        from fallrisk.reports.outlier_page import write_outlier_page

        written.append(Path(out) / "report.html")
        write_outlier_page(written[-1], outliers)
    return written


def _write_tables(tables: Mapping[str, pd.DataFrame], out: Path) -> list[Path]:
    paths = [out / f"{name}.csv" for name in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        announce(f"Writing {path.name}")
        write_table(table, path)
    return paths
