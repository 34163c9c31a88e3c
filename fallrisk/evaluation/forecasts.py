"""Forecasts for held-out patients: by the local model, comparators and external models."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import tee
from typing import Literal, Self

import numpy as np
from threadpoolctl import threadpool_limits

from fallrisk import bn
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.cluster import current_client, in_tasks
from fallrisk.compiled import in_threads
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.evaluation.design import Design
from fallrisk.progress import announce, within
from fallrisk.training import (
    FALLING,
    Comparators,
    FallNode,
    Recalibrator,
    Trainer,
    constant_risks,
    metadata_of,
    model_inputs,
    patient_folds,
    tool_alerts,
    tool_risks,
)

LOCAL = "Local model"
# As stored in the results, where a comparator is a "rival". The last three are external models.
ForecastKind = Literal["local", "rival", "tool", "constant", "frozen", "recalibrated", "refitted"]


@dataclass(frozen=True)
class Forecast:
    """An entry for each of a site's windows."""

    name: str
    kind: ForecastKind
    risk: Floats
    # What it orders patients by. For a tool that is its total, not a risk that varies by fold.
    rank: Floats
    alert: Bools
    origin: str = ""  # the site that an external model is from

    def where(self, chosen: Bools) -> Self:
        return replace(
            self, risk=self.risk[chosen], rank=self.rank[chosen], alert=self.alert[chosen]
        )


class Folds:
    """A site's patients, dealt once so that every forecast is tried on the same ones."""

    def __init__(self, windows: Windows, design: Design) -> None:
        self.windows, self.design = windows, design
        labels = windows.table[FALL]
        self.fell, self.labelled = (labels == "yes").to_numpy(), labels.notna().to_numpy()
        self.fold: Ints = patient_folds(
            windows.table["patient"], self.fell, design.folds, design.seed
        )

    @property
    def trainings(self) -> list[Bools]:
        return [self.fold != n for n in range(self.design.folds)]

    def forecast(self, name: str, kind: ForecastKind, fits: Iterator[Floats]) -> Forecast:
        """`fits` gives a risk for every window, learned from each of the `trainings` in turn."""
        risk, alert = np.empty(len(self.fold)), np.empty(len(self.fold), dtype=bool)
        for n, training in enumerate(self.trainings, 1):
            with within(f"{name}, fold {n} of {self.design.folds}"):
                announce("Fitting")
                risks = next(fits)
            threshold = self.design.alerts.threshold(self.windows, risks, training)
            risk[~training], alert[~training] = risks[~training], risks[~training] > threshold
        return Forecast(name, kind, risk, risk, alert)

    def by_model(self, name: str, kind: ForecastKind, learner: Trainer | Recalibrator) -> Forecast:
        """A fold sets out from the last one's fit, so they must stay in order, in one task."""
        return self.forecast(name, kind, (learner.fit(rows)[1] for rows in self.trainings))


def model_updates(folds: Folds, external: bn.Model) -> Iterator[Forecast]:
    """Another site's model: unchanged, recalibrated, and as the prior of a local one."""
    windows, metadata = folds.windows, metadata_of(external)
    refitter = Trainer(windows, fall_node=folds.design.fall_node, prior=external)
    name = f"From {metadata.site}"
    risk = bn.predict(external, model_inputs(external, windows), FALLING)["risk"].to_numpy()
    updates = [Forecast(f"{name}, frozen", "frozen", risk, risk, risk > metadata.threshold)]
    if external.outcome:
        recalibrator = Recalibrator(external, windows)
        updates.append(folds.by_model(f"{name}, recalibrated", "recalibrated", recalibrator))
    updates.append(folds.by_model(f"{name}, refitted", "refitted", refitter))
    return (replace(update, origin=metadata.site) for update in updates)


def other_fall_node(folds: Folds) -> Iterator[Forecast]:
    other: FallNode = "table" if folds.design.fall_node == "logistic" else "logistic"
    name = "Plain-table fall node" if other == "table" else "Logistic fall node"
    yield folds.by_model(name, "rival", Trainer(folds.windows, fall_node=other))


def comparators(folds: Folds, concepts: list[str]) -> list[Forecast]:
    """Other ways to learn from the same windows."""
    work, trainings = partial(_ridge_and_boosting, folds.windows, concepts), folds.trainings
    # These fits are small, so a fold to a core is quicker.
    with threadpool_limits(1), _without_thread_noise():
        fits = in_tasks(work, trainings) if current_client() else in_threads(work, trainings)
        first, second = tee(fits)
        return [
            folds.forecast("Ridge logistic", "rival", (ridge for ridge, _ in first)),
            folds.forecast("Gradient boosting", "rival", (boosting for _, boosting in second)),
        ]


@contextmanager
def _without_thread_noise() -> Iterator[None]:
    """In threads, scikit-learn races on the warning filters, and then warns of itself."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    for warning in caught:
        if "sklearn.utils.parallel" not in str(warning.message):
            warnings.warn(warning.message, stacklevel=1)


def _ridge_and_boosting(
    windows: Windows, concepts: list[str], training: Bools
) -> tuple[Floats, Floats]:
    with threadpool_limits(1):  # a worker's limit is its own, and OpenMP's is each thread's own
        learners = Comparators(windows, concepts, training)
        return learners.ridge(), learners.boosting()


def baselines(folds: Folds) -> Iterator[Forecast]:
    """The bedside tool, if there is one, and the same risk for everyone."""
    windows, fell = folds.windows, folds.fell
    trainings = [rows & folds.labelled for rows in folds.trainings]
    if windows.tool and windows.table["tool_score"].count():
        score = windows.table["tool_score"].to_numpy()
        name = windows.site.graph.concepts[windows.tool].label
        tool = folds.forecast(name, "tool", map(partial(tool_risks, score, fell), trainings))
        yield replace(tool, rank=np.nan_to_num(score, nan=-1), alert=tool_alerts(windows))
    constant = folds.forecast("Constant", "constant", map(partial(constant_risks, fell), trainings))
    yield replace(constant, rank=np.zeros(len(fell)), alert=np.zeros(len(fell), dtype=bool))
