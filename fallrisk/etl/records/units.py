"""The units of numbers for which the site states none. Among several, none is ever chosen."""

from collections import defaultdict
from collections.abc import Iterable

from fallrisk.concept_maps import MIXED, are_alike


def settled_units(met: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From pairs of a measure's name and a unit: each measure's one unit, or else MIXED."""
    units = defaultdict(set)
    for name, unit in met:
        units[name].add(unit)
    return {
        name: min(own) if all(are_alike(min(own), unit) for unit in own) else MIXED
        for name, own in sorted(units.items())
    }
