"""Stays with no discharge: which are still going on, and which were never closed."""

from collections.abc import Sequence

import numpy as np

from fallrisk.arrays import Ints
from fallrisk.clocks import DAY, NEVER
from fallrisk.etl.records.events import Feed
from fallrisk.etl.records.falls import FallRecords
from fallrisk.etl.records.stays import Stays
from fallrisk.etl.records.wards import Wards

# A patient who is still in may have no record for this long, or for twice as long as all but 1%
# of the site's patients have none before their discharge.
_LEAST_SILENCE = 14 * DAY


def last_seen(stays: Stays, wards: Wards, feeds: Sequence[Feed], falls: FallRecords | None) -> Ints:
    """By stay, its last admission, transfer, record or fall."""
    last_spell = wards.actual.spell(np.arange(len(stays)), np.full(len(stays), NEVER))
    seen: Ints = np.maximum(stays.admitted, wards.actual.starts[last_spell])
    for feed in feeds:
        seen = np.maximum(seen, feed.activity.last_known)
    if falls:
        np.maximum.at(seen, falls.falls["stay"].to_numpy(), falls.falls["end"].to_numpy())
    return seen


def presumed_ends(stays: Stays, seen: Ints, now: int) -> Ints:
    """By stay, when it probably ended if it was never closed, and otherwise NEVER."""
    # A database may have sent no records of the stays outside the scope.
    is_closed = (stays.discharged >= stays.scope.first) & (stays.discharged <= now)
    silences = np.maximum(stays.discharged - seen, 0)[is_closed]
    usual, longest = np.quantile(silences, [0.5, 0.99]) if len(silences) else (0, 0)
    is_abandoned = (stays.discharged == NEVER) & (now - seen > max(_LEAST_SILENCE, 2 * longest))
    return np.where(is_abandoned, seen + int(usual), NEVER)
