"""How well each prior fits: DIC, the Bayesian p-value, its flags, and the Q-Q check."""

import numpy as np
import pandas as pd
from scipy import special, stats

from fallrisk.arrays import Floats
from fallrisk.profiling.cards.mixture import Mixture
from fallrisk.profiling.cards.peers import CERTAIN, PRIORS, choose_prior, compare, moment_prior
from fallrisk.profiling.cards.report_cards import Cards
from fallrisk.profiling.indicators.families import BETA, NORMAL
from fallrisk.profiling.indicators.unit_table import peer_groups
from fallrisk.progress import announce

_DRAWS = 4000
_FEWEST_DRAWS = 200
_MOST_VALUES = 1_000_000
_SUBSAMPLES = (5, 10, 25, 50, 75, 95)
_SHARES = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99)


def compare_priors(cards: Cards) -> pd.DataFrame:
    """For each peer group and period, every prior that its data allow. A lower DIC is better.

    The last row of each is the rule that the cards replace, which flags most units.
    """
    rows = []
    for labels, at in peer_groups(cards.units):
        totals, sizes = cards.totals[at], cards.sizes[at]
        for prior in PRIORS:
            announce(" ".join([f"Trying the {prior} prior", *labels.values()]))
            units, group, mixture, _ = compare(cards.measure.family, totals, sizes, prior)
            if group["prior"] != prior:
                continue
            row = {
                "prior": prior,
                "flagged": (abs(units["below"] - 0.5) > CERTAIN - 0.5).sum(),
                "not_computable": np.isnan(units["estimate"]).sum(),
            }
            if not row["not_computable"]:
                posterior = mixture.given(totals, sizes)
                row |= dic(posterior, totals, sizes)
                row["bayesian_p"] = bayesian_p(posterior, totals, sizes)
            rows.append(labels | row)
        if len(at) > 1:
            observed = totals / sizes
            low, high = interval_of_mean(observed.mean(), observed.var(ddof=1), len(at))
            flagged = ((observed < low) | (observed > high)).sum()
            rows.append(labels | {"prior": "interval of the mean", "flagged": flagged})
    return pd.DataFrame(rows).astype({"not_computable": "Int64"})


def prior_quantiles(cards: Cards) -> pd.DataFrame:
    """The Q-Q check of the 25-unit rule: a new unit's quantiles, by moments and by full Bayes.

    Each comparison's units are subsampled in one fixed random order. A sample that has no moment
    prior is left out.
    """
    family, rows = cards.measure.family, []
    for labels, at in peer_groups(cards.units):
        announce(" ".join(["Subsampling the units", *labels.values()]))
        shuffled = np.random.default_rng(0).permutation(at)
        for count in (count for count in _SUBSAMPLES if count <= len(at)):
            sample = cards.totals[shuffled[:count]], cards.sizes[shuffled[:count]]
            if moment := moment_prior(family, *sample, corrected=False):
                priors = {"moment": moment, "full": choose_prior(family, *sample, "full").mixture}
                rows += [
                    labels
                    | {"units": count, "share": share}
                    | {name: prior.quantile(share).item() for name, prior in priors.items()}
                    for share in _SHARES
                ]
    return pd.DataFrame(rows, columns=[*labels, "units", "share", "moment", "full"])


def interval_of_mean(mean: float, variance: float, count: int) -> tuple[float, float]:
    reach = stats.t.ppf(0.975, count - 1) * np.sqrt(variance / count)
    return float(mean - reach), float(mean + reach)


def dic(posterior: Mixture, totals: Floats, sizes: Floats) -> dict[str, float]:
    """In closed form, since the deviance is linear in terms whose means are known."""
    family, mean = posterior.family, posterior.family.clip(posterior.mean)
    chance = family.sampling(mean, sizes)
    if family is NORMAL:
        fit = chance.logpdf(totals) + np.log(sizes)  # of the mean, not of the total
        penalty = posterior.variance @ sizes
    else:
        fit = chance.logpmf(totals)
        whole = special.digamma(posterior.size) if family is BETA else np.log(posterior.size)
        logs = (special.digamma(posterior.total) - whole) @ posterior.weights
        penalty = 2 * totals @ (np.log(mean) - logs)
        if family is BETA:
            # Where every case had the event, rounding can leave no rest at all.
            rest = (posterior.size - posterior.total).clip(family.support[0])
            logs = (special.digamma(rest) - whole) @ posterior.weights
            penalty += 2 * (sizes - totals) @ (np.log1p(-mean) - logs)
    return {"dic": float(-2 * fit.sum() + 2 * penalty), "effective_parameters": float(penalty)}


def bayesian_p(posterior: Mixture, totals: Floats, sizes: Floats) -> float:
    """How often replicated data stray further from the true values than the real data do."""
    family, random = posterior.family, np.random.default_rng(0)
    draws = int(np.clip(_MOST_VALUES // len(totals), _FEWEST_DRAWS, _DRAWS))
    chosen = random.choice(len(posterior.weights), draws, p=posterior.weights)
    spread = family.distribution(posterior.total.T[chosen], posterior.size.T[chosen])
    true = family.clip(spread.rvs((draws, len(totals)), random_state=random))
    replicated = family.sampling(true, sizes).rvs(true.shape, random_state=random)
    again, real = (
        ((seen - true * sizes) ** 2 / (family.noise(true) * sizes)).sum(axis=1)
        for seen in (replicated, totals)
    )
    return float((again > real).mean())
