"""Exports in OMOP, FHIR or MEDS form, as tables that need no `columns`."""

from collections.abc import Mapping

from fallrisk.etl.standards.view import Export, Origin, View

__all__ = ["Export", "Origin", "View", "views"]

_VIEWS: dict[str, Mapping[str, View]] = {}


def views(standard: str) -> Mapping[str, View]:
    return _VIEWS.get(standard, {})
