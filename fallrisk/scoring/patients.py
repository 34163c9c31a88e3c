"""Each patient's inputs and a site's model to a risk, its band and its reasons."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.bn.cases import encode
from fallrisk.concept_maps import ConceptGraph
from fallrisk.etl.windows import CHANGE
from fallrisk.scoring.protocol import SiteProtocol
from fallrisk.scoring.run import BANDS
from fallrisk.training import FALLING, NUMBERS, ModelMetadata

MOST_REASONS = 3
# A finding is a reason if it accounts for at least this share of the patient's risk.
LEAST_SHARE = 0.03
# An assumption: the middle band starts at this share of the model's threshold.
MODERATE_FROM = 0.5


# Inputs that a run has if some assessment is overdue: which, and the risk if nothing had changed.
OVERDUE = ("overdue", "risk_if_unchanged")


class Reason(NamedTuple):
    node: str
    state: str


def score_patients(
    model: bn.Model, metadata: ModelMetadata, protocol: SiteProtocol, inputs: pd.DataFrame
) -> pd.DataFrame:
    """A row for each of `inputs`, the model's and `risk_before`. No row affects another."""
    risks = bn.predict(model, inputs, FALLING, interval=0.95)
    risk, (overdue, if_unchanged) = (
        risks["risk"],
        (inputs.reindex(columns=OVERDUE)[c] for c in OVERDUE),
    )
    # A patient who was overlooked must not look safer for it.
    starts = metadata.threshold * np.array([MODERATE_FROM, 1])
    own, level = (np.digitize(r, starts, right=True) for r in (risk, np.fmax(risk, if_unchanged)))
    band = pd.Series(np.take(BANDS, level), risk.index, "str").where(risk.notna(), "")
    found = [
        [_in_words(model, metadata, r) for r in row]
        for row in reasons(model, metadata.graph, inputs, risk)
    ]
    for row in np.flatnonzero(level > own):
        found[row].insert(
            0, f"Band kept until reassessed (overdue: {overdue.iloc[row].replace(';', ',')})"
        )
    return risks[["risk", "lower", "upper"]].assign(
        alert=(band == BANDS[-1]).astype("boolean").where(risk.notna()),
        band=band,
        change=risk - inputs["risk_before"],
        reasons=list(map("; ".join, found)),
        assess_next=_most_telling_blank(model, metadata.graph, inputs, protocol.assessments),
        precautions=protocol.documented(inputs),
        due=protocol.due(inputs.assign(band=band)),
        basis=metadata.basis,
        no_score=risks["reason"].astype("str").fillna(""),
    )


def _in_words(model: bn.Model, metadata: ModelMetadata, reason: Reason) -> str:
    if concept := metadata.graph.concepts.get(reason.node):
        state = reason.state.replace("_", " ")
        return concept.label if state == "yes" else f"{concept.label}: {state}"
    node = model.network[reason.node]
    shares = (
        node.table.reshape(-1, len(node.states)).mean(axis=0)
        if node.counts is None
        else node.counts.reshape(-1, len(node.states)).sum(axis=0)
    )
    position = node.states.index(reason.state)
    is_high = shares[:position].sum() > shares[position + 1 :].sum()
    side = ("low", "high") if node.input.statistic != CHANGE else ("falling", "rising")
    label = metadata.measurements[node.input.measurement]
    return f"{label}: {side[bool(is_high)]} ({node.input.statistic} {reason.state})"


def _most_telling_blank(
    model: bn.Model, graph: ConceptGraph, table: pd.DataFrame, assessments: list[str]
) -> pd.Series:
    if not (labels := {name: c.label for name, c in graph.concepts.items() if name in assessments}):
        return pd.Series("", table.index)
    bits = bn.value_of_information(model, table, FALLING)
    return (
        bn.most_telling(bits[[name for name in bits if name in labels]])
        .map(labels)
        .astype("str")
        .fillna("")
    )


def reasons(
    model: bn.Model, graph: ConceptGraph, table: pd.DataFrame, risk: pd.Series
) -> list[list[Reason]]:
    """The findings that raise each risk most.

    Precautions, normal findings, charting and codes that nobody has mapped are never reasons.
    """
    added, inputs = bn.explain(model, table, FALLING), model.inputs
    numbers = [name for name in added.columns if model.groups.get(name) == NUMBERS]
    names = [name for name in added.columns if name in graph.concepts and name in table] + numbers
    states = encode(table, {name: model.states[name] for name in names}, inputs)[:, :].T
    shares = np.where(
        states >= np.isin(names, numbers, invert=True), added[names].div(risk, axis=0), 0
    )

    for past, present in graph.histories.items():
        if past in names and present in names:
            # A history that only repeats today's finding is the same reason.
            then, now = names.index(past), names.index(present)
            repeats = states[:, then] == states[:, now]
            shares[repeats, now] += shares[repeats, then]
            shares[repeats, then] = 0
    for measurement in {inputs[name].measurement for name in numbers}:
        # So are a number's statistics. The one that adds the most speaks for them all.
        own = [n for n, name in enumerate(names) if inputs[name].measurement == measurement]
        strongest = np.eye(len(own))[shares[:, own].argmax(axis=1)]
        shares[:, own] = strongest * shares[:, own].sum(axis=1, keepdims=True)

    possible = [[Reason(name, state) for state in model.network[name].states] for name in names]
    largest = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_REASONS]
    return [
        [possible[n][states[row, n]] for n in order if shares[row, n] >= LEAST_SHARE]
        for row, order in enumerate(largest)
    ]
