"""A model's numbers as tables that a person can read."""

from itertools import product

import numpy as np
import pandas as pd

from fallrisk.bn.model import Model

_Z_95 = 1.959964


def node_summary(model: Model) -> pd.DataFrame:
    """A row for each node: its place in the network, and how much data stands behind its table."""
    rows = []
    for name, node in model.network.items():
        cases = np.array(np.nan) if node.counts is None else node.counts.sum(axis=-1)
        rows.append(
            {
                "node": name,
                "group": model.groups.get(name, ""),
                "states": ", ".join(node.states),
                "parents": ", ".join(node.parents),
                "cases": cases.sum(),
                "complete": model.fit.complete[name] if model.fit else np.nan,
                "thinnest_row": cases.min(),
                "prior_strength": model.fit.prior_strength[name] if model.fit else np.nan,
            }
        )
    return pd.DataFrame(rows)


def node_table(model: Model, name: str) -> pd.DataFrame:
    """A node's table, a row for each combination of parents, with the data and prior behind it."""
    node = model.network[name]
    combinations = product(*(model.network[parent].states for parent in node.parents))
    given = pd.DataFrame(list(combinations), columns=list(node.parents))
    columns = [f"P({state})" for state in node.states]
    table = pd.DataFrame(node.table.reshape(len(given), -1), columns=columns)
    if node.experience is not None and node.counts is not None:
        table["cases"] = cases = node.counts.sum(axis=-1).ravel()
        table["prior_cases"] = np.maximum(np.ravel(node.experience) - cases, 0)
    elif node.experience is not None:
        table["experience"] = np.ravel(node.experience)
    return pd.concat([given, table], axis=1)


def odds_ratios(model: Model) -> pd.DataFrame:
    """The logistic outcome's odds in each state against the parent's first, the others held fixed.

    `lower` and `upper` bound a 95% credible interval. These are associations, not effects.
    """
    columns = ["node", "state", "against", "odds_ratio", "lower", "upper", "cases", "events"]
    if not (outcome := model.outcome):
        return pd.DataFrame(columns=columns)
    unknown = np.full(len(outcome.coefficients), np.nan)
    covariance = np.diag(unknown) if outcome.covariance is None else outcome.covariance
    seen, events = (unknown if c is None else c for c in (outcome.seen, outcome.events))
    rows = []
    for parent, span in outcome.spans(model.network).items():
        reference, *others = model.network[parent].states
        for n, state in enumerate(others, span.start + 1):
            pair, contrast = [span.start, n], np.array([-1, 1])
            spread = _Z_95 * np.sqrt(contrast @ covariance[np.ix_(pair, pair)] @ contrast)
            ratios = np.exp(contrast @ outcome.coefficients[pair] + np.array([0, -spread, spread]))
            rows.append((parent, state, reference, *ratios, seen[n], events[n]))
    return pd.DataFrame(rows, columns=columns)
