"""When a stay runs on without its patient, because it was closed late or never."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, NEVER, keyed, time_of
from fallrisk.etl.records.events import Feed
from fallrisk.etl.records.falls import FallRecords
from fallrisk.etl.records.stays import Absences, Stays
from fallrisk.etl.records.wards import WardTimeline

# A patient who is in may have no record for this long, or for this many times as long as nine in
# ten of the ward's silences last. A higher quantile would be set by the faulty stays themselves.
_LEAST_SILENCE, _TIMES_USUAL, _USUAL = 14 * DAY, 4, 0.9
# A discharge is doubted only on a ward that is known to chart this often.
_REGULAR, _FEWEST_SILENCES = 2 * DAY, 20
# Where some true stays are not charted, a discharge is believed for this long.
_LONGEST_UNCHARTED = 60 * DAY
# After a long silence, records on fewer days are late paperwork, and not the patient's return.
_DAYS_OF_A_RETURN = 3


def absences(
    stays: Stays, wards: WardTimeline, feeds: Sequence[Feed], falls: FallRecords | None, now: int
) -> Absences:
    recorded = np.concatenate([np.empty(0, int), *(feed.activity.daily_last for feed in feeds)])
    silences = _silences(stays, np.append(recorded, wards.key), now)
    stay, start, end, is_last = (silences[name].to_numpy() for name in silences)
    is_closed = stays.discharged[stay] <= now
    is_over = is_closed | ~is_last
    if not len(stay):
        return Absences(stay, start, end)

    ward = wards.ward.codes[wards.spell(stay, start)]
    lengths = pd.Series(end - start).where(is_over)
    by_ward = lengths.groupby(ward)
    is_known = by_ward.transform("count") >= _FEWEST_SILENCES
    usual = by_ward.transform("quantile", _USUAL).where(is_known, lengths.quantile(_USUAL))
    is_long = end - start > np.fmax(_LEAST_SILENCE, _TIMES_USUAL * usual.to_numpy())
    # Days on which nobody has a record say nothing against a discharge.
    days = np.unique(time_of(recorded) // DAY)
    missed = np.searchsorted(days, end // DAY) - np.searchsorted(days, start // DAY, "right")
    is_regular = (usual <= _REGULAR).to_numpy() & (is_over.sum() >= _FEWEST_SILENCES)
    is_long &= ~is_closed | (is_regular & (missed * DAY >= _LEAST_SILENCE))
    is_long &= ~is_closed | (end - start > _longest_true((end - start)[is_closed]))
    is_long &= start >= _last_fall(stays, falls)[stay]  # which proves that the patient was in

    is_stray = _follows_stray_record(stay, is_long)
    before_discharge = (end - start)[is_closed & is_last & ~is_long & ~is_stray]
    lingers = int(np.median(before_discharge)) if len(before_discharge) else 0
    start = np.where(is_stray, start - 1, start + lingers)
    gone = is_long | is_stray
    return Absences(stay[gone], start[gone], np.where(is_last, NEVER, end)[gone])


def _silences(stays: Stays, signs: Ints, now: int) -> pd.DataFrame:
    """From each day's last sign of a patient to the next, or to the stay's end. Signs are keyed."""
    # A database may have sent no records of the stays outside the scope.
    chosen = (stays.discharged >= stays.scope.first) & (stays.admitted <= now)
    closing = np.minimum(stays.discharged, now)
    admissions = keyed(np.arange(len(stays)), stays.admitted)
    key = np.unique(np.append(signs, admissions))
    stay = np.searchsorted(keyed(np.arange(len(stays)), np.full(len(stays), -NEVER)), key, "right")
    stay, time = stay - 1, time_of(key)
    inside = chosen[stay] & (time >= stays.admitted[stay]) & (time <= closing[stay])
    stay, time = stay[inside], time[inside]
    ends_day = np.diff(keyed(stay, time // DAY), append=-1) != 0
    stay, time = stay[ends_day], time[ends_day]
    is_last = np.diff(stay, append=-1) != 0
    end = np.where(is_last, closing[stay], np.roll(time, -1))
    return pd.DataFrame({"stay": stay, "start": time, "end": end, "is_last": is_last})


def _longest_true(silences: Ints) -> int:
    """Uncharted stays give mostly silences of days, and false discharges mostly longer ones."""
    weeks = (silences > _LEAST_SILENCE).sum()
    days = (silences > _REGULAR).sum() - weeks
    return _LONGEST_UNCHARTED if days > 2 * weeks else _LEAST_SILENCE


def _last_fall(stays: Stays, falls: FallRecords | None) -> Ints:
    last = np.full(len(stays), -NEVER)
    if falls:
        np.maximum.at(last, falls.falls["stay"].to_numpy(), falls.falls["end"].to_numpy())
    return last


def _follows_stray_record(stay: Ints, is_long: Bools) -> Bools:
    """The silences of each short run of records that comes after a long silence."""
    is_first = np.diff(stay, prepend=-1) != 0
    begins_run = is_first | np.roll(is_long, 1)
    run: Ints = begins_run.cumsum() - 1
    is_stray: Bools = ~is_first[begins_run] & (np.bincount(run) < _DAYS_OF_A_RETURN)
    return is_stray[run]
