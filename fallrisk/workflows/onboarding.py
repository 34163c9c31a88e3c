"""Bringing records in: the demo's hospitals, unmapped codes, checks, and tracing one stay."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from fallrisk import checking, onboarding, scoring
from fallrisk.errors import InputError
from fallrisk.etl.windows import Trace, trace_stay
from fallrisk.progress import announce, within
from fallrisk.tables import write_text
from fallrisk.workflows.inputs import AnySite, as_site, as_sites

_DEMO_LABEL = "SYNTHETIC.txt"


def write_demo(folder: str | Path, *, scale: float = 1.0, seed: int = 0) -> list[Path]:
    """Write each hospital's raw exports, map and site file. Returns the site files."""
    from fallrisk.synthetic import HOSPITALS, write_hospital  # the simulation is slow to import

    folder = Path(folder)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _DEMO_LABEL).exists():
        raise InputError(f"{folder} holds files that the demo did not write. Choose a new folder.")
    write_text(
        folder / _DEMO_LABEL,
        "Every record and figure here is synthetic. `fallrisk demo` overwrites these files, so "
        "copy a site file elsewhere before you change it.\n",
    )
    return [write_hospital(h, folder / f"hospital_{h}", scale=scale, seed=seed) for h in HOSPITALS]


def suggest(site: AnySite) -> pd.DataFrame:
    """Each unmapped code, with up to three concepts that it may mean.

    The table is a map in which no line applies until its `accept` cell says yes.
    """
    site = as_site(site)
    with within(site.name):
        codes = list(onboarding.unmapped_codes(site))
        announce(f"Suggesting concepts for {len(codes):,} codes")
        return onboarding.review_table(
            codes, onboarding.Suggester(site.map, site.settings.leave_out)
        )


def check(sites: AnySite | Sequence[AnySite]) -> checking.Checks:
    """Coverage, unmapped codes, impossible times, duplicates, changes of code, suspected leaks."""
    loaded = as_sites(sites)
    if not loaded or len({site.name for site in loaded}) < len(loaded):
        raise InputError("Give one site or more, each with a `name` of its own.")
    checked = []
    for site in loaded:
        with within(site.name):
            checked.append(checking.check_site(site))
    return checking.Checks.joined(checked)


def trace(site: AnySite, stay: str, at: str | date | None = None) -> Trace:
    """A stay's `states` at its last prediction time up to `at`, and the `records` behind them."""
    site = as_site(site)
    return trace_stay(site, str(stay).strip(), scoring.instant_of(site, at))
