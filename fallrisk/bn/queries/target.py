"""The state whose probability is wanted, as two sets of tables: without it, and with it."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.evidence import (
    column_notes,
    encode,
    encode_findings,
    find_node,
    find_state,
    split_finding,
)
from fallrisk.bn.engine import BLANK, Batch, Codes, Potentials
from fallrisk.bn.engine.codes import RelevantTo, moral_graph
from fallrisk.bn.logistic import Tilt
from fallrisk.bn.model import Model
from fallrisk.bn.notices import CaseNote
from fallrisk.errors import InputError
from fallrisk.notices import Notice


class Target:
    """One node in one state. Neither that node nor a latent one is ever taken as evidence."""

    def __init__(self, model: Model, outcome: str | None = None) -> None:
        if outcome:
            node, state = split_finding(outcome)
        elif model.outcome:
            node, state = model.outcome.name, model.outcome.event
        else:
            raise InputError("Name the outcome as NODE=STATE, such as fall=yes.")
        self.node = find_node(node, model.states)
        self._position = find_state(self.node, state, model.states)
        self.state = model.states[self.node][self._position]
        self.model = model if model.outcome and model.outcome.name == self.node else model.plain
        self.states, self._inputs = self.model.network.states, self.model.inputs
        self._latent = model.fit.latent if model.fit else ()
        if self.node in self._latent:
            raise InputError(
                f"{self.node!r} was never observed in training, so the model cannot give its risk. "
                "Fit it to cases that have that column."
            )
        self._withheld = {self.node, *self._latent}
        self.assessable = [
            node
            for node in self.states
            if node not in self._withheld and not self._inputs[node].is_derived
        ]
        outcome_node = self.model.outcome
        self._tilt = Tilt(self.model.network, outcome_node.parents) if outcome_node else None

    @cached_property
    def _node_number(self) -> int:
        return list(self.states).index(self.node)

    @cached_property
    def _graph(self) -> tuple[Ints, Ints] | None:
        """With a zero in some table, every finding counts: it could make the case impossible."""
        if self.model.outcome or np.isinf(self.model.log_tables).any():
            return None
        return moral_graph(self.model.tree)

    @cached_property
    def potentials(self) -> tuple[Potentials, Potentials]:
        outcome = self.model.outcome
        return self.potentials_at(self.model.log_tables, outcome.coefficients if outcome else None)

    def potentials_at(
        self, log_tables: Floats, coefficients: Floats | None
    ) -> tuple[Potentials, Potentials]:
        """Under these parameters, the probability of evidence without the state, and with it."""
        tree, outcome = self.model.tree, self.model.outcome
        if outcome and self._tilt and coefficients is not None:
            pair = log_tables, self._tilt(log_tables, coefficients)
            without, within = pair if self.state == outcome.event else pair[::-1]
        else:
            n = self._node_number
            ours = np.zeros(len(log_tables), dtype=bool)
            ours[tree.table_starts[n] : tree.table_starts[n + 1]] = True
            wanted = tree.state_of == tree.state_starts[n] + self._position
            without = np.where(wanted, -np.inf, log_tables)
            within = np.where(ours & ~wanted, -np.inf, log_tables)
        return Potentials(tree, without), Potentials(tree, within)

    def batch(self, codes: Codes, *, keep: bool = False) -> Batch:
        if self._graph:
            codes = RelevantTo(self._node_number, self._graph, codes)
        return Batch(self.model.tree, codes, keep=keep)

    def log_odds(self, batch: Batch) -> Floats:
        """NaN for a case whose findings the model holds to be impossible."""
        without, within = batch.log_evidence(*self.potentials)
        with np.errstate(invalid="ignore"):
            log_odds: Floats = within - without
        return log_odds

    @cached_property
    def base_log_odds(self) -> float:
        return float(self.log_odds(self.batch(np.full((len(self.states), 1), BLANK)))[0])

    def encode(self, cases: pd.DataFrame) -> Codes:
        return encode(cases, self.states, self._inputs, withheld=self._withheld)

    def encode_findings(self, findings: Mapping[str, object]) -> Ints:
        if not self._withheld.isdisjoint(findings) or not findings.keys() <= self.states.keys():
            nodes = self.model.states
            findings = {
                k: v for k, v in findings.items() if find_node(k, nodes) not in self._withheld
            }
        return encode_findings(findings, self.states, self._inputs)

    def notes(self, cases: pd.DataFrame) -> list[Notice]:
        notes = column_notes(cases, self.assessable, self._inputs)
        if self._latent:
            notes.append(CaseNote.LATENT(nodes=self._latent))
        return notes
