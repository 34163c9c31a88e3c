"""Comparing units: counting wards' falls, and writing comparisons into a folder.

Each writer returns the files that it wrote. Its page leaves out counts under `min_patients`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from fallrisk import profiling, reports
from fallrisk.errors import InputError
from fallrisk.etl import RecordNote, records, rows
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.profiling import wards
from fallrisk.progress import announce, within
from fallrisk.tables import write_table

if TYPE_CHECKING:
    from fallrisk.workflows.inputs import AnySite

_LATER_TABLES = ("measures", "forecasts", "flags", "stability")
_BEAR_ON_RATES = (RecordNote.NEVER_CLOSED, RecordNote.LOST_FALLS, RecordNote.UNKNOWN_WARDS)


def ward_counts(sites: AnySite | Sequence[AnySite]) -> profiling.WardCounts:
    """Each ward's patient-days, falls and expected falls by quarter, on one standard."""
    # Only this function reads a site.
    from fallrisk.checking import refuse_lost_falls
    from fallrisk.workflows.inputs import as_sites

    loaded = as_sites(sites)
    names = [site.name for site in loaded]
    if not names or len(set(names)) < len(names):
        raise InputError("Give one site or more, each once and with a `name` of its own.")
    parts = []
    doubts = []
    for site in loaded:
        with within(site.name):
            scope = rows.Scope(*wards.reported_period(site))
            read = records.read_records(wards.with_case_mix_sources(site), scope)
            refuse_lost_falls(read)
            parts.append(wards.site_spans(read))
            found = (note for note in read.account.notices if note.kind in _BEAR_ON_RATES)
            doubts += [f"{site.name}, {note.words(MIN_PATIENTS)}" for note in found]
    counts = wards.count_wards(parts)
    return replace(counts, notes=[*counts.notes, *doubts])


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

    def draw(path: Path) -> None:
        sections = [reports.overall_section(tables["overall"])] if "overall" in tables else []
        if compare_priors:
            sections.append(reports.prior_section(tables["priors"], tables["prior_quantiles"]))
        title = f"Report cards: {cards.name}"
        reports.write_profile_page(
            path, title, [cards], sections=sections, min_patients=min_patients
        )

    return _write(tables, out, draw if page else None)


def write_outliers(
    outliers: profiling.Outliers,
    out: str | Path,
    *,
    page: bool = True,
    min_patients: int = MIN_PATIENTS,
) -> list[Path]:
    """`units.csv`, `critical_counts.csv` and `tuning.csv`."""
    tables = {name: getattr(outliers, name) for name in ("units", "critical_counts", "tuning")}

    def draw(path: Path) -> None:
        reports.write_outlier_page(path, outliers, min_patients)

    return _write(tables, out, draw if page else None)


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

    def draw(path: Path) -> None:
        reports.write_adjustment_page(path, adjustment, validation, min_patients)

    return _write(tables, out, draw if page else None)


def write_ward_cards(
    counts: profiling.WardCounts,
    cards: Mapping[str, profiling.Cards],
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

    def draw(path: Path) -> None:
        reports.write_ward_page(path, counts, [*cards.values()], min_patients)

    return _write(tables, out, draw if page else None)


def _write(
    tables: Mapping[str, pd.DataFrame], out: str | Path, draw: Callable[[Path], None] | None
) -> list[Path]:
    """The tables, and then the page if there is one to `draw`."""
    paths = [Path(out) / f"{name}.csv" for name in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        announce(f"Writing {path.name}")
        write_table(table, path)
    if draw:
        paths.append(Path(out) / "report.html")
        draw(paths[-1])
    return paths
