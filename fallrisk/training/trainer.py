"""A site's windows to its model."""

from datetime import timedelta

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools, Floats
from fallrisk.bn import Model, Structure, predict
from fallrisk.bn.learning import Learner, unfitted_outcome, with_pairs
from fallrisk.concept_maps import FALL, ConceptGraph
from fallrisk.errors import InputError
from fallrisk.etl import Windows
from fallrisk.notices import Notice
from fallrisk.training.compatibility import check_prior
from fallrisk.training.guidelines import collected, guideline_prior, strongest_parents
from fallrisk.training.inputs import StatisticReader, inputs_table
from fallrisk.training.metadata import FALLING, FallNode, source_of, with_metadata
from fallrisk.training.notices import TrainingNote
from fallrisk.training.recalibration import Recalibrator, with_odds_scaled
from fallrisk.training.selection import Selector
from fallrisk.training.thresholds import AlertRule, overlap


class Trainer:
    """Fits a site's model to all its windows or to some, preparing them again only if need be."""

    def __init__(
        self, windows: Windows, *, fall_node: FallNode = "logistic", prior: Model | None = None
    ) -> None:
        site = windows.site
        self._windows, self._logistic = windows, fall_node == "logistic"
        found = collected(site.graph, windows.table, site.settings.leave_out)
        self._graph, self._by_exception, self._notices = found
        _refuse_unlearnable(windows, len(self._graph.concepts))
        days = site.settings.schedule.length / timedelta(days=1)
        self._priors = [guideline_prior(self._graph, days)]
        if prior:
            check_prior(prior, windows)
            self._priors.insert(0, prior)
        self._selector = Selector(windows, self._graph.concepts, prior)
        self._prepared: tuple[Structure, Learner] | None = None
        self._last: Model | None = None

    def fit(self, weights: Bools | Floats) -> tuple[Model, Floats]:
        """A model from the windows that have weight, and its risk for every window."""
        return self._fit(self._learner(weights > 0)[0], weights)

    def risks(self, model: Model, windows: Windows) -> Floats:
        """Under a model that `fit` gave, for other windows of this site."""
        return predict(
            model, inputs_table(StatisticReader(windows), model, self._by_exception), FALLING
        )["risk"].to_numpy()

    def train(self, alerts: AlertRule) -> Model:
        """The model from every window, with its metadata."""
        windows, everything, self._last = self._windows, np.ones(len(self._windows.table)), None
        learner, notices = self._learner(everything > 0)
        model, risks = self._fit(learner, everything)
        model = learner.traced(model, everything, source_of(windows))
        used = _measurements_used(model, windows)
        return with_metadata(
            model,
            windows,
            self._graph,
            risks,
            alerts,
            [*self._notices, *notices],
            charting_site=windows.site.name,
            charted_by_exception=self._by_exception,
            measurements=used["label"].to_dict(),
            unmapped_codes=_unmapped_codes(used),
        )

    def _fit(self, learner: Learner, weights: Bools | Floats) -> tuple[Model, Floats]:
        # EM sets out from the last fit, which changes how soon it arrives and not where.
        start = self._last if self._logistic else None
        self._last = learner.fit(weights / overlap(self._windows), start=start)
        risks, labels = learner.risks(self._last, FALLING), self._windows.table[FALL].cat.codes
        if self._logistic or not (observed := weights @ (labels == 1).astype(float)):
            return self._last, risks
        # A table's thin rows lean on the prior, and would bring its base rate with them.
        model = with_odds_scaled(self._last, float(observed / (weights @ (risks * (labels >= 0)))))
        return model, learner.risks(model, FALLING)

    def _learner(self, chosen: Bools) -> tuple[Learner, list[Notice]]:
        windows, graph = self._windows, self._graph
        states = {name: concept.states for name, concept in graph.concepts.items()}
        parents = {name: graph.parents(name) for name in graph.concepts}
        if self._logistic:
            further, notices = self._selector.select(chosen)
            parents[FALL] += further.states
        else:
            further, notices = Structure({}, {}), []
            parents[FALL] = sorted(strongest_parents(graph, windows.table, chosen))
        structure = Structure(
            {**states, **further.states}, {**parents, **further.parents}, further.inputs
        )
        table = inputs_table(self._selector.reader, structure, self._by_exception)
        if self._logistic:
            weights, fall = chosen / overlap(windows), unfitted_outcome(structure, FALLING)
            structure = with_pairs(structure, table, weights, fall, self._priors)
        if not self._prepared or self._prepared[0] != structure:
            outcome = FALLING if self._logistic else None
            self._prepared = (
                structure,
                Learner(structure, table, outcome=outcome, group="patient", prior=self._priors),
            )
        return self._prepared[1], notices


def recalibrated(windows: Windows, model: Model, alerts: AlertRule) -> Model:
    """Another site's model as this site's own, with a local base rate, slope and threshold."""
    metadata = check_prior(model, windows)
    theirs = metadata.graph
    adopted, risks = Recalibrator(model, windows).fit(np.ones(len(windows.table), dtype=bool))
    concepts = {
        name: windows.site.graph.concepts.get(name, c) for name, c in theirs.concepts.items()
    }
    graph: ConceptGraph = theirs.model_copy(update={"concepts": concepts})
    charting = metadata.model_dump(
        include={"charting_site", "charted_by_exception", "measurements"}
    )
    charting["unmapped_codes"] = _unmapped_codes(_measurements_used(adopted, windows))
    return with_metadata(
        adopted, windows, graph, risks, alerts, [TrainingNote.RECALIBRATED()], **charting
    )


def _measurements_used(model: Model, windows: Windows) -> pd.DataFrame:
    about = windows.measurements.about
    return about[about.index.isin([own.measurement for own in model.inputs.values()])]


def _unmapped_codes(measurements: pd.DataFrame) -> list[tuple[str, ...]]:
    codes = measurements.loc[measurements["code"] != "", ["source", "system", "code"]]
    return list(codes.drop_duplicates().itertuples(index=False, name=None))


def _refuse_unlearnable(windows: Windows, concepts: int) -> None:
    site, labels = windows.site, windows.table[FALL]
    if concepts < 2:
        fault = "no window has any concept"
    elif site.settings.falls and not (labels == "yes").any():
        fault = f"`falls` is set, but none of the {labels.count():,} labelled windows has a fall"
    else:
        return
    raise InputError(f"{site.path}: {fault}. `fallrisk windows` shows what became of each record.")
