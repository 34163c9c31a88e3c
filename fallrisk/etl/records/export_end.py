"""When an export was made, which neither a mistyped year nor a placeholder may move."""

import time as clock

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER

_YEAR = 366 * DAY
# The last twentieth of the times may be strays, if they follow a pause that is this long, and ten
# times as long as 99% of the others. An export with shifted dates is all long pauses.
_TAIL, _LEAST_PAUSE, _TIMES_USUAL = 20, 14 * DAY, 10


def is_placeholder(admitted: Ints, discharged: Ints, longest_stay: int) -> Bools:
    """Discharges such as 2099-12-31, which stand for "still in"."""
    is_closed = (admitted < NEVER) & (discharged < NEVER)
    if not is_closed.any():
        return is_closed
    recent = np.quantile(admitted[admitted < NEVER], 0.99, method="lower")
    is_far = discharged > np.maximum(admitted, recent) + _YEAR
    is_shared = pd.Index(discharged).duplicated(keep=False)
    # A small extract may hold just one.
    is_impossible = (discharged > clock.time()) & (discharged - admitted > longest_stay)
    found: Bools = is_closed & is_far & (is_shared | is_impossible)
    return found


def export_end(time: Ints, last_record: Ints) -> int:
    """The last of these movements that is no stray. `last_record` is that of each one's stay."""
    distinct = np.unique(time)
    pauses, body = np.diff(distinct), len(distinct) - len(distinct) // _TAIL - 1
    if body == len(pauses):
        return int(distinct[-1])
    longest = max(_LEAST_PAUSE, _TIMES_USUAL * np.quantile(pauses[:body], 0.99))
    last_in_run = body + np.append(pauses[body:] > longest, True).argmax()
    # A long stay may truly outlast the others, and then its records show it.
    is_borne_out = np.abs(time - last_record) <= _LEAST_PAUSE
    return int(time[is_borne_out].max(initial=distinct[last_in_run]))
