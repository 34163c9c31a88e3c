"""NumPyro's NUTS, for posteriors that the fast path cannot do. Nothing else imports NumPyro."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

from fallrisk.arrays import Floats
from fallrisk.progress import announce
from fallrisk.regression.mcmc.target import Target

_WARM_UP = 500


def nuts_chains(
    target: Target,
    chains: int,
    draws: int,
    random: np.random.Generator,
    acceptance: float,
    thinning: int,
) -> tuple[Floats, int]:
    """Draws by chain, and how many transitions diverged."""
    # Steps are measured in the normal approximation's units, which spares most of the warm-up.
    mode, root = target.laplace()
    data = target.rows, target.counts, mode, root
    kept, divergences = [], 0
    with jax.enable_x64(True):
        for chain in range(chains):
            announce(f"NUTS, chain {chain + 1} of {chains}")
            start, seed = random.uniform(-2, 2, len(mode)), random.integers(2**31)
            steps, diverged = _chain(data, start, seed, acceptance, thinning, draws)
            kept.append(mode + np.asarray(steps) @ root.T)
            divergences += int(diverged)
    return np.stack(kept), divergences


@partial(jax.jit, static_argnames="draws")
def _chain(data: Any, start: Any, seed: Any, acceptance: Any, thinning: Any, draws: int) -> Any:
    """Compiled once for each shape of the data."""
    rows, counts, mode, root = data

    def potential(step: Any) -> Any:
        point = mode + root @ step
        return counts @ jax.nn.softplus(rows @ point) + point @ point / 2

    begin, advance = hmc(potential, algo="NUTS")
    key = jax.random.PRNGKey(seed)
    state = begin(start, _WARM_UP, dense_mass=True, target_accept_prob=acceptance, rng_key=key)

    def transition(_: Any, carried: Any) -> Any:
        state = advance(carried[0])
        return state, carried[1] + state.diverging

    def draw(state: Any, transitions: Any) -> Any:
        state, diverged = jax.lax.fori_loop(0, transitions, transition, (state, 0))
        return state, (state.z, diverged)

    _, (steps, diverged) = jax.lax.scan(
        draw, state, jnp.full(1 + draws, thinning).at[0].set(_WARM_UP)
    )
    return steps[1:], diverged[1:].sum()
