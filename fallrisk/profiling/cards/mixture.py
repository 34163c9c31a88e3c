"""Weighted mixtures of conjugate distributions. A plain prior is a mixture of one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.profiling.indicators.families import Family, Values

_MOST_STEPS = 100
_CLOSE = 1e-4  # in probability; the step that follows squares it


@dataclass(frozen=True)
class Mixture:
    """`total` and `size` have a row for each unit and a column for each of the `weights`."""

    family: Family
    total: Floats
    size: Floats
    weights: Floats

    def given(self, totals: Floats, sizes: Floats) -> "Mixture":
        """Each unit's posterior. The weights have seen these data already, and so they stay."""
        return replace(self, total=self.total + totals[:, None], size=self.size + sizes[:, None])

    @cached_property
    def mean(self) -> Floats:
        return self.total / self.size @ self.weights

    @cached_property
    def variance(self) -> Floats:
        means = self.total / self.size
        between = (means - self.mean[:, None]) ** 2
        variance: Floats = (self.family.variance(means, self.size) + between) @ self.weights
        return variance

    @cached_property
    def matching_size(self) -> Floats:
        """The size of the one conjugate distribution that has the same mean and variance."""
        size: Floats = self.family.size_for(self.mean, self.variance)
        return size

    def cdf(self, value: Values) -> Floats:
        below: Floats = self.family.cdf(value, self.total, self.size) @ self.weights
        return below.clip(0, 1)

    def quantile(self, share: float) -> Floats:
        """Newton's method from the matching distribution's quantile, bisecting if it strays."""
        family, size = self.family, self.matching_size
        start: Floats = family.distribution(self.mean * size, size).ppf(share)
        if len(self.weights) == 1:
            return start
        reach = np.sqrt(self.variance / min(share, 1 - share))  # Chebyshev's bound
        low, at, high = (
            family.link(family.clip(value))
            for value in (self.mean - reach, start, self.mean + reach)
        )
        rows = np.arange(len(at))
        for _ in range(_MOST_STEPS):
            point = family.unlink(at[rows, None]), self.total[rows], self.size[rows]
            excess = family.cdf(*point) @ self.weights - share
            low[rows] = np.where(excess < 0, at[rows], low[rows])
            high[rows] = np.where(excess > 0, at[rows], high[rows])
            with np.errstate(all="ignore"):
                step = at[rows] - excess / (family.linked_density(*point) @ self.weights)
            inside = (low[rows] <= step) & (step <= high[rows])
            at[rows] = np.where(inside, step, (low[rows] + high[rows]) / 2)
            rows = rows[~(inside & (abs(excess) < _CLOSE)) & (high[rows] > low[rows])]
            if not len(rows):
                break
        quantile: Floats = family.unlink(at)
        return quantile
