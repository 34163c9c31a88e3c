"""How well a forecast ranks cases, and DeLong's variance and test of the area under its curve."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.special import ndtr, ndtri

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.metrics.resampling import Resamples, ratio

_Z = float(ndtri(0.975))


def ranking_measures(happened: Bools, rank: Floats, resamples: Resamples) -> dict[str, Floats]:
    """AUROC, and average precision: the area under the precision-recall curve.

    Both depend only on where cases lie among the events, which are few. So the cases are put once
    into the gaps between events, or level with one, and a resample has only those groups to add up.
    """
    levels = np.unique(rank[happened])
    below, up_to = (np.searchsorted(levels, rank, side) for side in ("left", "right"))
    events = resamples.sums(happened, below, len(levels) + 1)[:-1]
    others = resamples.sums(~happened, below + up_to, 2 * len(levels) + 1)
    lower, level = np.cumsum(others, axis=0)[:-1:2], others[1::2]
    all_events, all_others = events.sum(axis=0), others.sum(axis=0)
    caught = np.cumsum(events[::-1], axis=0)[::-1]
    precision = np.nan_to_num(ratio(caught, caught + all_others - lower))
    return {
        "auroc": ratio((events * (lower + level / 2)).sum(axis=0), all_events * all_others),
        "average_precision": ratio((events * precision).sum(axis=0), all_events),
    }


def events_needed(auroc: float = 0.75, within: float = 0.05) -> int:
    """For a 95% interval of AUROC this narrow, by Hanley and McNeil's variance for a rare event."""
    return ceil(1.96**2 * (2 * auroc**2 / (1 + auroc) - auroc**2) / within**2)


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
