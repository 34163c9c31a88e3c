"""Exports in OMOP, FHIR or MEDS form, as tables that need no `columns`."""

from collections.abc import Collection, Mapping
from importlib import import_module
from pathlib import Path
from types import ModuleType

from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.view import (
    VALID,
    Export,
    NotExportedError,
    Origin,
    Standard,
    View,
)

__all__ = ["Export", "Origin", "View", "recognise", "views", "views_with_data"]


def views(standard: str) -> Mapping[str, View]:
    offered: Mapping[str, View] = _reader(standard).VIEWS
    return offered


def recognise(found: Path | Collection[str]) -> Standard | None:
    """The standard that a folder follows, or a database with tables of these names."""
    if not isinstance(found, Path):
        return "omop" if _reader("omop").has_its_tables(found) else None
    standards: tuple[Standard, ...] = ("omop", "meds", "fhir")
    return next((one for one in standards if found.is_dir() and _reader(one).is_in(found)), None)


def views_with_data(origin: Origin) -> list[str]:
    """The views in which at least one row counts. Each is read as far as that row."""

    def has_data(view: View) -> bool:
        try:
            return any((part["standing"] == VALID).any() for part in view.read(origin, Request()))
        except NotExportedError:
            return False

    return [name for name, view in views(origin.export.standard).items() if has_data(view)]


def _reader(standard: str) -> ModuleType:
    """Imported on first use, since most sites need none."""
    return import_module(f"{__name__}.{standard}")
