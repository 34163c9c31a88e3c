"""Patients' inputs and a site's model to what a ward reads of each."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.concept_maps import ConceptGraph
from fallrisk.scoring.bedside import Bedside
from fallrisk.scoring.run import BANDS
from fallrisk.training.record import FALLING, Training

MOST_REASONS = 3
# A finding is a reason if it accounts for at least this share of the patient's risk.
LEAST_SHARE = 0.03
# An assumption: the middle band starts at this share of the model's threshold.
MODERATE_FROM = 0.5


def scores_of(
    model: bn.Model, training: Training, bedside: Bedside, inputs: pd.DataFrame
) -> pd.DataFrame:
    """A row for each of `inputs`, which are states and `risk_before`. No row affects another."""
    risks = bn.predict(model, inputs, FALLING, interval=0.95)
    risk, graph = risks["risk"], training.graph
    level = (risk > training.threshold * MODERATE_FROM).astype(int) + (risk > training.threshold)
    band = level.map(dict(enumerate(BANDS))).where(risk.notna(), "")
    return risks[["risk", "lower", "upper"]].assign(
        alert=(risk > training.threshold).astype("boolean").where(risk.notna()),
        band=band,
        change=risk - inputs["risk_before"],
        reasons=_reasons(model, graph, inputs, risk),
        assess_next=_most_telling_blank(model, graph, inputs, bedside.assessments),
        precautions=bedside.documented(inputs),
        due=bedside.due(inputs.assign(band=band)),
        basis=training.basis,
        no_score=risks["reason"].astype("str").fillna(""),
    )


def _reasons(
    model: bn.Model, graph: ConceptGraph, table: pd.DataFrame, risk: pd.Series
) -> list[str]:
    """The findings that raise each risk most. Precautions and normal findings are never reasons."""
    added = bn.explain(model, table, FALLING)
    names = [name for name in added.columns if name in graph.concepts and name in table]
    states = np.column_stack(
        [pd.Categorical(table[n], graph.concepts[n].states).codes for n in names]
    )
    shares = np.where(states > 0, added[names].div(risk, axis=0), 0)

    for past, present in graph.histories.items():
        if past in names and present in names:
            # A history that only repeats today's finding is the same reason.
            then, now = names.index(past), names.index(present)
            repeats = states[:, then] == states[:, now]
            shares[repeats, now] += shares[repeats, then]
            shares[repeats, then] = 0

    def words(name: str, state: str) -> str:
        label = graph.concepts[name].label
        return label if state == "yes" else f"{label}: {state.replace('_', ' ')}"

    wording = [[words(name, state) for state in graph.concepts[name].states] for name in names]
    largest = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_REASONS]
    return [
        "; ".join(wording[n][states[row, n]] for n in order if shares[row, n] >= LEAST_SHARE)
        for row, order in enumerate(largest)
    ]


def _most_telling_blank(
    model: bn.Model, graph: ConceptGraph, table: pd.DataFrame, assessments: list[str]
) -> pd.Series:
    bits = bn.value_of_information(model, table, FALLING)
    labels = {name: graph.concepts[name].label for name in bits.columns if name in assessments}
    return bn.most_telling(bits[list(labels)]).map(labels).astype("str").fillna("")
