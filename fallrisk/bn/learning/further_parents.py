"""Parents that the cases add to a logistic outcome: blanks that tell something, and pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, rel_entr

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import encode
from fallrisk.bn.cases.inputs import CHARTED, FILLED_OR_BLANK, Input
from fallrisk.bn.cases.sampling import systematic_sample
from fallrisk.bn.engine import BLANK
from fallrisk.bn.learning.structure import Structure
from fallrisk.bn.logistic import Logistic
from fallrisk.bn.model import Model

MOST_PAIRS = 5
# The chance that any of the pairs is taken by luck.
_ANY_PAIR_BY_LUCK = 0.02
_SAMPLE = 10_000
# Chance gives a likelihood ratio statistic this large in one column of a thousand.
_TELLING = 10.8


def with_telling_blanks(
    structure: Structure,
    cases: pd.DataFrame,
    weights: Floats,
    outcome: Logistic,
    priors: Sequence[Model],
) -> Structure:
    """With a further parent of the outcome for each parent whose blanks go with it."""
    states, parents, inputs = (
        dict(structure.states),
        dict(structure.parents),
        dict(structure.inputs),
    )
    *columns, (label, label_states) = encode(
        cases, {n: states[n] for n in (*outcome.parents, outcome.name)}, inputs
    ).columns
    labels = label_states[label]
    weights, happened = weights * (labels >= 0), labels == outcome.states.index(outcome.event)
    before = {own.blank_of for prior in priors for own in prior.inputs.values()}
    for name, (cells, positions) in zip(outcome.parents, columns, strict=True):
        is_blank, node = (positions == BLANK)[cells], f"{name} (blank)"
        counts = np.bincount(2 * is_blank + happened, weights, minlength=4).reshape(2, 2)
        if node not in states and (name in before or association(counts.astype(float)) > _TELLING):
            states[node], inputs[node] = (
                FILLED_OR_BLANK,
                Input(blank_of=name, measurement=name, statistic=CHARTED),
            )
            parents[outcome.name] = [*parents[outcome.name], node]
    return Structure(states, parents, inputs)


def association(counts: Floats) -> Floats:
    """The likelihood-ratio statistic (G) of a table of counts, over its last two axes."""
    total = np.maximum(counts.sum(axis=(-2, -1), keepdims=True), 1e-300)
    expected = counts.sum(axis=-1, keepdims=True) * counts.sum(axis=-2, keepdims=True) / total
    statistic: Floats = 2 * rel_entr(counts, expected).sum(axis=(-2, -1))
    return statistic


def with_pairs(
    structure: Structure,
    cases: pd.DataFrame,
    weights: Floats,
    outcome: Logistic,
    priors: Sequence[Model],
) -> Structure:
    """With a node for each pair of findings whose odds ratios clearly do not just multiply.

    It is a child of the two and a parent of the outcome. A prior's pairs are kept.
    """
    states, parents, inputs = (
        dict(structure.states),
        dict(structure.parents),
        dict(structure.inputs),
    )
    plain = {
        name: own
        for name in outcome.parents
        if not (own := inputs.get(name, Input())).cuts and not own.is_derived
    }
    names = [name for name, own in plain.items() if own.statistic in ("", CHARTED)]
    before = [own.pair for prior in priors for own in prior.inputs.values() if own.pair]
    found = _interactions(structure, names, cases, weights, outcome)
    for pair in dict.fromkeys([*(pair for pair in before if set(pair) <= set(names)), *found]):
        if (node := " and ".join(pair)) not in states and sum(
            bool(own.pair) for own in inputs.values()
        ) < MOST_PAIRS:
            states[node], parents[node], inputs[node] = ("no", "yes"), pair, Input(pair=pair)
            parents[outcome.name] = [*parents[outcome.name], node]
    return Structure(states, parents, inputs)


def _interactions(
    structure: Structure, names: list[str], cases: pd.DataFrame, weights: Floats, outcome: Logistic
) -> list[tuple[str, ...]]:
    """The pairs that are associated differently in the cases with the event, the clearest first."""
    if len(names) < 2:
        return []
    codes = encode(cases, {name: structure.states[name] for name in (*names, outcome.name)})
    labels, event = codes[-1:, :][0], outcome.states.index(outcome.event)
    difference, variance = np.zeros((2, len(names), len(names)))
    for sign, label in (1, event), (-1, 1 - event):
        # No case counts as more than one, so that a heavy weight cannot pass for evidence.
        sample, _ = systematic_sample(np.minimum(weights, 1) * (labels == label), _SAMPLE)
        found = codes[:-1, sample]
        absent, present = (found == 0).astype(np.float32), (found > 0).astype(np.float32)
        cells = np.array(
            [
                a @ b.T
                for a, b in (
                    (absent, absent),
                    (present, present),
                    (absent, present),
                    (present, absent),
                )
            ],
            dtype=float,
        )
        cells *= min(1, weights[labels == label].sum() / max(len(sample), 1))
        difference += sign * np.tensordot([1, 1, -1, -1], np.log(cells + 0.5), 1)
        variance += (1 / (cells + 0.5)).sum(axis=0)
        if sign < 0:  # one finding may imply the other, as it does its own history
            variance[cells.min(axis=0) < 10] = np.inf
    one, other = np.triu_indices(len(names), 1)
    by_luck = 2 * ndtr(-np.abs(difference / np.sqrt(variance)))[one, other] * len(one)
    clearest = np.argsort(by_luck, kind="stable")[:MOST_PAIRS]
    return [
        tuple(sorted((names[one[n]], names[other[n]])))
        for n in clearest
        if by_luck[n] < _ANY_PAIR_BY_LUCK
    ]
