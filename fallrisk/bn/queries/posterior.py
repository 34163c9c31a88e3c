"""Any node's probabilities, given any findings."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats, Ints
from fallrisk.bn.cases.evidence import encode, encode_findings, find_node
from fallrisk.bn.engine import Batch
from fallrisk.bn.model import Model
from fallrisk.errors import InputError

_BELIEFS_AT_ONCE = 2**23


def posterior(
    model: Model, findings: Mapping[str, object] | None = None, nodes: Sequence[str] = ()
) -> pd.DataFrame:
    """`node`, `state` and `probability`, for these nodes or else for all."""
    plain = model.plain
    codes = encode_findings(findings or {}, plain.states, plain.inputs)
    beliefs = possible_beliefs(plain, codes)[0]
    spans, nodes = state_spans(plain), [nodes] if isinstance(nodes, str) else nodes
    wanted = [find_node(node, spans) for node in nodes] or list(model.states)
    rows = [
        (node, state, probability)
        for node in wanted
        for state, probability in zip(plain.network[node].states, beliefs[spans[node]], strict=True)
    ]
    return pd.DataFrame(rows, columns=["node", "state", "probability"])


def posteriors(model: Model, cases: pd.DataFrame, node: str) -> pd.DataFrame:
    """For each case, a column for each of the node's states. Its own column is no evidence."""
    plain = model.plain
    node = find_node(node, plain.states)
    codes, span = (
        encode(cases, plain.states, plain.inputs, withheld=[node]),
        state_spans(plain)[node],
    )
    result = np.empty((len(cases), span.stop - span.start))
    for part in belief_parts(plain, len(cases)):
        result[part] = Batch(plain.tree, codes[:, part]).beliefs(plain.potentials)[0][:, span]
    return pd.DataFrame(result, index=cases.index, columns=list(plain.states[node]))


def possible_beliefs(model: Model, codes: Ints) -> Floats:
    beliefs, log_evidence = Batch(model.tree, codes).beliefs(model.potentials)
    if (log_evidence == -np.inf).any():
        raise InputError("The model holds these findings to be impossible together. Remove one.")
    return beliefs


def state_spans(model: Model) -> dict[str, slice]:
    """Where each node's states are in a row of beliefs."""
    starts = model.tree.state_starts.tolist()
    return {name: slice(*starts[n : n + 2]) for n, name in enumerate(model.network)}


def belief_parts(model: Model, cases: int) -> list[slice]:
    """Runs of cases whose beliefs fit in memory together."""
    size = _BELIEFS_AT_ONCE // int(model.tree.state_starts[-1])
    return [slice(start, start + size) for start in range(0, cases, size)]
