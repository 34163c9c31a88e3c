"""The one test: is a count further from its usual range than chance and the seasons allow?

Counts are taken as binomial or Poisson, widened by their own dispersion. Arrays have a row for
each series and a column for each time.
"""

from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fallrisk.arrays import Bools, Floats, Ints

# The chance that anything at all is flagged at a prediction time when nothing has changed.
FALSE_ALARM_RATE = 0.01
# The seasons may take a rate this far beyond its usual range, as a factor.
SEASONAL_DRIFT = 1.1
# A rate within this factor of that range does not matter, however certain the difference.
TOLERANCE = 4 / 3
# In standard errors: a past day that was not usual, and one that only leaned that way.
_OUTLIER, _LEANING = 4, 2
# A patient stays for about this many days, so neighbouring days say much the same.
_DAYS_ALIKE = 5
_FEWEST_RECURRENCES = 3
_TINY = 1e-9


class Counts(NamedTuple):
    count: Floats  # type: ignore[assignment]
    exposure: Floats  # such as the patients in a bed
    is_share: Bools  # for each series, whether its count can be no more than its exposure

    def first(self, series: int) -> Self:
        return type(self)(self.count[:series], self.exposure[:series], self.is_share[:series])


class Limits(NamedTuple):
    """Rates run from that of the week's quietest time, as on a holiday, to that of its busiest."""

    low: Floats
    high: Floats
    dispersion: Floats

    def as_columns(self) -> Self:
        return type(self)(*(np.reshape(values, (-1, 1)) for values in self))


def critical_value(tests: int) -> float:
    """For each of so many two-sided tests, which share the false alarms by Bonferroni's rule."""
    return -NormalDist().inv_cdf(FALSE_ALARM_RATE / 2 / tests)


def deviation(counts: Counts, limits: Limits) -> Floats:
    """In standard errors, how far each count is beyond its usual range, if that matters."""
    low, high, dispersion = limits.as_columns()

    def nearest_within(factor: float) -> Floats:
        # What has never been seen may still happen once.
        most = np.maximum(high * factor * counts.exposure, 1)
        return np.clip(counts.count, low / factor * counts.exposure, most)

    expected, matters = nearest_within(SEASONAL_DRIFT), nearest_within(TOLERANCE) != counts.count
    # Counts are whole numbers, which makes a tail about half a count longer.
    nearer = counts.count + np.clip(expected - counts.count, -dispersion / 2, dispersion / 2)
    residuals = _residuals(counts._replace(count=nearer), expected)
    found: Floats = matters * residuals / np.sqrt(dispersion)
    return found


def usual_limits(
    counts: Counts, time_of_week: Ints, anchor: Bools, days: float
) -> tuple[Limits, Bools]:
    """From the times that were usual, which leaves out any outage among them.

    If the `anchor` times differ from the rest, it is they that are usual. Also gives
    the series of which that was so.
    """
    count, exposure, _ = counts
    weekly_rate = _weekly_rate(counts, len(np.unique(time_of_week)))
    pattern = _weekly_pattern(count, exposure * weekly_rate, time_of_week)
    adjusted = exposure * pattern
    scatter = _robust_variance(_residuals(counts, weekly_rate * adjusted))

    def around(level: Floats, dispersion: Floats) -> Limits:
        return Limits(level * pattern.min(axis=1), level * pattern.max(axis=1), dispersion)

    level = _median_rate(count, adjusted)
    anchored = deviation(counts, around(level, scatter))[:, anchor]
    has_shifted = abs((np.sign(anchored) * (abs(anchored) > _LEANING)).mean(axis=1)) > 0.7
    level = np.where(has_shifted, _median_rate(count[:, anchor], adjusted[:, anchor]), level)

    is_usual = (abs(deviation(counts, around(level, scatter))) < _OUTLIER) & (exposure > 0)
    level = (count * is_usual).sum(axis=1) / ((adjusted * is_usual).sum(axis=1) + _TINY)
    residuals = _residuals(counts, level[:, np.newaxis] * adjusted) * is_usual
    # Holidays lie within the limits, so they need not widen the dispersion too.
    capped = np.minimum(residuals**2, 9 * np.maximum(scatter, _robust_variance(residuals))[:, None])
    dispersion = np.maximum(capped.sum(axis=1) / np.maximum(is_usual.sum(axis=1), 1), 1)
    # The usual rate is itself uncertain, and the more so for a ward that was seldom open.
    usual_days = np.maximum(days * is_usual.mean(axis=1), 1)
    limits = around(level, dispersion * (1 + _DAYS_ALIKE / usual_days))
    return _with_recurrences(counts, limits), has_shifted


def _with_recurrences(counts: Counts, limits: Limits) -> Limits:
    """What comes back again and again for a day or two, such as a monthly load, is usual too."""
    found = deviation(counts, limits)
    rate = counts.count / (counts.exposure + _TINY)
    low, high = limits.low.copy(), limits.high.copy()
    for side, limit in (-1, low), (1, high):
        is_out = side * found > _OUTLIER - 1
        is_brief = is_out & (_moving_sum(is_out, 15) <= 4)
        episodes = (is_brief[:, 1:] & ~is_brief[:, :-1]).sum(axis=1)
        for series in np.flatnonzero(episodes >= _FEWEST_RECURRENCES):
            limit[series] = np.median(rate[series, is_brief[series]])
    return Limits(low, high, limits.dispersion)


def _residuals(counts: Counts, expected: Floats) -> Floats:
    """Deviance residuals, which are near standard normal even for small counts."""

    def term(seen: Floats, due: Floats) -> Floats:
        return seen * np.log((seen + _TINY) / (due + _TINY)) - (seen - due)

    count, exposure, is_share = counts
    others = term(np.maximum(exposure - count, 0), np.maximum(exposure - expected, 0.5))
    deviance = 2 * (term(count, expected) + is_share[:, np.newaxis] * others)
    residuals: Floats = np.sign(count - expected) * np.sqrt(np.maximum(deviance, 0))
    return residuals


def _weekly_rate(counts: Counts, times_in_a_week: int) -> Floats:
    count, exposure = (_moving_sum(values, times_in_a_week) for values in counts[:2])
    return count / (exposure + _TINY)


def _weekly_pattern(count: Floats, expected: Floats, time_of_week: Ints) -> Floats:
    """Each time's rate as a multiple of its week's, shrunk by as much as chance explains."""
    is_at = (time_of_week[:, np.newaxis] == np.unique(time_of_week)).astype(float)
    seen, due = count @ is_at + _TINY, expected @ is_at + _TINY
    evidence = ((seen - due) ** 2 / due).sum(axis=1, keepdims=True)
    kept = np.maximum(1 - is_at.shape[1] / (evidence + _TINY), 0)
    pattern: Floats = (1 + kept * (seen / due - 1)) @ is_at.T
    return pattern


def _median_rate(count: Floats, exposure: Floats) -> Floats:
    """Each time counts by its exposure, so that a ward's closed days count for nothing."""
    rate = count / (exposure + _TINY)
    weights = exposure + _TINY
    median: Floats = np.quantile(rate, 0.5, axis=1, weights=weights, method="inverted_cdf")
    return median


def _robust_variance(residuals: Floats) -> Floats:
    variance: Floats = np.maximum((np.median(abs(residuals), axis=1) / 0.6745) ** 2, 1)
    return variance


def _moving_sum(values: Floats | Bools, width: int) -> Floats:
    """Centred, except near the ends, where it takes the nearest whole span."""
    width = min(width, values.shape[1])
    sums = sliding_window_view(values, width, axis=1).sum(axis=2, dtype=float)
    return np.pad(sums, ((0, 0), (width // 2, (width - 1) // 2)), mode="edge")
