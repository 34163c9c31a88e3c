"""Checking sites before any training."""

from collections.abc import Sequence

from fallrisk.checking import Checks, check_site
from fallrisk.errors import InputError
from fallrisk.progress import within
from fallrisk.workflows.sites import AnySite, as_site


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
