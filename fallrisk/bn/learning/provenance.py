"""Recording which cases, and how many patients, stand behind a fitted model."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk.arrays import Ints
from fallrisk.bn.cases.lineage import Lineage, Source, refuse_repeats
from fallrisk.bn.engine import Codes
from fallrisk.bn.learning.tally import MOST_PATIENTS, patients, tally
from fallrisk.bn.logistic import Tilt
from fallrisk.bn.model import Model
from fallrisk.bn.network import Network
from fallrisk.tables import as_text, required_column

# Fewer findings than this may well repeat by chance, and their digest could be undone by guessing.
_LEAST_FOR_A_DIGEST = 2_000


def patient_numbers(cases: pd.DataFrame, group: str | None) -> Ints:
    """In order of id, so that the order of rows does not matter. A row with no id stands alone."""
    rows = np.arange(len(cases), dtype=np.int32)
    if group is None:
        return rows
    ids = as_text(required_column(cases, group))
    rank = np.append(ids.categories.argsort().argsort(), 0).astype(np.int32)
    return np.where(ids.codes < 0, rows + len(rank), rank[ids.codes])


def with_lineage(
    model: Model, codes: Codes, labels: Ints, patient: Ints, priors: Sequence[Model], source: Source
) -> Model:
    """`patient` is -1 for a case that was not used."""
    tree, outcome, used = model.tree, model.outcome, patient >= 0
    totals = tally(tree, codes, used.astype(np.float64)).states
    if totals.sum() >= _LEAST_FOR_A_DIGEST:
        summary = np.sort(np.append(totals, np.bincount(labels[used] + 1)))
        source = replace(source, digest=hashlib.sha256(summary[summary > 0].tobytes()).hexdigest())
    inherited = tuple(earlier for prior in priors for earlier in prior.lineage.everything)
    refuse_repeats([source], inherited, "Use a model that has not learned from them.")

    if outcome:
        happened = np.flatnonzero(used & (labels == outcome.states.index(outcome.event)))
        by_state = patients(tree, codes[:, happened], patient[happened], by_state=True)
        in_all = min(len(np.unique(patient[happened])), MOST_PATIENTS)
        by_weight = np.append(in_all, by_state[Tilt(model.network, outcome.parents).states])
        outcome, patient = replace(outcome, patients=by_weight), patient.copy()
        patient[happened] = -1
    by_cell = zip(model.network.values(), tree.tables(patients(tree, codes, patient)), strict=True)
    network = Network(replace(node, patients=cells) for node, cells in by_cell)
    lineage = Lineage((source,) if used.any() else (), inherited)
    return replace(model, network=network, outcome=outcome, lineage=lineage)
