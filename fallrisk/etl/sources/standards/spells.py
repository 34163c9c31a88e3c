"""Spells on a ward, which may lie inside one another, as a plain list of moves."""

import numpy as np
import pandas as pd

from fallrisk.etl.sources.standards.view import VALID
from fallrisk.tables import NEVER, DateOrder, as_times


def as_moves(spells: pd.DataFrame, dates: DateOrder | None = None) -> pd.DataFrame:
    """The inner spell says where the patient is. When it ends, they move back to the outer one.

    The columns are `stay`, `ward`, `time`, `end` and `standing`.
    """
    # Only the order of the times matters here, so any zone will do.
    start, end = (as_times(spells[column], "UTC", dates).end for column in ("time", "end"))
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
