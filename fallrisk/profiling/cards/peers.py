"""The prior that a peer group gives, and the comparison of its units under that prior."""

from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.errors import InputError, suggestion
from fallrisk.notices import Notice
from fallrisk.profiling.cards.funnels import Funnel, variation_p
from fallrisk.profiling.cards.mixture import Mixture, hyperposterior
from fallrisk.profiling.indicators.families import BETA, NORMAL, Family, Values
from fallrisk.profiling.notices import ComparisonNote

PriorName = Literal["hierarchical", "full", "moment", "corrected", "flat"]
PRIORS: tuple[PriorName, ...] = get_args(PriorName)
FEWEST_FOR_MOMENTS = 25
# With rare events, the default expects true values to differ by about half of their mean.
_PRIOR_EVENTS = 4
CERTAIN = 0.95
SIGNIFICANT = 0.05


class Benchmark(NamedTuple):
    """A published mean and variance of units' values, which stand in for the peers' data."""

    mean: float
    variance: float


class Prior(NamedTuple):
    name: str
    mixture: Mixture
    average: float  # the benchmark that a card shows
    averages: Values  # what true values are compared with: that, or each component's own mean
    notice: Notice | None = None


def choose_prior(
    family: Family, totals: Floats, sizes: Floats, wanted: PriorName | Benchmark
) -> Prior:
    """The prior that was asked for or, with a notice, the nearest one that these data allow."""
    if isinstance(wanted, Benchmark):
        if (mixture := matching(family, *wanted)) is None:
            raise InputError(
                f"No prior has mean {wanted.mean:g} and variance {wanted.variance:g}. Give them on "
                "the indicator's scale: a rate per 1,000 days, or a proportion between 0 and 1."
            )
        return Prior("published", mixture, wanted.mean, wanted.mean)
    if wanted not in PRIORS:
        raise InputError(f"There is no prior {wanted!r}. {suggestion(wanted, PRIORS)}")
    if wanted == "hierarchical":
        return _hierarchical(family, totals, sizes)
    average = float((totals / sizes).mean())
    if wanted == "flat":
        return Prior(wanted, _single(family, 0, 0), average, average)
    if not family.noise(average):
        default = _hierarchical(family, totals, sizes)
        return default._replace(notice=ComparisonNote.ONE_OUTCOME(prior=wanted))
    notice = None
    if wanted != "full":
        if len(totals) < FEWEST_FOR_MOMENTS:
            notice = ComparisonNote.FEW_FOR_MOMENTS(count=FEWEST_FOR_MOMENTS, prior=wanted)
        elif mixture := moment_prior(family, totals, sizes, corrected=wanted == "corrected"):
            return Prior(wanted, mixture, average, average)
        else:
            notice = ComparisonNote.NO_MOMENT_PRIOR(prior=wanted)
    typical = _typical_size(family, totals, sizes)
    mixture = hyperposterior(family, totals, sizes, family.published_hyperprior, typical)
    return Prior("full", mixture, average, average, notice)


def moment_prior(
    family: Family, totals: Floats, sizes: Floats, *, corrected: bool
) -> Mixture | None:
    """From the observed values' mean and variance, the latter `corrected` for sampling noise."""
    observed = totals / sizes
    mean, variance = observed.mean(), observed.var(ddof=1)
    if np.allclose(observed, mean, rtol=1e-12, atol=0):
        return None
    if corrected:
        share = (1 / sizes).mean()
        variance -= family.noise(mean) * share
        if family is BETA:
            variance = variance / (1 - share) if share < 1 else 0
    return matching(family, mean, variance)


def matching(family: Family, mean: float, variance: float) -> Mixture | None:
    """The distribution with these moments, if there is one."""
    if not (np.isfinite(mean) and 0 < variance < np.inf):
        return None
    size = float(family.size_for(mean, variance))
    return _single(family, mean * size, size) if size > 0 else None


def _single(family: Family, total: float, size: float) -> Mixture:
    return Mixture(family, np.full((1, 1), float(total)), np.full((1, 1), float(size)), np.ones(1))


def _hierarchical(family: Family, totals: Floats, sizes: Floats) -> Prior:
    """Full Bayes that gives the same answer in any unit of measurement.

    The mean has Jeffreys' prior, and a typical unit is as likely to be shrunk by any share as by
    any other. Units are compared with that uncertain mean, not with the plain mean of observed
    values, which one tiny unit can drag above everybody.
    """
    typical = _typical_size(family, totals, sizes)

    def hyperprior(mean: Floats, size: Floats) -> Values:
        return np.log(family.noise(mean)) / 2 + np.log(size) - 2 * np.log(size + typical)

    mixture = hyperposterior(family, totals, sizes, hyperprior, typical)
    means = mixture.total[0] / mixture.size[0]
    average = float(family.unlink(family.link(means) @ mixture.weights))
    return Prior("hierarchical", mixture, average, means)


def _typical_size(family: Family, totals: Floats, sizes: Floats) -> float:
    if family is NORMAL:
        return float(np.median(sizes))
    per_event = 1 / family.noise(family.pooled(totals.sum(), sizes.sum()))
    return float(np.median(sizes) + _PRIOR_EVENTS * per_event)


class Comparison(NamedTuple):
    units: dict[str, Any]  # arrays, with NaN where a value cannot be computed
    group: dict[str, Any]
    prior: Mixture
    notices: list[Notice]


def compare(
    family: Family,
    totals: Floats,
    sizes: Floats,
    wanted: PriorName | Benchmark,
    target: float | None = None,
) -> Comparison:
    """One peer group in one period: each unit's estimate, and what can be said of the group."""
    prior = choose_prior(family, totals, sizes, wanted)
    notices = [prior.notice] if prior.notice else []
    # Counts repeat, so each distinct pair of total and size is worked out once.
    pairs, pair = np.unique(totals + 1j * sizes, return_inverse=True)
    posterior = prior.mixture.given(pairs.real, pairs.imag)
    if prior.name == "flat" and (improper := family.noise(pairs.real / pairs.imag) == 0).any():
        posterior.total[improper] = np.nan
        notices.append(ComparisonNote.IMPROPER())
    pooled = float(totals.sum() / sizes.sum())
    outside = prior.average if prior.name == "published" and target is None else target
    benchmark = prior.average if outside is None else outside
    below = posterior.cdf(prior.averages if outside is None else outside)
    if outside is None and len(sizes) == 1:
        below[:] = np.nan
        notices.append(ComparisonNote.NO_PEERS())
    elif outside is None and not family.noise(pooled):
        below[:] = np.nan
        notices.append(ComparisonNote.ALL_THE_SAME())
    p_value = variation_p(family, totals, sizes)
    if p_value >= SIGNIFICANT and len(sizes) > 1:
        notices.append(ComparisonNote.NO_VARIATION())
    funnel = Funnel(family, pooled if outside is None else outside)
    # A shift of all units from an outside value is no overdispersion.
    wide = Funnel(family, funnel.centre, Funnel(family, pooled).widened(totals, sizes).between)
    units = {
        "estimate": posterior.mean[pair],
        "lower": posterior.quantile(0.025)[pair],
        "upper": posterior.quantile(0.975)[pair],
        "below": below[pair],
        "benchmark": benchmark,
        "estimate_size": posterior.matching_size[pair],
        "funnel": funnel.positions(totals, sizes),
        "funnel_overdispersed": wide.positions(totals, sizes),
    }
    prior_size = np.exp(np.log(prior.mixture.size[0].clip(1e-300)) @ prior.mixture.weights)
    group = {
        "units": len(sizes),
        "prior": prior.name,
        "benchmark": benchmark,
        "pooled": pooled,
        "borrowed": round(prior_size / sizes.mean(), 12),
        "variation_p": p_value,
        "funnel_centre": funnel.centre,
        "funnel_between": wide.between,
    }
    return Comparison(units, group, prior.mixture, notices)
