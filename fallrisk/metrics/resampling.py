"""The bootstrap by patient, as sums that every measure is built from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.compiled import compiled

# An interval needs the measure to be defined in nearly every resample.
_LEAST_DEFINED = 0.95


@dataclass(frozen=True)
class Resamples:
    """Cases, and how often each one's patient is drawn: once in column 0, then in each resample."""

    patient: Ints
    weights: Floats
    times: NDArray[np.uint8]

    @classmethod
    def of(cls, patient: ArrayLike, count: int = 0, seed: int = 0) -> Self:
        number, patients = pd.factorize(pd.Series(patient), sort=True)
        random, size = np.random.default_rng(seed), len(patients)
        times = np.ones((count + 1, size), np.uint8)
        for row in times[1:]:
            row[:] = np.bincount(random.integers(size, size=size), minlength=size)
        return cls(number, np.ones(len(number)), np.ascontiguousarray(times.T))

    def where(self, chosen: Bools) -> Self:
        return replace(self, patient=self.patient[chosen], weights=self.weights[chosen])

    def weighted(self, weights: Floats) -> Self:
        return replace(self, weights=self.weights * weights)

    def sums(self, values: ArrayLike, group: Ints, groups: int) -> Floats:
        """A row for each group of cases, and a column for each resample."""
        totals = np.zeros((groups, self.times.shape[1]))
        weighted = self.weights * np.asarray(values)
        _add(self.patient, group.astype(np.int64), weighted, self.times, totals)
        return totals

    def total(self, values: ArrayLike = 1) -> Floats:
        return self.sums(values, np.zeros(len(self.patient), np.int64), 1).ravel()

    def mean(self, values: ArrayLike) -> Floats:
        return ratio(self.total(values), self.total())


@compiled
def _add(
    patient: Ints, group: Ints, values: Floats, times: NDArray[np.uint8], totals: Floats
) -> None:
    waiting = 0.0
    for case in range(len(values)):
        # A patient's cases mostly lie together, and can be added to all the resamples at once.
        waiting += values[case]
        after = min(case + 1, len(values) - 1)
        same = after > case and patient[after] == patient[case] and group[after] == group[case]
        if waiting and not same:
            ours, drawn = totals[group[case]], times[patient[case]]
            for resample in range(len(drawn)):
                ours[resample] += waiting * drawn[resample]
            waiting = 0.0


def ratio(part: Floats, whole: Floats) -> Floats:
    return np.asarray(part / np.where(whole == 0, np.nan, whole))


def interval(values: Floats) -> tuple[float, float, float]:
    """The estimate, and the middle 95% of its resamples."""
    defined = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or len(defined) <= _LEAST_DEFINED * len(values[1:]):
        return float(values[0]), np.nan, np.nan
    lower, upper = np.quantile(defined, [0.025, 0.975])
    return float(values[0]), float(lower), float(upper)
