"""Dirichlet priors for the tables: where they point, and how many cases they count as."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.engine import JunctionTree, junction_tree
from fallrisk.bn.learning.alignment import aligned_table, speaks_of
from fallrisk.bn.learning.tally import Tally
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network

# No prior model counts as more than its own experience, so the last of these means all of it.
_STRENGTHS = np.array([*10 ** np.arange(-1, 4.1, 0.5), 1e12])
_LEAST_STRENGTH = 1e-9


class TablePrior(NamedTuple):
    counts: Floats
    # By node.
    strength: Floats


class Beliefs:
    """What the first prior model that has each node says of its table."""

    def __init__(self, network: Network, priors: Sequence[Model]) -> None:
        self._tree = tree = junction_tree(network)
        self._mean = np.full(tree.table_starts[-1], np.nan)
        self._experience = np.full(tree.table_starts[-1], np.inf)
        # Without a prior a table leans, lightly, to the node's own shares whatever its parents.
        self._usual = np.ones(len(network))
        self._most = np.array([1e3 if node.parents else 1 for node in network.values()])
        self.informed = []
        # A logistic model's tables are of the cases without the event, and these may be of all.
        priors = [p.plain if p.outcome and p.outcome.name in network else p for p in priors]
        means, experiences = tree.tables(self._mean), tree.tables(self._experience)
        for n, name in enumerate(network):
            if prior := next((prior for prior in priors if speaks_of(prior, network, name)), None):
                self.informed.append(name)
                means[n][...], experience = aligned_table(prior, network, name)
                self._usual[n], self._most[n] = (10, 1e4) if experience is None else (1e12, 1e12)
                experiences[n][...] = np.inf if experience is None else experience[..., np.newaxis]

    def prior(self, seen: Tally, strength: float | None) -> TablePrior:
        """The prior, at the given strength or else at the one that each node's data choose."""
        tree = self._tree
        shares = (seen.states + 0.1 / np.repeat(tree.sizes, tree.sizes))[tree.state_of]
        mean = np.where(np.isnan(self._mean), shares / tree.row_sums(shares), self._mean)
        if strength is None:
            caps = self._choose(mean, seen.families)
            counted = self._counted(np.repeat(caps, np.diff(tree.table_starts)))
        else:
            counted = self._counted(strength)
        return TablePrior(mean * counted, np.maximum.reduceat(counted, tree.table_starts[:-1]))

    def _counted(self, cap: Floats | float) -> Floats:
        return np.maximum(np.minimum(self._experience, cap), _LEAST_STRENGTH)

    def _choose(self, mean: Floats, by_fold: Floats) -> Floats:
        """By cross-validation on each node's complete families, with a slight pull to the usual."""
        steps = np.arange(len(_STRENGTHS))[:, np.newaxis] - np.searchsorted(_STRENGTHS, self._usual)
        scores = -0.05 * steps**2.0
        for held_out in by_fold:
            rest = np.maximum(by_fold.sum(axis=0) - held_out, 0)
            cases = self._tree.row_sums(rest)
            for score, strength in zip(scores, _STRENGTHS, strict=True):
                counted = self._counted(strength)
                score += _by_node(self._tree, held_out, (rest + counted * mean) / (cases + counted))
        scores[_STRENGTHS[:, np.newaxis] > self._most * 1.001] = -np.inf
        chosen: Floats = _STRENGTHS[scores.argmax(axis=0)]
        return chosen


def _by_node(tree: JunctionTree, counts: Floats, tables: Floats) -> Floats:
    """Each node's log likelihood."""
    return np.add.reduceat(counts * np.log(np.maximum(tables, 1e-300)), tree.table_starts[:-1])
