"""Samples: of cases from a network, and of a few weighted items to stand for many."""

from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.network import Network
from fallrisk.tables import categorical


def systematic_sample(weights: Floats, size: int) -> tuple[Ints, Floats]:
    """Up to `size` positions, and weights for them that stand in for all. Exact if all fit."""
    if np.count_nonzero(weights) <= size:
        return np.flatnonzero(weights), weights[weights > 0]
    cumulative = np.cumsum(weights)
    step = cumulative[-1] / size
    # Equal steps would fall in time with any regular pattern, so each is jittered.
    marks = (np.arange(size) + np.random.default_rng(0).random(size)) * step
    chosen, times = np.unique(np.searchsorted(cumulative, marks), return_counts=True)
    return chosen, times * step


def draw_cases(network: Network, rows: int, random: np.random.Generator) -> pd.DataFrame:
    codes: dict[str, Ints] = {}
    # Any other order of the nodes would draw other cases from the same seed.
    for name in TopologicalSorter(network.parents).static_order():
        node = network[name]
        cumulative = node.table[tuple(codes[p] for p in node.parents)].cumsum(axis=-1)[..., :-1]
        codes[name] = (random.random((rows, 1)) >= cumulative).sum(axis=1)
    return pd.DataFrame({name: categorical(codes[name], network[name].states) for name in network})
