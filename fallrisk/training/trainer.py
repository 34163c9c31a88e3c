"""A site's windows to its model."""

from datetime import timedelta

import numpy as np

from fallrisk.arrays import Bools, Floats
from fallrisk.bn import Model, Structure
from fallrisk.bn.learning import Learner
from fallrisk.concept_maps import FALL, ConceptGraph
from fallrisk.errors import InputError
from fallrisk.etl import Windows
from fallrisk.training.compatibility import check_prior
from fallrisk.training.guidelines import collected, guideline_prior, strongest_parents
from fallrisk.training.metadata import FALLING, FallNode, source_of, with_metadata
from fallrisk.training.notices import TrainingNote
from fallrisk.training.recalibration import Recalibrator, with_odds_scaled
from fallrisk.training.thresholds import AlertRule, overlap


class Trainer:
    """Fits a site's model to all its windows or to some, preparing them only once."""

    def __init__(
        self, windows: Windows, *, fall_node: FallNode = "logistic", prior: Model | None = None
    ) -> None:
        site = windows.site
        self._windows, self._logistic = windows, fall_node == "logistic"
        self._graph, self._notices = collected(site.graph, windows.table)
        _refuse_unlearnable(windows, len(self._graph.concepts))
        days = site.settings.schedule.length / timedelta(days=1)
        self._priors = [guideline_prior(self._graph, days)]
        if prior:
            check_prior(prior, windows)
            self._priors.insert(0, prior)
        self._learner: tuple[list[str], Learner] | None = None
        self._last: Model | None = None

    def fit(self, weights: Bools | Floats) -> tuple[Model, Floats]:
        """A model from the windows that have weight, and its risk for every window."""
        learner = self._learner_for(weights > 0)
        # EM sets out from the last fit, which changes how soon it arrives and not where.
        start = self._last if self._logistic else None
        self._last = learner.fit(weights / overlap(self._windows), start=start)
        risks, labels = learner.risks(self._last, FALLING), self._windows.table[FALL].cat.codes
        if self._logistic or not (observed := weights @ (labels == 1).astype(float)):
            return self._last, risks
        # A table's thin rows lean on the prior, and would bring its base rate with them.
        model = with_odds_scaled(self._last, float(observed / (weights @ (risks * (labels >= 0)))))
        return model, learner.risks(model, FALLING)

    def train(self, alerts: AlertRule) -> Model:
        """The model from every window, with its metadata."""
        everything, self._last = np.ones(len(self._windows.table)), None
        model, risks = self.fit(everything)
        model = self._learner_for(everything > 0).traced(
            model, everything, source_of(self._windows)
        )
        return with_metadata(model, self._windows, self._graph, risks, alerts, self._notices)

    def _learner_for(self, chosen: Bools) -> Learner:
        graph, table = self._graph, self._windows.table
        parents = {name: graph.parents(name) for name in graph.concepts}
        if not self._logistic:
            parents[FALL] = sorted(strongest_parents(graph, table, chosen))
        if not self._learner or self._learner[0] != parents[FALL]:
            structure = Structure({name: c.states for name, c in graph.concepts.items()}, parents)
            outcome = FALLING if self._logistic else None
            learner = Learner(
                structure, table, outcome=outcome, group="patient", prior=self._priors
            )
            self._learner = parents[FALL], learner
        return self._learner[1]


def recalibrated(windows: Windows, model: Model, alerts: AlertRule) -> Model:
    """Another site's model as this site's own, with a local base rate, slope and threshold."""
    theirs = check_prior(model, windows).graph
    adopted, risks = Recalibrator(model, windows).fit(np.ones(len(windows.table), dtype=bool))
    concepts = {
        name: windows.site.graph.concepts.get(name, c) for name, c in theirs.concepts.items()
    }
    graph: ConceptGraph = theirs.model_copy(update={"concepts": concepts})
    return with_metadata(adopted, windows, graph, risks, alerts, [TrainingNote.RECALIBRATED()])


def _refuse_unlearnable(windows: Windows, concepts: int) -> None:
    site, labels = windows.site, windows.table[FALL]
    if concepts < 2:
        fault = "no window has any concept"
    elif site.settings.falls and not (labels == "yes").any():
        fault = f"`falls` is set, but none of the {labels.count():,} labelled windows has a fall"
    else:
        return
    raise InputError(f"{site.path}: {fault}. `fallrisk windows` shows what became of each record.")
