"""One peer group in one period: each unit's estimate, and what can be said of the group."""

from typing import Any, NamedTuple

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.notices import Notice
from fallrisk.profiling.cards.funnels import Funnel, variation_p
from fallrisk.profiling.cards.mixture import Mixture
from fallrisk.profiling.cards.priors import Benchmark, PriorName, choose_prior
from fallrisk.profiling.indicators.families import Family
from fallrisk.profiling.notices import ComparisonNote

CERTAIN = 0.95
SIGNIFICANT = 0.05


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
