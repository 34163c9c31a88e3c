"""Sensitivity to findings, as Netica defines it: what one more finding would tell about a node."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import entr, rel_entr, softmax

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.evidence import encode_findings, find_node
from fallrisk.bn.cases.sampling import systematic_sample
from fallrisk.bn.engine import BLANK, Batch
from fallrisk.bn.model import Model
from fallrisk.bn.queries.posterior import possible_beliefs, state_spans
from fallrisk.errors import InputError

# A group with more combinations of states than this is measured on a sample of them.
MOST_COMBINATIONS = 2**17
# Each node costs a pass over the sample, so a group of many nodes gets a smaller one.
_MANY_NODES, _SMALL_SAMPLE = 20, 2**10
Findings = Mapping[str, object] | None


def sensitivity(model: Model, node: str, findings: Findings = None) -> pd.DataFrame:
    """How much each other node would tell about `node`, after the findings already known.

    Entropy reduction is in bits. Variance reduction needs numbers for the node's states: its
    levels, or 0 and 1 for two states. Each comes with its percentage of the whole.
    """
    others = {other: [other] for other in model.states if other != find_node(node, model.states)}
    table = group_sensitivity(model, node, findings, others)
    return table.drop(columns="exact").rename(columns={"group": "node"})


def group_sensitivity(
    model: Model,
    node: str,
    findings: Findings = None,
    groups: Mapping[str, Sequence[str]] | None = None,
) -> pd.DataFrame:
    """As `sensitivity`, for all of a group's nodes together. By default, the model's own groups."""
    plain = model.plain
    names, node = list(plain.states), find_node(node, plain.states)
    known = encode_findings(findings or {}, plain.states, plain.inputs)
    if known[names.index(node), 0] != BLANK:
        raise InputError(f"{node!r} is among the findings, so nothing is left to learn about it.")
    before = possible_beliefs(plain, known)[0, state_spans(plain)[node]]
    levels = plain.network[node].levels or ((0, 1) if len(before) == 2 else None)
    values = np.array(levels or [np.nan] * len(before), dtype=float)
    entropy, variance = entr(before).sum() / np.log(2), before @ (values - before @ values) ** 2

    rows = []
    for name, members in (_own_groups(model, node) if groups is None else groups).items():
        positions = [names.index(find_node(member, names)) for member in members]
        unknown = [n for n in positions if known[n, 0] == BLANK and names[n] != node]
        cases, weights, exact = _combinations(plain, known, unknown)
        after = softmax(_with_each_state(plain, cases, names.index(node))[1], axis=1)
        bits = max(weights @ rel_entr(after, before).sum(axis=1) / np.log(2), 0)
        rows.append((name, bits, weights @ ((after - before) @ values) ** 2, exact))
    columns = ["group", "entropy_reduction", "variance_reduction", "exact"]
    table = pd.DataFrame(rows, columns=columns)
    table.insert(2, "entropy_percent", 100 * table["entropy_reduction"] / entropy)
    table.insert(4, "variance_percent", 100 * table["variance_reduction"] / variance)
    table = table.sort_values("entropy_reduction", ascending=False, kind="stable")
    table = table.reset_index(drop=True)
    table.attrs = {"entropy": float(entropy), "variance": float(variance)}
    return table


def _own_groups(model: Model, without: str) -> dict[str, list[str]]:
    if not model.groups:
        raise InputError("This model's nodes have no groups. A model from `fallrisk train` has.")
    groups: dict[str, list[str]] = {}
    for name, group in model.groups.items():
        if name != without:
            groups.setdefault(group, []).append(name)
    return groups


def _with_each_state(model: Model, cases: Ints, node: int) -> tuple[Ints, Floats]:
    """Each case once for each state of a node, and their log probabilities, a row for each case."""
    size = model.tree.sizes[node]
    extended = np.repeat(cases, size, axis=1)
    extended[node] = np.tile(np.arange(size), cases.shape[1])
    return extended, Batch(model.tree, extended).log_evidence(model.potentials).reshape(-1, size)


def _combinations(model: Model, known: Ints, nodes: list[int]) -> tuple[Ints, Floats, bool]:
    """The ways that these nodes could turn out, their probabilities, and whether that is all."""
    cases, weights, exact = known, np.ones(1), True
    most = MOST_COMBINATIONS if len(nodes) <= _MANY_NODES else _SMALL_SAMPLE
    for node in nodes:
        cases, log_evidence = _with_each_state(model, cases, node)
        weights = (weights[:, np.newaxis] * softmax(log_evidence, axis=1)).ravel()
        exact &= bool(np.count_nonzero(weights) <= most)
        chosen, weights = systematic_sample(weights, most)
        cases = cases[:, chosen]
    return cases, weights, exact
