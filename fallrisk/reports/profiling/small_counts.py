"""Keeping counts of a few patients off the pages that compare units, which get passed around."""

from collections.abc import Hashable

import pandas as pd

from fallrisk.privacy import is_small_count

# Each gives the count away.
_WITHHELD = ("events", "observed", "oe_lower", "oe_upper")
_ENOUGH_MARKS = 20


class _NotShown:
    def __format__(self, style: str) -> str:
        return "not shown"


def withhold(units: pd.DataFrame, min_patients: int) -> pd.DataFrame:
    """Blank the count where few had the event, or few did not, or few answered."""
    counts = units.filter(["events", "respondents"]).astype(float)
    if "cases" in units:
        counts["others"] = units["cases"].astype(float) - counts["events"]
    few = is_small_count(counts, min_patients).any(axis=1)
    blanked = {name: units[name].mask(few) for name in _WITHHELD if name in units}
    return units.assign(**blanked, withheld=few)


def leaves_a_funnel(units: pd.DataFrame) -> bool:
    """With most of a few units withheld, the rest would give a false picture."""
    drawn = units["observed"].count()
    return bool(drawn > units["withheld"].sum() or drawn >= _ENOUGH_MARKS)


def cells(units: pd.DataFrame) -> list[dict[Hashable, object]]:
    """The rows of a table, in which a withheld figure does not read as a missing one."""
    hidden: dict[Hashable, object] = dict.fromkeys(_WITHHELD, _NotShown())
    return [row | hidden if row.get("withheld") else row for row in units.to_dict("records")]


def explanation(min_patients: int) -> str:
    return (
        f"For privacy, a count of 1 to {min_patients - 1} is not shown or drawn, though the unit "
        "is still judged. The tables beside this page hold every count."
    )
