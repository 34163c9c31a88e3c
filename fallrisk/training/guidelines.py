"""The guideline graph at a site: the concepts that its windows support, and their prior."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats
from fallrisk.bn import Logistic, Model, Network, Node, table_shape
from fallrisk.bn.learning import at_base_rate
from fallrisk.concept_maps import FALL, PRECAUTIONS, Concept, ConceptGraph
from fallrisk.etl.windows import charting_columns
from fallrisk.notices import Notice
from fallrisk.training.notices import TrainingNote

# A year has a few hundred falls, which cannot fill more rows than this.
MOST_FALL_TABLE_ROWS = 64


class Collected(NamedTuple):
    graph: ConceptGraph
    by_exception: list[str]
    notices: list[Notice]


def collected(
    graph: ConceptGraph, table: pd.DataFrame, left_out: Collection[str] = ()
) -> Collected:
    """The part of the graph that these windows say something about.

    The rest is left out, not kept as hidden nodes. EM would give those a meaning of its own, which
    would mislead at a site that does collect them.
    """
    never, one_sided, constant, by_exception = [], [], [], []
    for name, concept in graph.concepts.items():
        if name == FALL:
            continue
        counts = table[name].value_counts(sort=False)
        if not counts.any():
            never.append(name)
        elif _is_charted_by_exception(concept, counts, table.get(charting_columns(name)[0])):
            by_exception.append(name)
        elif not counts.iloc[0] and table[name].hasnans and concept.time and not concept.cuts:
            one_sided.append(name)
        elif not counts.iloc[1:].any():
            constant.append(name)
    one_sided += [name for name, origin in graph.histories.items() if origin in one_sided]
    found = {
        TrainingNote.NEVER_OBSERVED: [n for n in never if n not in (*graph.histories, *left_out)],
        TrainingNote.ONLY_WHEN_ABNORMAL: one_sided,
        TrainingNote.BY_EXCEPTION: by_exception,
        TrainingNote.CONSTANT: constant,
    }
    notices = [kind(names=names) for kind, names in found.items() if names]
    return Collected(graph.part(set(graph.concepts) - {*never, *one_sided}), by_exception, notices)


def _is_charted_by_exception(
    concept: Concept, counts: pd.Series, charted: pd.Series | None
) -> bool:
    """An assessment that is usually normal, yet is often blank and mostly abnormal if charted."""
    if charted is None or concept.group != "assessment" or concept.cuts:
        return False
    is_often_blank = (charted == "no").sum() > counts.sum() / 2
    return bool(
        concept.prior.shares[0] >= 0.5 and is_often_blank and counts.iloc[0] < counts.sum() / 2
    )


def strongest_parents(graph: ConceptGraph, table: pd.DataFrame, chosen: Bools) -> list[str]:
    """The risk factors most associated with a fall in these windows, as many as a table takes."""
    labels = table[FALL].cat.codes.to_numpy()
    known, fell = chosen & (labels >= 0), chosen & (labels == 1)

    def association(name: str) -> float:
        """Pearson's chi-square for rare events, less its degrees of freedom."""
        states, size = table[name].cat.codes.to_numpy() + 1, len(graph.concepts[name].states) + 1
        cases, falls = (np.bincount(states[rows], minlength=size)[1:] for rows in (known, fell))
        expected = cases[cases > 0] * falls.sum() / max(cases.sum(), 1)
        return float(((falls[cases > 0] - expected) ** 2 / (expected + 1e-9) - 1).sum())

    candidates = [p for p in graph.parents(FALL) if graph.concepts[p].group != PRECAUTIONS]
    parents, rows = [], 1
    for name in sorted(candidates, key=association, reverse=True):
        if (rows := rows * len(graph.concepts[name].states)) > MOST_FALL_TABLE_ROWS:
            break
        parents.append(name)
    return parents


# An assumption. The graph's odds ratios each stand alone, and so overlap: multiplied in full they
# would overstate risk. A site's falls, where it has any, correct this share.
SHARE_OF_LOG_ODDS = 0.4


def guideline_prior(graph: ConceptGraph, days: float) -> Model:
    """For windows that last `days`."""
    network = Network(
        Node(name, concept.states, tuple(graph.parents(name)), _table(graph, name))
        for name, concept in graph.concepts.items()
        if name != FALL
    )
    fall, parents = graph.concepts[FALL], tuple(graph.parents(FALL))
    ratios = []
    for concept in map(graph.concepts.__getitem__, parents):
        ratios += [1, *(concept.prior.odds_ratios or [1] * (len(concept.states) - 1))]
    coefficients = np.append(0, SHARE_OF_LOG_ODDS * np.log(ratios))
    outcome = Logistic(FALL, fall.states, fall.states[1], parents, coefficients)

    spared = fall.prior.shares[0] ** days
    return Model(network, at_base_rate(network, outcome, np.log((1 - spared) / spared)))


def _table(graph: ConceptGraph, name: str) -> Floats:
    """The concept's shares, with each arc's odds ratio centred on its parent's average state."""
    arcs = [arc for arc in graph.arcs if arc.child == name]
    states = {member: concept.states for member, concept in graph.concepts.items()}
    table = (
        np.ones(table_shape(name, graph.parents(name), states)) * graph.concepts[name].prior.shares
    )
    for axis, arc in enumerate(arcs):
        shares = graph.concepts[arc.parent].prior.shares
        severity = np.linspace(0, 1, len(shares))
        later_states = np.moveaxis(table[..., 1:], axis, -1)
        later_states *= arc.odds_ratio ** (severity - severity @ shares)
    normalised: Floats = table / table.sum(axis=-1, keepdims=True)
    return normalised
