"""Weighted mixtures of conjugate distributions. A plain prior is a mixture of one.

Full Bayes gives one without sampling: the posterior of a prior's mean and size, as weighted points.
Grids find the posterior, one over the log size and one over the mean for each size, since the
mean is far less certain where units differ much. Gauss's rule then boils each grid down to a few
points, which is what makes thousands of units cheap.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import logsumexp, softmax

from fallrisk.arrays import Floats
from fallrisk.profiling.indicators.families import Evidence, Family, Values

_MOST_STEPS = 100
_CLOSE = 1e-4  # in probability; the step that follows squares it
_NEGLIGIBLE = 18  # below the highest log density
_WIDE, _ORDER_IF_WIDE = 5, 12
_MOST_ZOOMS = 20
_LOG_SIZES = -25, 12  # around a typical unit's. Above this, ln Γ loses its digits.
_FARTHEST_MEAN = 1e-20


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


def hyperposterior(
    family: Family, totals: Floats, sizes: Floats, hyperprior: Evidence, typical_size: float
) -> Mixture:
    """The distribution of a new unit's true value."""
    # The more units, the narrower the posterior, and the fewer points describe it.
    order = int(np.clip(120 / np.sqrt(len(totals)), 4, 32))
    points = max(21, 4 * order + 1)
    evidence = family.evidence(totals, sizes)
    ends = family.link(family.clip(np.array([-np.inf, np.inf])))
    if np.isfinite(ends[0]):
        ends = np.maximum(ends, np.log(_FARTHEST_MEAN)).clip(max=-np.log(_FARTHEST_MEAN))

    def over_means(log_sizes: Floats) -> tuple[Floats, Floats]:
        size = np.exp(log_sizes)[:, None]
        worth = size / (size + sizes)
        centre = family.pooled(worth @ totals, worth @ sizes)
        reach = 8 / np.sqrt(family.noise(centre) * (worth @ sizes))

        def density(linked: Floats) -> Floats:
            mean = family.unlink(linked)
            return evidence(mean, size) + hyperprior(mean, size)

        middle = family.link(centre)
        return _zoom(density, middle - reach, middle + reach, ends, points)

    def marginal(log_sizes: Floats) -> Values:
        linked, density = over_means(log_sizes[0])
        return (logsumexp(density, axis=1) + np.log(linked[:, 1] - linked[:, 0]))[None]

    limits = np.log(typical_size) + np.array(_LOG_SIZES)
    grid, density = _zoom(marginal, limits[:1], limits[1:], limits, points)
    # Units that barely differ leave the size uncertain, however many they are.
    if np.ptp(grid) > _WIDE and order < _ORDER_IF_WIDE:
        grid = np.linspace(grid[:, 0], grid[:, -1], 4 * _ORDER_IF_WIDE + 1, axis=1)
        log_sizes, outer = _gauss(grid, marginal(grid), _ORDER_IF_WIDE)
    else:
        log_sizes, outer = _gauss(grid, density, order)
    linked, inner = _gauss(*over_means(log_sizes[0]), order if order > 4 else 2)
    weights = outer.T * inner
    size = np.broadcast_to(np.exp(log_sizes.T), weights.shape)
    matters = weights > 1e-9
    total = family.unlink(linked) * size
    weights = weights[matters]
    return Mixture(family, total[matters][None], size[matters][None], weights / weights.sum())


def _zoom(
    log_density: Callable[[Floats], Floats], low: Floats, high: Floats, ends: Floats, points: int
) -> tuple[Floats, Floats]:
    """For each row, an even grid that its density fills but does not overflow, and that density."""
    for _ in range(_MOST_ZOOMS):
        low, high = low.clip(*ends), high.clip(*ends)
        grid = np.linspace(low, high, points, axis=1)
        density = log_density(grid)
        matters = density > density.max(axis=1, keepdims=True) - _NEGLIGIBLE
        first, last = matters.argmax(axis=1), points - 1 - matters[:, ::-1].argmax(axis=1)
        spills_low = matters[:, 0] & (low > ends[0])
        spills_high = matters[:, -1] & (high < ends[1])
        if not (spills_low | spills_high | (last - first < points // 2)).any():
            break
        width = high - low
        step = width / (points - 1)
        low, high = (
            np.where(spills_low, low - width / 2, low + (first - 1) * step),
            np.where(spills_high, high + width / 2, low + (last + 1) * step),
        )
    return grid, density


def _gauss(grid: Floats, log_density: Floats, order: int) -> tuple[Floats, Floats]:
    """For each row, the points and weights that share its first 2 * order - 1 moments."""
    powers = np.polynomial.chebyshev.chebvander(np.linspace(-1, 1, grid.shape[1]), order - 1)
    basis = np.linalg.qr(np.sqrt(softmax(log_density, axis=1))[..., None] * powers).Q
    nodes, vectors = np.linalg.eigh(basis.swapaxes(1, 2) @ (grid[..., None] * basis))
    return nodes, vectors[:, 0] ** 2
