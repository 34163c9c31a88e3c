"""Parents that the cases add to a logistic outcome: blanks that tell something, and pairs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr, rel_entr

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.bn.cases.evidence import encode
from fallrisk.bn.cases.inputs import CHARTED, FILLED_OR_BLANK, Input
from fallrisk.bn.cases.sampling import systematic_sample
from fallrisk.bn.engine import BLANK
from fallrisk.bn.learning.structure import Structure
from fallrisk.bn.logistic import Logistic
from fallrisk.bn.model import Model
from fallrisk.compiled import one_blas_thread

MOST_PAIRS = 5
# The chance that any of the pairs is taken by luck.
_ANY_PAIR_BY_LUCK = 0.02
_SAMPLE = 10_000
_ALIKE = 0.5  # a correlation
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
    states, parents, inputs = _copies(structure)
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
    states, parents, inputs = _copies(structure)
    plain = {
        name: own
        for name in outcome.parents
        if not (own := inputs.get(name, Input())).cuts and not own.is_derived
    }
    names = [name for name, own in plain.items() if own.statistic in ("", CHARTED)]
    before = [own.pair for prior in priors for own in prior.inputs.values() if own.pair]
    found = _interactions(structure, names, cases, weights, outcome)
    room = MOST_PAIRS - sum(bool(own.pair) for own in inputs.values())
    for pair in dict.fromkeys([*(pair for pair in before if set(pair) <= set(names)), *found]):
        if room > 0 and (node := " and ".join(pair)) not in states:
            states[node], parents[node], inputs[node] = ("no", "yes"), pair, Input(pair=pair)
            parents[outcome.name] = [*parents[outcome.name], node]
            room -= 1
    return Structure(states, parents, inputs)


def _copies(
    structure: Structure,
) -> tuple[dict[str, Sequence[str]], dict[str, Sequence[str]], dict[str, Input]]:
    return dict(structure.states), dict(structure.parents), dict(structure.inputs)


def _interactions(
    structure: Structure, names: list[str], cases: pd.DataFrame, weights: Floats, outcome: Logistic
) -> list[tuple[str, ...]]:
    """The pairs that are associated differently in the cases with the event, the clearest first."""
    if len(names) < 2:
        return []
    codes = encode(cases, {name: structure.states[name] for name in (*names, outcome.name)})
    labels, event = codes[-1:, :][0], outcome.states.index(outcome.event)

    def sampled(label: int) -> tuple[Ints, Floats]:
        # No case counts as more than one, so that a heavy weight cannot pass for evidence.
        sample, _ = systematic_sample(np.minimum(weights, 1) * (labels == label), _SAMPLE)
        scale = min(1, weights[labels == label].sum() / max(len(sample), 1))
        return (found := codes[:-1, sample]), scale * _two_by_two(found)

    (_, within), (usual, without) = sampled(event), sampled(1 - event)
    log_ratios = np.log(within + 0.5) - np.log(without + 0.5)
    difference = np.tensordot([1, -1, -1, 1], log_ratios, 1)
    variance = (1 / (within + 0.5) + 1 / (without + 0.5)).sum(axis=0)
    variance[without.min(axis=0) < 10] = np.inf  # one may imply the other, as it does its history
    one, other = np.triu_indices(len(names), 1)
    by_luck = 2 * ndtr(-np.abs(difference / np.sqrt(variance)))[one, other] * len(one)

    chosen: dict[tuple[str, ...], Bools] = {}
    for n in np.argsort(by_luck, kind="stable")[: (by_luck < _ANY_PAIR_BY_LUCK).sum()]:
        has_both = (usual[one[n]] > 0) & (usual[other[n]] > 0)
        # A pair that is nearly another, such as the same two findings' histories, adds nothing.
        if all(np.corrcoef(has_both, taken)[0, 1] < _ALIKE for taken in chosen.values()):
            chosen[tuple(sorted((names[one[n]], names[other[n]])))] = has_both
        if len(chosen) == MOST_PAIRS:
            break
    return list(chosen)


def _two_by_two(codes: Ints) -> Floats:
    """For every pair of rows, the cases with neither finding, the second, the first, and both."""
    sides = np.concatenate([codes == 0, codes > 0]).astype(np.float32)
    with one_blas_thread:
        counts = (sides @ sides.T).reshape(2, len(codes), 2, len(codes))
    return counts.transpose(0, 2, 1, 3).reshape(4, len(codes), len(codes)).astype(float)
