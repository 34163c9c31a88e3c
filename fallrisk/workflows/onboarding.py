"""Bringing in a hospital's records: looking at concepts, codes, faults and single stays."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from fallrisk import concept_maps
from fallrisk.checking import Checks, check_site
from fallrisk.errors import InputError
from fallrisk.etl.windows import Trace, trace_stay
from fallrisk.onboarding import Suggester, review_table, unmapped_codes
from fallrisk.progress import announce, within
from fallrisk.scoring import instant_of
from fallrisk.synthetic import HOSPITALS, write_hospital
from fallrisk.tables import write_text
from fallrisk.workflows.inputs import AnySite, as_site


def suggest(site: AnySite) -> pd.DataFrame:
    """Each unmapped code, with up to three concepts that it may mean.

    The table is a map in which no line applies until its `accept` cell says yes.
    """
    site = as_site(site)
    with within(site.name):
        codes = list(unmapped_codes(site))
        announce(f"Suggesting concepts for {len(codes):,} codes")
        return review_table(codes, Suggester(site.map, site.settings.leave_out))


def check(sites: AnySite | Sequence[AnySite]) -> Checks:
    """Coverage, unmapped codes, impossible times, duplicates, changes of code, suspected leaks."""
    several = sites if isinstance(sites, Sequence) and not isinstance(sites, str) else [sites]
    loaded = [as_site(site) for site in several]
    if not loaded or len({site.name for site in loaded}) < len(loaded):
        raise InputError("Give one site or more, each with a `name` of its own.")
    checked = []
    for site in loaded:
        with within(site.name):
            checked.append(check_site(site))
    return Checks.joined(checked)


def concepts() -> pd.DataFrame:
    """A row for each concept of the guideline graph."""
    graph = concept_maps.guideline_graph()
    return pd.DataFrame(
        {
            "concept": name,
            "group": concept.group,
            "states": ", ".join(concept.states),
            "label": concept.label,
            "definition": concept.definition,
            "parents": ", ".join(graph.parents(name)),
            "source": graph.sources.get(concept.source, concept.source),
        }
        for name, concept in graph.concepts.items()
    )


def starter_map() -> pd.DataFrame:
    """The standard codes that need no line in a site's map, laid out like one."""
    return concept_maps.starter_map(concept_maps.guideline_graph())


def trace(site: AnySite, stay: str, at: str | date | None = None) -> Trace:
    """A stay's `states` at its last prediction time up to `at`, and the `records` behind them."""
    site = as_site(site)
    return trace_stay(site, str(stay).strip(), instant_of(site, at))


_LABEL = "SYNTHETIC.txt"


def write_demo(folder: str | Path, *, scale: float = 1.0, seed: int = 0) -> list[Path]:
    """Write each hospital's raw exports, map and site file. Returns the site files."""
    folder = Path(folder)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _LABEL).exists():
        raise InputError(f"{folder} holds files that the demo did not write. Choose a new folder.")
    write_text(
        folder / _LABEL,
        "Every record and figure here is synthetic. `fallrisk demo` overwrites these files, so "
        "copy a site file elsewhere before you change it.\n",
    )
    return [write_hospital(h, folder / f"hospital_{h}", scale=scale, seed=seed) for h in HOSPITALS]
