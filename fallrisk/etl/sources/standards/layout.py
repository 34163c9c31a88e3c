"""What the three standards' views have in common. A view's columns are named after their roles."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.clocks import NEVER
from fallrisk.errors import InputError, listing
from fallrisk.etl.sources.request import Request
from fallrisk.etl.sources.standards.view import VALID, Origin, Reader, View
from fallrisk.tables import (
    CellError,
    DateOrder,
    Fault,
    as_text,
    as_times,
    is_skipping_faults,
    location,
    skip_or_refuse,
)

# The system of a code that names none. Left empty, it would be taken for the source's first.
LOCAL = "local"


def stay_view(read: Reader, admissions: Iterable[str], *facts: str) -> View:
    """`admissions` is what `read` takes for one, unless the site says."""

    def checked(origin: Origin, request: Request) -> Iterator[pd.DataFrame]:
        parts = list(read(origin, request))
        needs_some = "standing" in request.columns and not request.since
        if needs_some and not any((part["standing"] == VALID).any() for part in parts):
            raise InputError(
                f"{origin.label}: the export has no admission, which is taken to be "
                f"{listing(origin.export.admissions or admissions)}. List your own under "
                "`export.admissions`."
            )
        return iter(parts)

    settings = _settings("stay", "patient", "admitted", "discharged", "born")
    return View("stays", settings | {"facts": facts}, checked)


def transfer_settings(*roles: str) -> dict[str, Any]:
    # An export also holds visits that are not stays.
    return _settings("stay", "time", "ward", *roles) | {"other_stays": True}


def event_settings(*roles: str, system: tuple[str, ...] = ()) -> dict[str, Any]:
    settings = _settings("stay", "patient", "system", "code", "label", "time", *roles)
    return settings | {"system": system, "other_stays": True}


def _settings(*roles: str) -> dict[str, Any]:
    return {"columns": {role: role for role in roles}, "keep": {"standing": [VALID]}}


def text(cells: pd.Series) -> pd.Series:
    """Cells of any type as text, with `""` for an empty one."""
    timed = pd.api.types.is_datetime64_any_dtype(cells.dtype)
    return (cells if timed else pd.Series(as_text(cells), cells.index)).astype("str").fillna("")


def birth_date(year: str, month: str = "", day: str = "") -> str:
    """A birthday that is known only to the year or month is put in its middle."""
    if not year:
        return ""
    return f"{year}-{month:0>2}-{day or 15:0>2}" if month else f"{year}-07-01"


def _timed(spells: pd.DataFrame, dates: DateOrder | None) -> tuple[pd.DataFrame, Ints, Ints]:
    """The spells whose times can be read, with their starts and ends."""
    while True:
        try:
            # Only the order of the times matters here, so any zone will do.
            start, end = (as_times(spells[name], "UTC", dates).end for name in ("time", "end"))
        except CellError as error:
            if not is_skipping_faults():
                raise
            for row, stay in spells.loc[error.rows, "stay"].items():
                message = f"{location(spells, row)}: a time cannot be read. Mend it."
                skip_or_refuse(Fault(message, {"stay": stay}))
            spells = spells[~error.rows]
        else:
            return spells, start, end


def as_moves(spells: pd.DataFrame, dates: DateOrder | None = None) -> pd.DataFrame:
    """The inner spell says where the patient is. When it ends, they move back to the outer one.

    The columns are `stay`, `ward`, `time`, `end` and `standing`.
    """
    spells, start, end = _timed(spells, dates)
    stay = pd.factorize(spells["stay"])[0]
    placed = (spells["standing"] == VALID) & (spells["ward"] != "") & (start < NEVER)
    order = np.lexsort((-end, start, stay))
    order = order[placed.to_numpy()[order]]
    standing = spells["standing"].to_numpy(copy=True)
    returns: list[tuple[int, int]] = []
    inside: list[int] = []

    def leave(until: int) -> None:
        while inside and end[inside[-1]] <= until:
            left = inside.pop()
            while inside and end[inside[-1]] <= end[left]:
                inside.pop()
            if inside and end[left] < until:
                returns.append((inside[-1], left))

    for spell in order:
        leave(start[spell] if inside and stay[inside[-1]] == stay[spell] else NEVER)
        if inside and start[inside[-1]] == start[spell]:
            standing[inside[-1]] = "a spell inside it starts at the same time"
        inside.append(spell)
    leave(NEVER)
    back = spells.iloc[[outer for outer, _ in returns]]
    back = back.assign(time=spells["end"].iloc[[inner for _, inner in returns]].to_numpy())
    return pd.concat([spells.assign(standing=standing), back.assign(standing=VALID)])
