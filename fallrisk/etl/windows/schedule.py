"""Prediction times: when each stay is scored, how far each looks ahead, and who is eligible."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fallrisk.arrays import Bools, Ints
from fallrisk.clocks import DAY, clock_reading, keyed, localised, seconds
from fallrisk.errors import InputError
from fallrisk.etl.records import LONGEST_STAY, Stays, WardTimeline
from fallrisk.etl.site import Schedule, Site
from fallrisk.tables import is_among

MOST_WINDOWS = 200_000_000


@dataclass(frozen=True)
class PredictionTimes:
    """An entry for each window, sorted by stay and time. Its label covers (time, end]."""

    stay: Ints
    time: Ints
    end: Ints
    # When the next prediction takes over, whether or not it is among these. No later than `end`.
    handover: Ints
    stay_count: int

    def __len__(self) -> int:
        return len(self.stay)

    def __getitem__(self, chosen: Bools) -> PredictionTimes:
        columns = self.stay, self.time, self.end, self.handover
        stay, time, end, handover = (column[chosen] for column in columns)
        return PredictionTimes(stay, time, end, handover, self.stay_count)

    @cached_property
    def first_of_stay(self) -> Ints:
        """Stay s has the windows from first_of_stay[s] up to first_of_stay[s + 1]."""
        return np.searchsorted(self.stay, np.arange(self.stay_count + 1))


def scheduled_times(schedule: Schedule, zone: str, first: int, last: int) -> tuple[Ints, Ints]:
    """The schedule's times from first to last inclusive, and where each one's window ends.

    Both are set by the local clock, so that windows still abut when the clocks change.
    """
    hour = schedule.scoring_hour.hour * 3600 + schedule.scoring_hour.minute * 60
    clock = np.arange((first // DAY - 2) * DAY + hour, last + 2 * DAY, seconds(schedule.stride))
    time, end = localised(clock, zone)[0], localised(clock + seconds(schedule.length), zone)[0]
    distinct = np.append(time[:-1] < time[1:], True)  # a skipped hour runs into the next
    wanted = distinct & (time >= first) & (time <= last)
    return time[wanted], end[wanted]


def prediction_times(
    stays: Stays, schedule: Schedule, zone: str, first: int, last: int
) -> PredictionTimes:
    """Each stay's windows with a prediction time from first to last, while the patient is in."""
    opening = np.maximum(stays.admitted, first)
    closing = np.minimum(np.minimum(stays.discharged, stays.admitted + LONGEST_STAY), last + 1)
    span = int(opening.min()), max(int(opening.max()), int(closing.max())) + 2 * DAY
    grid, grid_end = scheduled_times(schedule, zone, *span)
    start = np.searchsorted(grid, opening)
    counts = np.maximum(np.searchsorted(grid, closing) - start, 0)
    if counts.sum() > MOST_WINDOWS:
        raise InputError(
            f"These stays make {counts.sum():,} windows, and the limit is {MOST_WINDOWS:,}. "
            "Set a shorter `period`, or look for stays that were never closed."
        )
    # Each stay takes a run of consecutive slots on the schedule, beginning at its `start`.
    stay = np.repeat(np.arange(len(stays)), counts)
    slot = np.arange(len(stay)) - np.repeat(counts.cumsum() - counts - start, counts)
    time, end, handover = grid[slot], grid_end[slot], grid[slot + 1]
    if schedule.after_admission is not None:
        # Add the time after admission. It takes over from the scheduled window that it falls in.
        extra = stays.admitted + seconds(schedule.after_admission)
        new = np.flatnonzero((extra >= opening) & (extra < closing))
        extra_end = localised(clock_reading(extra[new], zone) + seconds(schedule.length), zone)[0]
        stay, time = np.append(stay, new), np.append(time, extra[new])
        order = np.unique(keyed(stay, time), return_index=True)[1]
        stay, time, end = stay[order], time[order], np.append(end, extra_end)[order]
        handover = grid[np.searchsorted(grid, time, side="right")]
        handover = np.where(time < extra[stay], np.minimum(handover, extra[stay]), handover)
    end = np.minimum(end, stays.discharged[stay])
    return PredictionTimes(stay, time, end, np.minimum(handover, end), len(stays))


def with_earlier_times(
    times: PredictionTimes, stays: Stays, schedule: Schedule, zone: str, span: int
) -> tuple[PredictionTimes, Ints]:
    """These times with the scheduled ones up to `span` before each, and their places among all.

    The period and the cohort play no part, so a window's past is the same however it is asked for.
    """
    if not len(times):
        return times, np.empty(0, dtype=int)
    first, last = int(times.time.min()) - span, int(times.time.max())
    earlier = prediction_times(stays, schedule, zone, first, last)
    own, key = keyed(times.stay, times.time), keyed(earlier.stay, earlier.time)
    ahead = own[np.minimum(np.searchsorted(own, key), len(own) - 1)] - key
    earlier = earlier[(ahead > 0) & (ahead <= span)]
    stay, time = np.append(times.stay, earlier.stay), np.append(times.time, earlier.time)
    order = np.argsort(keyed(stay, time), kind="stable")
    stay, time = stay[order], time[order]
    return PredictionTimes(stay, time, time, time, len(stays)), np.flatnonzero(order < len(times))


def exclusions(
    site: Site, stays: Stays, wards: WardTimeline, times: PredictionTimes
) -> dict[str, Bools]:
    """The windows that each reason excludes. A patient of unknown age stays in."""
    cohort, stay, time = site.settings.cohort, times.stay, times.time
    department = wards.department[wards.spell(stay, time)]
    return {
        f"the patient is under {cohort.min_age:g}": stays.age(stay, time, site.zone)
        < cohort.min_age,
        "the department is excluded": is_among(department, cohort.exclude_departments),
        "the ward is not in the cohort": ~wards.always_on(cohort.wards, stay, time, time),
        "the stay was left open, and its records had ended": stays.absences.hold(stay, time),
    }
