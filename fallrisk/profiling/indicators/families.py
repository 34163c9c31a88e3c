"""The three conjugate families, in one notation, and the kinds of indicator that use them.

Data, priors and posteriors are each a `total` and a `size`, whose ratio is the mean, so that
updating a prior is adding. For counts these are events and exposure. For scores, `size` is the
precision, which leaves the family with no parameter of its own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special, stats

from fallrisk.arrays import Floats
from fallrisk.errors import InputError

# NumPy broadcasts numbers and arrays alike.
Values = Any
# From a grid of prior means, with one prior size to a row, to the log marginal likelihood.
Evidence = Callable[[Floats, Floats], Floats]


class Family(ABC):
    support: tuple[float, float]  # as near to the ends as floating point can work
    _extra_size = 0

    @abstractmethod
    def link(self, value: Values) -> Values:
        """To a scale without ends."""

    @abstractmethod
    def unlink(self, linked: Values) -> Values: ...

    @abstractmethod
    def noise(self, mean: Values) -> Values:
        """The variance of an observation of size one, and also the slope of `unlink`."""

    @abstractmethod
    def cdf(self, value: Values, total: Values, size: Values) -> Values: ...

    @abstractmethod
    def linked_density(self, value: Values, total: Values, size: Values) -> Values:
        """The slope of `cdf` on the scale of `link`."""

    @abstractmethod
    def distribution(self, total: Values, size: Values) -> Any:
        """SciPy's distribution of the true value."""

    @abstractmethod
    def sampling(self, value: Values, size: Values) -> Any:
        """SciPy's distribution of the observed total, at this true value."""

    @abstractmethod
    def evidence(self, totals: Floats, sizes: Floats) -> Evidence:
        """With the true values integrated out, and up to a constant."""

    @abstractmethod
    def published_hyperprior(self, mean: Values, size: Values) -> Values:
        """The paper's log density, over the linked mean and the log of the size."""

    def variance(self, mean: Values, size: Values) -> Values:
        return self.noise(mean) / (size + self._extra_size)

    def size_for(self, mean: Values, variance: Values) -> Values:
        """The inverse of `variance`. No distribution has these moments unless it is positive."""
        return self.noise(mean) / variance - self._extra_size

    def clip(self, value: Values) -> Values:
        return np.clip(value, *self.support)

    def pooled(self, total: Values, size: Values) -> Values:
        """The mean under Jeffreys' prior, which is never at an end."""
        return (total + 0.5) / (size + self._extra_size)


def _rising(start: Floats, counts: tuple[Floats, Any]) -> Values:
    """The sum of ln Γ(start + count) - ln Γ(start), from the distinct counts and their number."""
    distinct, repeats = counts
    start = start[..., None]
    return (special.gammaln(start + distinct) - special.gammaln(start)) @ repeats


def _vague_gamma(value: Values, parameter: float) -> Values:
    """Shape and rate are both `parameter`. The density is that of the value's logarithm."""
    return parameter * (np.log(value) - value)


class Gamma(Family):
    """Events in an exposure: rates, and ratios of observed to expected."""

    support = (1e-300, 1e100)

    def link(self, value: Values) -> Values:
        return np.log(value)

    def unlink(self, linked: Values) -> Values:
        return np.exp(linked)

    def noise(self, mean: Values) -> Values:
        return mean

    def cdf(self, value: Values, total: Values, size: Values) -> Values:
        return special.gammainc(total, size * value)

    def linked_density(self, value: Values, total: Values, size: Values) -> Values:
        return np.exp(special.xlogy(total, size * value) - size * value - special.gammaln(total))

    def distribution(self, total: Values, size: Values) -> Any:
        return stats.gamma(total, scale=1 / size)

    def sampling(self, value: Values, size: Values) -> Any:
        return stats.poisson(value * size)

    def evidence(self, totals: Floats, sizes: Floats) -> Evidence:
        events = np.unique(totals, return_counts=True)

        def evidence(mean: Floats, size: Floats) -> Values:
            exposed = np.log1p(sizes / size).sum(axis=1, keepdims=True)
            seen = np.log(size + sizes) @ totals[:, None]
            return _rising(mean * size, events) - mean * size * exposed - seen

        return evidence

    def published_hyperprior(self, mean: Values, size: Values) -> Values:
        return _vague_gamma(mean * size, 0.01) + _vague_gamma(size, 0.01)


class Beta(Family):
    """Events among cases."""

    support = (1e-300, 1 - 1e-15)
    _extra_size = 1

    def link(self, value: Values) -> Values:
        return special.logit(value)

    def unlink(self, linked: Values) -> Values:
        return special.expit(linked)

    def noise(self, mean: Values) -> Values:
        return mean * (1 - mean)

    def cdf(self, value: Values, total: Values, size: Values) -> Values:
        return special.betainc(total, size - total, value)

    def linked_density(self, value: Values, total: Values, size: Values) -> Values:
        rest = size - total
        return np.exp(total * np.log(value) + rest * np.log1p(-value) - special.betaln(total, rest))

    def distribution(self, total: Values, size: Values) -> Any:
        return stats.beta(total, size - total)

    def sampling(self, value: Values, size: Values) -> Any:
        return stats.binom(np.rint(size).astype(int), value)

    def evidence(self, totals: Floats, sizes: Floats) -> Evidence:
        events, others, cases = (
            np.unique(counts, return_counts=True) for counts in (totals, sizes - totals, sizes)
        )
        return lambda mean, size: (
            _rising(mean * size, events) + _rising((1 - mean) * size, others) - _rising(size, cases)
        )

    def published_hyperprior(self, mean: Values, size: Values) -> Values:
        return _vague_gamma(mean * size, 0.01) + _vague_gamma((1 - mean) * size, 0.01)


class Normal(Family):
    """Mean scores."""

    support = (-np.inf, np.inf)

    def link(self, value: Values) -> Values:
        return value

    def unlink(self, linked: Values) -> Values:
        return linked

    def noise(self, mean: Values) -> Values:
        return np.ones_like(mean)

    def cdf(self, value: Values, total: Values, size: Values) -> Values:
        return special.ndtr((value - total / size) * np.sqrt(size))

    def linked_density(self, value: Values, total: Values, size: Values) -> Values:
        return np.sqrt(size / (2 * np.pi)) * np.exp(-size * (value - total / size) ** 2 / 2)

    def distribution(self, total: Values, size: Values) -> Any:
        return stats.norm(total / size, size**-0.5)

    def sampling(self, value: Values, size: Values) -> Any:
        return stats.norm(value * size, size**0.5)

    def evidence(self, totals: Floats, sizes: Floats) -> Evidence:
        means = totals / sizes

        def evidence(mean: Floats, size: Floats) -> Values:
            precisions = 1 / (1 / size + 1 / sizes)
            precision = precisions.sum(axis=1, keepdims=True)
            centre = precisions @ means[:, None] / precision
            by_unit = np.log(precisions) - precisions * (means - centre) ** 2
            return (by_unit.sum(axis=1, keepdims=True) - precision * (mean - centre) ** 2) / 2

        return evidence

    def published_hyperprior(self, mean: Values, size: Values) -> Values:
        return _vague_gamma(size, 0.001) - mean**2 / 2000

    def pooled(self, total: Values, size: Values) -> Values:
        return total / size


GAMMA, BETA, NORMAL = Gamma(), Beta(), Normal()


@dataclass(frozen=True)
class Measure:
    """A kind of indicator, and how it is spoken of."""

    kind: Literal["rate", "proportion", "ratio", "mean"]
    family: Family
    volume: str  # the column that says how large a unit is
    per: int  # how much of that volume a value is given for
    label: str
    volume_style: str = ",.0f"

    def check_target(self, target: float) -> None:
        low, high = self.family.support
        if not low < target < high:
            scale = "between 0 and 1, such as 0.15" if self.family is BETA else "above 0"
            raise InputError(f"A target of {target:g} cannot be used. Give a number {scale}.")


RATE = Measure("rate", GAMMA, "days", 1000, "per 1,000 days")
PROPORTION = Measure("proportion", BETA, "cases", 1, "share of cases")
RATIO = Measure("ratio", GAMMA, "expected", 1, "observed / expected", ",.2f")
MEAN = Measure("mean", NORMAL, "respondents", 1, "mean score")
MEASURES = {measure.kind: measure for measure in (RATE, PROPORTION, RATIO, MEAN)}
