"""From a structure and a table of cases to a model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats
from fallrisk.bn.cases.evidence import case_weights, column_notes, encode
from fallrisk.bn.cases.lineage import Source
from fallrisk.bn.engine import BLANK, Batch, TableCodes, junction_tree
from fallrisk.bn.learning.alignment import speaks_of
from fallrisk.bn.learning.em import Estimate, run_em
from fallrisk.bn.learning.outcome import learn_outcome, unfitted_outcome
from fallrisk.bn.learning.provenance import patient_numbers, with_lineage
from fallrisk.bn.learning.structure import AnyStructure, as_structure, spelling_notes
from fallrisk.bn.learning.table_prior import Beliefs
from fallrisk.bn.learning.tally import Tally, tally
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.model import Fit, Model
from fallrisk.bn.network import Network, check_structure
from fallrisk.bn.notices import ModelNote
from fallrisk.bn.queries.risk import probability
from fallrisk.bn.queries.target import Target
from fallrisk.compiled import one_blas_thread
from fallrisk.errors import InputError
from fallrisk.tables import location

# Below this share of events, the cases without one are as good as all the cases.
_RARE = 0.01


def fit(
    structure: AnyStructure,
    cases: pd.DataFrame,
    *,
    outcome: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    prior: Model | Sequence[Model] | None = None,
    prior_strength: float | None = None,
    iterations: int | None = None,
) -> Model:
    """Learn a model from every case, whatever its blanks.

    `structure` is a model or network, whose numbers are not used, or a table of `parent`, `child`
    arcs. `outcome`, as `NODE=STATE`, makes that binary leaf logistic. `group` and `weight` name
    columns: the patient, and how many cases a row counts as. Each node takes its prior from the
    first `prior` that has it. The data choose its strength, unless `prior_strength` gives the most
    cases that it may count as. `iterations` asks for exactly that many plain EM passes.
    """
    learner = Learner(structure, cases, outcome=outcome, group=group, prior=prior)
    weights = case_weights(cases, weight)
    return learner.traced(learner.fit(weights, strength=prior_strength, passes=iterations), weights)


class Learner:
    """Cases prepared once, to be fitted under many weightings, such as cross-validation's."""

    def __init__(
        self,
        structure: AnyStructure,
        cases: pd.DataFrame,
        *,
        outcome: str | None = None,
        group: str | None = None,
        prior: Model | Sequence[Model] | None = None,
    ) -> None:
        self._priors = [prior] if isinstance(prior, Model) else list(prior or ())
        self._source = location(cases)
        if cases.empty and not self._priors:
            raise InputError(f"{self._source}: there is no case to learn from.")
        states, parents = whole = as_structure(structure, cases, self._priors, outcome)
        check_structure(states, parents)
        if any(states.keys().isdisjoint(model.states) for model in self._priors):
            raise InputError(
                "The prior has none of this network's nodes. Check that it is the right one."
            )
        self._outcome = unfitted_outcome(whole, outcome) if outcome else None
        leaf = [self._outcome.name] if self._outcome else []
        tabled = [name for name in states if name not in leaf]
        self._network = Network.uniform(
            {name: states[name] for name in tabled}, {n: parents.get(n, ()) for n in tabled}
        )
        self._tree = junction_tree(self._network)
        self._beliefs = Beliefs(self._network, self._priors)
        codes = encode(cases, {name: states[name] for name in tabled + leaf})
        self._labels = codes[-1:, :][0]
        evidence = TableCodes(codes.columns[: len(tabled)], len(cases))
        self._batch = Batch(self._tree, evidence, keep=True)
        self._patient = patient_numbers(cases, group)
        self._grouped = group is not None
        self._notes = [*column_notes(cases, states), *spelling_notes(structure, cases)]
        offered = [(name, p) for name in tabled for p in self._priors if name in p.states]
        if unmet := [name for name, p in offered if not speaks_of(p, self._network, name)]:
            self._notes.append(ModelNote.PRIOR_LACKS_STATES(nodes=unmet))

    def fit(
        self,
        weights: Floats,
        *,
        strength: float | None = None,
        passes: int | None = None,
        start: Model | None = None,
        outcome_prior: WeightPrior | None = None,
    ) -> Model:
        """`start` is an earlier fit, from whose tables EM sets out."""
        if not weights.any() and not self._priors:
            raise InputError(f"{self._source}: there is no case to learn from.")
        if (strength is not None and not 0 <= strength < np.inf) or (passes or 0) < 0:
            raise InputError("The prior's strength and the number of passes must be 0 or more.")
        # These matrices are small, and threads would make their last digits depend on the machine.
        with one_blas_thread:
            if not (outcome := self._outcome):
                return self._tables(weights, strength, passes, start)

            def learned(without_event: Bools | Floats, start: Model | None) -> Model:
                tables = self._tables(weights * without_event, strength, passes, start)
                known = self._batch, self._labels, weights, outcome_prior
                return replace(tables, outcome=learn_outcome(tables, outcome, self._priors, *known))

            happened = self._labels == outcome.states.index(outcome.event)
            if weights @ happened <= _RARE * (weights @ (self._labels >= 0)):
                return learned(~happened, start)
            # Many cases without a label then had the event, and some findings may never occur
            # without it. So the tables are learned again, from each case's chance of no event.
            first = learned(~happened & (self._labels >= 0), start)
            return learned(1 - self.risks(first, f"{outcome.name}={outcome.event}"), first)

    def traced(self, model: Model, weights: Floats, source: Source | None = None) -> Model:
        """A fitted model, with what it takes to share and pool it."""
        patient = np.where(weights > 0, self._patient, -1)
        codes, labels = self._batch.codes, self._labels
        return with_lineage(model, codes, labels, patient, self._priors, source or Source(""))

    def risks(self, model: Model, outcome: str) -> Floats:
        """Every case's risk under a model that `fit` gave."""
        target, batch = Target(model, outcome), self._batch
        if target.model.outcome is None:
            codes = batch.codes[:, :]
            codes[list(self._network).index(target.node)] = BLANK
            batch = target.batch(codes)
        return probability(target.log_odds(batch))

    def _tables(
        self, weights: Floats, strength: float | None, passes: int | None, start: Model | None
    ) -> Model:
        tree, names = self._tree, list(self._network)
        seen = tally(tree, self._batch.codes, weights, self._patient if self._grouped else None)
        prior_counts, strengths = self._beliefs.prior(seen, strength)
        if self._outcome:
            # The cases with the event are not among these, and must not come out impossible.
            prior_counts = np.maximum(prior_counts, 1e-12)
        observed = np.add.reduceat(seen.states, tree.state_starts[:-1]) > 0
        unseen = tuple(name for name, was in zip(names, observed, strict=True) if not was)
        latent = tuple(name for name in unseen if name not in self._beliefs.informed)
        first = np.exp(start.log_tables) if start else self._start(seen, prior_counts, latent)
        estimate = run_em(self._batch, weights, prior_counts, first, passes)

        cases = float(weights.sum())
        complete = np.add.reduceat(seen.families.sum(axis=0), tree.table_starts[:-1]) / (cases or 1)
        report = Fit(
            cases=cases,
            objective=tuple(estimate.objective),
            passes=estimate.passes,
            converged=estimate.converged,
            prior_strength=dict(zip(names, strengths.tolist(), strict=True)),
            complete=dict(zip(names, complete.tolist(), strict=True)),
            never_observed=unseen,
            without_prior=tuple(name for name in names if name not in self._beliefs.informed),
            notes=tuple(map(str, self._notes)),
        )
        return Model(self._with_tables(estimate, prior_counts), fit=report)

    def _start(self, seen: Tally, prior_counts: Floats, latent: Sequence[str]) -> Floats:
        """The estimate from complete families alone, with no cell at zero."""
        counts = seen.families.sum(axis=0) + prior_counts
        counts += 1e-6 * self._tree.row_sums(counts)
        # A latent node's states start out alike, and EM would never tell them apart.
        random = np.random.default_rng(0)
        for node, table in zip(self._network.values(), self._tree.tables(counts), strict=True):
            if set(node.parents) & set(latent):
                table *= random.lognormal(0, 0.5, table.shape)
        tables: Floats = counts / self._tree.row_sums(counts)
        return tables

    def _with_tables(self, estimate: Estimate, prior_counts: Floats) -> Network:
        parts = map(self._tree.tables, (estimate.tables, estimate.counts, prior_counts))
        return Network(
            replace(node, table=table, counts=counts, experience=(counts + prior).sum(axis=-1))
            for node, table, counts, prior in zip(self._network.values(), *parts, strict=True)
        )
