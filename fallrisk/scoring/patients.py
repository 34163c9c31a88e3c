"""Each patient's inputs and a site's model to a risk, its band and its reasons."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.concept_maps import ConceptGraph
from fallrisk.scoring.protocol import SiteProtocol
from fallrisk.scoring.run import BANDS
from fallrisk.training import FALLING, ModelMetadata

MOST_REASONS = 3
# A finding is a reason if it accounts for at least this share of the patient's risk.
LEAST_SHARE = 0.03
# An assumption: the middle band starts at this share of the model's threshold.
MODERATE_FROM = 0.5


class Reason(NamedTuple):
    concept: str
    state: str


def score_patients(
    model: bn.Model, metadata: ModelMetadata, protocol: SiteProtocol, inputs: pd.DataFrame
) -> pd.DataFrame:
    """A row for each of `inputs`, which are states and `risk_before`. No row affects another."""
    risks = bn.predict(model, inputs, FALLING, interval=0.95)
    risk, concepts = risks["risk"], metadata.graph.concepts
    level = (risk > metadata.threshold * MODERATE_FROM).astype(int) + (risk > metadata.threshold)
    band = level.map(dict(enumerate(BANDS))).where(risk.notna(), "")
    bits = bn.value_of_information(model, inputs, FALLING)
    labels = {name: concepts[name].label for name in bits.columns if name in protocol.assessments}

    def words(reason: Reason) -> str:
        label = concepts[reason.concept].label
        return label if reason.state == "yes" else f"{label}: {reason.state.replace('_', ' ')}"

    return risks[["risk", "lower", "upper"]].assign(
        alert=(risk > metadata.threshold).astype("boolean").where(risk.notna()),
        band=band,
        change=risk - inputs["risk_before"],
        reasons=["; ".join(map(words, r)) for r in reasons(model, metadata.graph, inputs, risk)],
        assess_next=bn.most_telling(bits[list(labels)]).map(labels).astype("str").fillna(""),
        precautions=protocol.documented(inputs),
        due=protocol.due(inputs.assign(band=band)),
        basis=metadata.basis,
        no_score=risks["reason"].astype("str").fillna(""),
    )


def reasons(
    model: bn.Model, graph: ConceptGraph, table: pd.DataFrame, risk: pd.Series
) -> list[list[Reason]]:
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

    possible = [[Reason(name, state) for state in graph.concepts[name].states] for name in names]
    largest = np.argsort(-shares, axis=1, kind="stable")[:, :MOST_REASONS]
    return [
        [possible[n][states[row, n]] for n in order if shares[row, n] >= LEAST_SHARE]
        for row, order in enumerate(largest)
    ]
