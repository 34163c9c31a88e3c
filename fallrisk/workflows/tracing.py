"""Tracing one patient-day back to its records."""

from datetime import date

from fallrisk.etl.trace import Trace, trace_stay
from fallrisk.scoring.prediction_time import instant_of
from fallrisk.workflows.sites import AnySite, as_site


def trace(site: AnySite, stay: str, at: str | date | None = None) -> Trace:
    """A stay's `states` at its last prediction time up to `at`, and the `records` behind them."""
    site = as_site(site)
    return trace_stay(site, str(stay).strip(), instant_of(site, at))
