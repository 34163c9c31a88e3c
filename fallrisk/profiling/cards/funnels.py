"""Funnel limits: how far from the centre chance alone takes a unit of each size.

Overdispersion is Spiegelhalter's additive model: Winsorised z-scores, on a variance-stabilised
scale, give DerSimonian and Laird's variance between units.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from fallrisk.arrays import Floats, Ints
from fallrisk.profiling.indicators.families import BETA, NORMAL, Family, Values

TAILS = {"95": 0.025, "99.8": 0.001}
POSITIONS = ("below 99.8%", "below 95%", "within", "above 95%", "above 99.8%")
_WINSORISED = 0.1


@dataclass(frozen=True)
class Funnel:
    """`between` is the variance between units, once stabilised. At 0 the limits are exact."""

    family: Family
    centre: float
    between: float = 0

    def widened(self, totals: Floats, sizes: Floats) -> "Funnel":
        """With the overdispersion that these units show."""
        count, precisions = len(sizes), 1 / self._noise(sizes)
        scores = (self._stabilised(totals / sizes) - self._stabilised(self.centre)) * np.sqrt(
            precisions
        )
        scores = scores.clip(*np.quantile(scores, [_WINSORISED, 1 - _WINSORISED]))
        excess = (scores**2).sum() - (count - 1)
        if count < 2 or excess <= 0:
            return self
        scale = precisions.sum() - (precisions**2).sum() / precisions.sum()
        return Funnel(self.family, self.centre, float(excess / scale))

    def limits(self, sizes: Floats) -> pd.DataFrame:
        """`lower_95`, `upper_95`, `lower_99.8` and `upper_99.8` at each size."""
        limits = {}
        for level, tail in TAILS.items():
            lower, upper = self._exact(tail, sizes), self._exact(1 - tail, sizes)
            if self.between:
                wide_lower, wide_upper = self._wide(tail, sizes)
                lower, upper = np.minimum(lower, wide_lower), np.maximum(upper, wide_upper)
            limits[f"lower_{level}"], limits[f"upper_{level}"] = lower, upper
        return pd.DataFrame(limits)

    def positions(self, totals: Floats, sizes: Floats) -> Ints:
        """Each unit's place among `POSITIONS`. It agrees with `limits`, and is far quicker."""
        chance, observed = self.family.sampling(self.centre, sizes), totals / sizes
        at_most, at_least = chance.cdf(totals), chance.sf(totals - (self.family is not NORMAL))
        positions = np.full(len(sizes), POSITIONS.index("within"))
        for tail in TAILS.values():
            lower, upper = self._wide(tail, sizes) if self.between else (np.inf, -np.inf)
            positions += (at_least <= tail) & (observed > upper)
            positions -= (at_most < tail) & (observed < lower)
        return positions

    def _exact(self, share: float, sizes: Floats) -> Values:
        chance = self.family.sampling(self.centre, sizes)
        count = chance.ppf(share)
        if self.family is NORMAL:
            return count / sizes
        # Smooth between whole counts, so that a count is outside just if its tail is that small.
        count = count - (chance.cdf(count) - share) / chance.pmf(count) + (share > 0.5)
        return np.clip(count / sizes, 0, 1 if self.family is BETA else None)

    def _wide(self, tail: float, sizes: Floats) -> tuple[Values, Values]:
        reach = -special.ndtri(tail) * np.sqrt(self._noise(sizes) + self.between)
        centre = self._stabilised(self.centre)
        return self._unstabilised(centre - reach), self._unstabilised(centre + reach)

    def _noise(self, sizes: Floats) -> Floats:
        return (1 if self.family is NORMAL else 0.25) / sizes

    def _stabilised(self, value: Values) -> Values:
        if self.family is NORMAL:
            return value
        return np.arcsin(np.sqrt(value)) if self.family is BETA else np.sqrt(value)

    def _unstabilised(self, value: Floats) -> Values:
        if self.family is NORMAL:
            return value
        return np.sin(value.clip(0, np.pi / 2)) ** 2 if self.family is BETA else value.clip(0) ** 2


def variation_p(family: Family, totals: Floats, sizes: Floats) -> float:
    """Pearson's test that all units share one true value, allowing for rare events' long tail."""
    count, pooled = len(sizes), totals.sum() / sizes.sum()
    variances = family.noise(pooled) * sizes
    if count < 2 or not variances.all():
        return 1.0
    statistic = ((totals - pooled * sizes) ** 2 / variances).sum()
    skew = 0 if family is NORMAL else (1 - 2 * pooled) ** 2 if family is BETA else 1
    excess = skew * ((1 / variances).sum() - count**2 / variances.sum())
    scale = 1 + excess / (2 * (count - 1))
    return float(stats.chi2.sf(statistic / scale, (count - 1) / scale))
