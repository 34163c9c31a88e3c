"""A model: a network, perhaps a logistic outcome over it, and what it was learned from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.bn.cases.inputs import Input
from fallrisk.bn.cases.lineage import Lineage
from fallrisk.bn.engine import JunctionTree, Potentials, junction_tree
from fallrisk.bn.logistic import Logistic, with_outcome_as_parent
from fallrisk.bn.network import Network
from fallrisk.bn.notices import ModelNote
from fallrisk.errors import InputError

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Fit:
    """How learning went. Counts of cases are sums of their weights."""

    cases: float
    # EM's objective after each step that it kept, and the passes over the data that it made.
    objective: tuple[float, ...]
    passes: int
    converged: bool
    # By node: the most cases that its prior counts as, in any row of its table.
    prior_strength: dict[str, float]
    # By node: the share of cases in which it and all of its parents were observed.
    complete: dict[str, float]
    never_observed: tuple[str, ...]
    # The nodes whose tables lean on their own shares, for want of a prior.
    without_prior: tuple[str, ...]
    # What was assumed in reading the cases.
    notes: tuple[str, ...] = ()

    @property
    def latent(self) -> tuple[str, ...]:
        """The nodes that neither data nor a prior spoke of, so their states' names mean nothing."""
        return tuple(name for name in self.never_observed if name in self.without_prior)


@dataclass(frozen=True, eq=False)
class Model:
    # With a logistic outcome, this describes the other nodes in the cases without the event.
    network: Network
    outcome: Logistic | None = None
    fit: Fit | None = None
    # Each node's group, for figures and sensitivity.
    groups: Mapping[str, str] = field(default_factory=dict)
    # Groups of things that people do in response to risk. These explain it only as one whole.
    responses: tuple[str, ...] = ()
    lineage: Lineage = field(default_factory=Lineage)
    # Whatever the model's maker records with it, as JSON.
    about: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.outcome:
            self.outcome.check_against(self.network)
        fit = self.fit
        if fit and not set(fit.complete) == set(fit.prior_strength) == set(self.network):
            raise InputError("The model's record of its fit is for other nodes than it has.")

    @property
    def states(self) -> dict[str, tuple[str, ...]]:
        last = {self.outcome.name: self.outcome.states} if self.outcome else {}
        return self.network.states | last

    @property
    def parents(self) -> dict[str, tuple[str, ...]]:
        last = {self.outcome.name: self.outcome.parents} if self.outcome else {}
        return self.network.parents | last

    def to_networkx(self) -> nx.DiGraph[str]:
        """The network's graph with the logistic outcome, and each node's `group` if it has one.

        An arc into that outcome has `odds_ratios`: of the parent's later states against its first.
        """
        graph = self.network.to_networkx()
        if outcome := self.outcome:
            graph.add_node(outcome.name, states=outcome.states, event=outcome.event)
            for parent, span in outcome.spans(self.network).items():
                weights = outcome.coefficients[span]
                ratios = np.exp(weights[1:] - weights[0])
                graph.add_edge(parent, outcome.name, odds_ratios=tuple(ratios.tolist()))
        for name in self.groups.keys() & graph:
            graph.nodes[name]["group"] = self.groups[name]
        return graph

    @property
    def inputs(self) -> dict[str, Input]:
        return self.network.inputs

    @cached_property
    def tree(self) -> JunctionTree:
        return junction_tree(self.network)

    @cached_property
    def log_tables(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.tree.flat(node.table for node in self.network.values()))

    @cached_property
    def potentials(self) -> Potentials:
        return Potentials(self.tree, self.log_tables)

    @cached_property
    def plain(self) -> Model:
        """The same distribution with nothing but tables, as other programs need it."""
        if not self.outcome:
            return self
        network = with_outcome_as_parent(self.network, self.log_tables, self.outcome)
        return Model(network, groups=self.groups, responses=self.responses)

    @property
    def notes(self) -> list[str]:
        """What a user should know before trusting this model."""
        fit, outcome, found = self.fit, self.outcome, []
        if fit and fit.never_observed:
            found.append(ModelNote.UNOBSERVED(nodes=fit.never_observed))
        if fit and not fit.converged:
            found.append(ModelNote.EM_NOT_CONVERGED(passes=fit.passes))
        if outcome and not outcome.converged:
            found.append(ModelNote.WEIGHTS_NOT_CONVERGED(outcome.name))
        if outcome and fit and not outcome.cases:
            found.append(ModelNote.NO_OUTCOMES(outcome.name))
        return [*(fit.notes if fit else ()), *map(str, found)]

    def __repr__(self) -> str:
        outcome = f", logistic outcome {self.outcome.name!r}" if self.outcome else ""
        return f"<Model of {len(self.states)} nodes{outcome}>"
