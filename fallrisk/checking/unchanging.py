"""What is charted again and again yet changes in no stay, as a "current value" column would.

Such a column shows the value after a fall on the days before it. Fallers then look like everyone
else, so no comparison with other stays can find it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fallrisk.checking.notices import SERIOUS, WARNING, Finding, Leak
from fallrisk.clocks import DAY, instants
from fallrisk.etl import Windows

# Stays count if they were assessed anew for this many windows.
_ASSESSMENTS, _FEWEST_STAYS = 3, 50
# Under this share of them change, although at least this share differ from the commonest value.
_MOST_CHANGING, _LEAST_VARIED = 0.02, 0.1
_QUARTER = 91 * DAY


def unchanging_findings(windows: Windows) -> Iterator[Finding]:
    """A state may truly last, so only the tool's total is serious."""
    table = windows.table
    stay, time = table["stay"].cat.codes.to_numpy(), instants(table["time"])
    is_first = np.diff(stay, prepend=-1) != 0
    since_last = np.where(is_first, np.inf, np.diff(time, prepend=0) / 3600)
    keys = {"stay": stay, "ward": table["ward"].cat.codes.to_numpy(), "quarter": time // _QUARTER}
    still = []
    for name, concept in windows.site.graph.concepts.items():
        if f"{name} (hours)" not in table or concept.computed:
            continue
        is_tool = name == windows.tool
        value = (table["tool_score"] if is_tool else table[name].cat.codes).to_numpy()
        rows = np.flatnonzero((table[f"{name} (hours)"].to_numpy() < since_last) & (value >= 0))
        stays = _by_stay(pd.DataFrame({k: v[rows] for k, v in (keys | {"value": value}).items()}))
        if is_tool:
            # One ward's form, or one period's export, may be the only one at fault.
            groups = [stays, *(g for key in ("ward", "quarter") for _, g in stays.groupby(key))]
            if any(map(_is_unchanging, groups)):
                yield Finding(
                    SERIOUS, "leaks", Leak.UNCHANGING_TOOL(tool=name), name=f"{name}/unchanging"
                )
        elif concept.time and concept.time.holds != "stay" and _is_unchanging(stays):
            still.append(name)
    if still:
        yield Finding(WARNING, "leaks", Leak.UNCHANGING(names=still))


def _by_stay(assessments: pd.DataFrame) -> pd.DataFrame:
    grouped = assessments.groupby("stay")
    stays = grouped.first().assign(changes=grouped["value"].min() < grouped["value"].max())
    return stays[grouped.size() >= _ASSESSMENTS]


def _is_unchanging(stays: pd.DataFrame) -> bool:
    return bool(
        len(stays) >= _FEWEST_STAYS
        and stays["changes"].mean() < _MOST_CHANGING
        and stays["value"].value_counts(normalize=True).max() <= 1 - _LEAST_VARIED
    )
