"""Converged draws, or an error: the fast path first, and then NUTS."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.errors import InputError
from fallrisk.regression.mcmc.diagnostics import LEAST_ESS, MOST_RHAT, converged, diagnose
from fallrisk.regression.mcmc.independence import independence_chains
from fallrisk.regression.mcmc.target import Target

CHAINS = 4
# NUTS's acceptance rate and thinning. The second try takes smaller steps, for longer.
_TRIES = (0.85, 1), (0.99, 3)
_REMEDY = "Merge rare categories, drop terms, or use the default prior."


class NotConvergedError(InputError):
    """No sampler at hand gave draws that can be trusted."""


@contextmanager
def naming(model: str) -> Iterator[None]:
    """Say which of several models it was that did not converge."""
    try:
        yield
    except NotConvergedError as error:
        raise NotConvergedError(f"{model}: {error}") from None


@dataclass(frozen=True)
class Chains:
    """Coefficients by chain and draw, which have passed their checks."""

    draws: Floats
    checks: pd.DataFrame
    sampler: str


def sample(rows: Floats, counts: Floats, prior: Floats, draws: int = 1000, seed: int = 0) -> Chains:
    """`rows` and `counts` are as in `Target`. The prior's covariance is `prior @ prior.T`."""
    target, random = Target(rows @ prior, counts), np.random.default_rng(seed)
    for length in draws, 2 * draws:
        if (points := independence_chains(target, CHAINS, length, random)) is None:
            break
        if converged(checks := diagnose(found := points @ prior.T)):
            return Chains(found, checks, "independence Metropolis")
    if not find_spec("numpyro"):
        raise NotConvergedError(
            "This posterior is too skewed for the built-in sampler, and needs NUTS. "
            f"Install it with: pip install 'fallrisk[mcmc]'. Or {_REMEDY.lower()}"
        )
    from fallrisk.regression.mcmc.nuts import nuts_chains

    for acceptance, thinning in _TRIES:
        points, divergences = nuts_chains(target, CHAINS, draws, random, acceptance, thinning)
        if converged(checks := diagnose(found := points @ prior.T)) and not divergences:
            return Chains(found, checks, "NUTS")
    raise NotConvergedError(
        f"The chains did not converge, so there is no result: R-hat {checks['rhat'].max():.3f} "
        f"(must be below {MOST_RHAT}), effective sample size "
        f"{checks[['ess_bulk', 'ess_tail']].to_numpy().min():.0f} (must be above {LEAST_ESS}), "
        f"{divergences} divergent transitions (must be none). {_REMEDY}"
    )
