"""The falls to expect in each span, from models that never saw its patient."""

import numpy as np
import pandas as pd

from fallrisk import bn
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.bn.cases import systematic_sample
from fallrisk.concept_maps import FALL, ConceptGraph
from fallrisk.profiling.wards.case_mix import FIRST_DAY, PHASES
from fallrisk.progress import announce, within
from fallrisk.tables import categorical
from fallrisk.training import FALLING, guideline_prior, patient_folds

FOLDS = 5
_HOURS = 24
# Beyond these, more spans add time and next to no information.
_FEWEST_SPANS, _SPANS_FOR_EACH_FALL = 5_000, 30
# A phase's rate is drawn towards the overall one as if by this many falls, so none is ever zero.
_PRIOR_FALLS = 1


def expected_falls(spans: pd.DataFrame, states: pd.DataFrame, graph: ConceptGraph) -> Floats:
    """`spans` has patient, phase, days and falls, and `states` the graph's concepts."""
    falls, phase = spans["falls"].to_numpy(), spans["phase"].cat.codes.to_numpy()
    fold = patient_folds(spans["patient"], falls > 0, FOLDS, seed=0)
    # The first day's states are taken at its end, so they are no guide to what predicts a fall.
    later_days = (spans["phase"] != FIRST_DAY).to_numpy()
    expected = np.empty(len(spans))
    for n in range(FOLDS):
        training = fold != n
        with within(f"Expected falls, fold {n + 1} of {FOLDS}"):
            rough = spans["days"].to_numpy() * _rates(spans, states, graph, training & later_days)
        scales = _scales(falls[training], rough[training], phase[training])
        expected[~training] = (rough * scales[phase])[~training]
    return expected


def _rates(
    spans: pd.DataFrame, states: pd.DataFrame, graph: ConceptGraph, training: Bools
) -> Floats:
    """Every span's falls per day, by the fall model.

    Each fall is a case with the event, and each hour in hospital a case without. The model's odds
    are then falls per hour, however long a span is and however many falls it has.
    """
    if len(graph.concepts) < 2:
        return np.ones(len(spans))
    announce("Learning")
    fell = np.repeat(np.arange(len(spans)), spans["falls"].to_numpy() * training)
    size = max(_FEWEST_SPANS, _SPANS_FOR_EACH_FALL * len(fell))
    spared, hours = systematic_sample(spans["days"].to_numpy() * training * _HOURS, size)
    rows, labels = np.append(spared, fell), np.repeat([0, 1], [len(spared), len(fell)])
    cases = states.iloc[rows].reset_index(drop=True)
    cases[FALL] = categorical(labels, graph.concepts[FALL].states)
    cases["patient"] = spans["patient"].to_numpy()[rows]
    cases["counts as"] = np.append(hours, np.ones(len(fell)))
    prior = guideline_prior(graph, 1 / _HOURS)
    model = bn.fit(prior, cases, outcome=FALLING, group="patient", weight="counts as", prior=prior)
    risk = bn.predict(model, states)["risk"].to_numpy()
    rates: Floats = _HOURS * risk / (1 - risk)
    return rates


def _scales(falls: Ints, rough: Floats, phase: Ints) -> Floats:
    """By phase, what makes the expected falls add up to the observed."""
    observed, expected = (np.bincount(phase, part, len(PHASES)) for part in (falls, rough))
    overall = observed.sum() / expected.sum()
    scales: Floats = (observed + _PRIOR_FALLS) / (expected + _PRIOR_FALLS / overall)
    return scales
