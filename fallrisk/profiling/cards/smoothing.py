"""Smoothing over periods: a unit's last posterior, with less weight, is its next prior."""

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.profiling.cards.mixture import Mixture
from fallrisk.profiling.indicators.families import Family

WEIGHT_OF_THE_PAST = 0.5


def smooth(family: Family, rows: pd.DataFrame, halve_from: int) -> Mixture:
    """`rows` have a `total` and `size`, and an `estimate` of `estimate_size` to start from.

    The past loses weight at each period from a unit's `halve_from`th on, reported in or not.
    """
    labels = [label for label in ("unit", "indicator", "group") if label in rows]
    series = rows.groupby(labels, observed=True).ngroup().to_numpy()
    own = rows[["total", "size"]].to_numpy()
    start = np.column_stack([rows["estimate"] * rows["estimate_size"], rows["estimate_size"]])
    held: Floats = np.full((series.max() + 1, 2), np.nan)
    first, last = np.zeros((2, len(held)), dtype=int)
    smoothed = np.full_like(own, np.nan)
    for period, at in sorted(rows.groupby(rows["period"].cat.codes).indices.items()):
        units = series[at]
        new = np.isnan(held[units, 1])
        first[units[new]] = period
        halvings = (period - np.maximum(last[units], first[units] + halve_from - 2)).clip(0)
        carried = held[units] * WEIGHT_OF_THE_PAST ** halvings[:, None] + own[at]
        smoothed[at] = held[units] = np.where(new[:, None], start[at], carried)
        last[units] = period
    return Mixture(family, smoothed[:, :1], smoothed[:, 1:], np.ones(1))
