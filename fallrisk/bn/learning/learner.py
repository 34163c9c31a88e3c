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
from fallrisk.bn.learning.further_parents import with_pairs, with_telling_blanks
from fallrisk.bn.learning.outcome import learn_outcome, unfitted_outcome
from fallrisk.bn.learning.provenance import patient_numbers, with_lineage
from fallrisk.bn.learning.structure import AnyStructure, as_structure, spelling_notes, unconnected
from fallrisk.bn.learning.table_prior import Beliefs
from fallrisk.bn.learning.tally import Tally, tally
from fallrisk.bn.learning.weight_prior import WeightPrior
from fallrisk.bn.model import Fit, Model
from fallrisk.bn.network import Network, check_structure
from fallrisk.bn.notices import CaseNote, ModelNote
from fallrisk.bn.queries.risk import probability
from fallrisk.bn.queries.target import Target
from fallrisk.compiled import one_blas_thread
from fallrisk.errors import InputError
from fallrisk.notices import Notice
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

    With an `outcome`, columns of numbers are put into bands, and a blank is evidence in those of
    its parents whose blanks go with it in these cases. Pairs of findings are added if they matter.
    """
    priors, weights = _listed(prior), case_weights(cases, weight)
    _require_cases(cases, priors)
    whole, notes = as_structure(structure, cases, priors, outcome), []
    if isinstance(structure, pd.DataFrame):
        notes = spelling_notes([name for name in whole.states if name not in whole.inputs], cases)
        notes += [CaseNote.BANDED(nodes=list(whole.inputs))] if whole.inputs else []
    if outcome:
        check_structure(whole.states, whole.parents)
        for add in with_telling_blanks, with_pairs:
            whole = add(whole, cases, weights, unfitted_outcome(whole, outcome), priors)
        if telling := [own.blank_of for own in whole.inputs.values() if own.blank_of]:
            notes.append(CaseNote.TELLING_BLANKS(nodes=telling))
    learner = Learner(whole, cases, outcome=outcome, group=group, prior=priors, notes=notes)
    return learner.traced(learner.fit(weights, strength=prior_strength, passes=iterations), weights)


def _listed(prior: Model | Sequence[Model] | None) -> list[Model]:
    return [prior] if isinstance(prior, Model) else list(prior or ())


def _require_cases(cases: pd.DataFrame, priors: Sequence[Model]) -> None:
    if cases.empty and not priors:
        raise InputError(f"{location(cases)}: there is no case to learn from.")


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
        notes: Sequence[Notice] = (),
    ) -> None:
        self._priors, self._source = _listed(prior), location(cases)
        _require_cases(cases, self._priors)
        states, parents, inputs = whole = as_structure(structure, cases, self._priors, outcome)
        check_structure(states, parents)
        if any(states.keys().isdisjoint(model.states) for model in self._priors):
            raise InputError(
                "The prior has none of this network's nodes. Check that it is the right one."
            )
        self._outcome = unfitted_outcome(whole, outcome) if outcome else None
        leaf = [self._outcome.name] if self._outcome else []
        tabled = [name for name in states if name not in leaf]
        self._network = Network.uniform(
            {name: states[name] for name in tabled}, {n: parents.get(n, ()) for n in tabled}, inputs
        )
        self._tree = junction_tree(self._network)
        self._beliefs = Beliefs(self._network, self._priors)
        codes = encode(cases, {name: states[name] for name in tabled + leaf}, inputs)
        self._labels = codes[-1:, :][0]
        evidence = TableCodes(codes.columns[: len(tabled)], len(cases))
        self._batch = Batch(self._tree, evidence, keep=True)
        self._patient = patient_numbers(cases, group)
        self._grouped = group is not None
        self._notes = [*column_notes(cases, states, inputs), *notes]
        offered = [(name, p) for name in tabled for p in self._priors if name in p.states]
        if unmet := [name for name, p in offered if not speaks_of(p, self._network, name)]:
            self._notes.append(ModelNote.PRIOR_LACKS_STATES(nodes=unmet))
        if self._outcome and (apart := unconnected(whole, self._outcome.name)):
            self._notes.append(ModelNote.UNCONNECTED(nodes=apart))

    def fit(
        self,
        weights: Floats,
        *,
        strength: float | None = None,
        passes: int | None = None,
        start: Model | None = None,
        outcome_prior: WeightPrior | None = None,
    ) -> Model:
        """`start` is an earlier fit, from whose tables EM sets out where they are alike."""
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
        first = self._start(seen, prior_counts, latent)
        for node, table in zip(self._network.values(), tree.tables(first), strict=True):
            was = start.network.get(node.name) if start else None
            if was and (was.parents, was.table.shape) == (node.parents, table.shape):
                table[...] = was.table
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
