"""A stay's history as an ordinary column: the worst state that a finding has had lately."""

import numpy as np

from fallrisk.arrays import Floats, Ints
from fallrisk.etl.instants import keyed
from fallrisk.tables.clocks import DAY

DAYS_BACK = 3
# The extra hour keeps the same windows in reach when the clocks go back.
LATELY = DAYS_BACK * DAY + 3600


def worst_lately(
    states: Ints, stay: Ints, time: Ints, span: int, withdrawn: Floats | None = None
) -> Ints:
    """The highest state among each row and its stay's rows up to `span` before it.

    Rows are sorted by stay and time. A blank is -1, so the result is blank only if all of them are.
    A row stops counting for later ones at its `withdrawn` time, if that is not NaN.
    """
    key, worst = keyed(stay, time), states.copy()
    for lag in range(1, len(states)):
        if not (near := key[lag:] - key[:-lag] <= span).any():
            break
        if withdrawn is not None:
            near &= ~(withdrawn[:-lag] <= time[lag:])
        np.maximum(worst[lag:], states[:-lag], out=worst[lag:], where=near)
    return worst
