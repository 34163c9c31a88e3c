"""DeLong's variance of the area under the ROC curve, and his test of two forecasts."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from fallrisk.arrays import Bools, Floats, Ints

_Z = float(ndtri(0.975))


@dataclass(frozen=True)
class DeLong:
    """An area, and each patient's part in its error. NaN without two patients of each outcome.

    One forecast's less another's, on the same cases, is their paired difference.
    """

    estimate: float
    errors: Floats

    @classmethod
    def of(cls, happened: Bools, rank: Floats, patient: Ints) -> DeLong:
        """Patients are numbered from 0. The cases of one may err together."""
        sides = happened, ~happened
        if min(patients := [len(np.unique(patient[side])) for side in sides]) < 2:
            return cls(np.nan, np.array([np.nan]))
        right = _share_below(rank[happened], rank[~happened])
        left = 1 - _share_below(rank[~happened], rank[happened])
        area, errors = float(right.mean()), np.empty(len(rank))
        for side, shares, count in zip(sides, (right, left), patients, strict=True):
            errors[side] = (shares - area) / len(shares) * np.sqrt(count / (count - 1))
        return cls(area, np.bincount(patient, errors).astype(float))

    def __sub__(self, other: DeLong) -> DeLong:
        return DeLong(self.estimate - other.estimate, self.errors - other.errors)

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors)

    @property
    def interval(self) -> tuple[float, float]:
        margin = _Z * self.variance**0.5
        return self.estimate - margin, self.estimate + margin

    @property
    def p(self) -> float:
        """Two-sided, of a difference being zero."""
        if self.variance == 0:
            return 1 if self.estimate == 0 else np.nan
        return float(2 * ndtr(-abs(self.estimate) / self.variance**0.5))


def _share_below(values: Floats, others: Floats) -> Floats:
    """A tie counts as half."""
    others = np.sort(others)
    below, up_to = np.searchsorted(others, values), np.searchsorted(others, values, "right")
    return np.asarray((below + up_to) / (2 * len(others)))
