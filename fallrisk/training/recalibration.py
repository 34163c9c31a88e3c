"""Another site's model on this site's scale: the same findings, a new base rate and spread."""

from dataclasses import replace

from scipy.optimize import brentq
from scipy.special import expit

from fallrisk.arrays import Bools, Floats
from fallrisk.bn import Lineage, Model, Network
from fallrisk.bn.queries import Target
from fallrisk.concept_maps import FALL
from fallrisk.errors import InputError
from fallrisk.etl import Windows
from fallrisk.metrics import calibration_line
from fallrisk.training.inputs import model_inputs
from fallrisk.training.metadata import source_of
from fallrisk.training.thresholds import overlap

# An assumption: the standard deviation of the slope around 1, which steadies it on few falls.
_SLOPE_SPREAD = 0.3


class Recalibrator:
    """Scales all of a logistic fall node's weights by one factor, and sets its intercept."""

    def __init__(self, model: Model, windows: Windows) -> None:
        if not model.outcome:
            raise InputError("Only a logistic fall node can be recalibrated. Use it as a prior.")
        self._model, self._outcome, target = model, model.outcome, Target(model)
        self._batch = target.batch(target.encode(model_inputs(model, windows)), keep=True)
        self._log_odds = target.log_odds(self._batch)
        self._windows = windows
        self._labels = windows.table[FALL].cat.codes.to_numpy()

    def fit(self, training: Bools) -> tuple[Model, Floats]:
        """The model, and its risk for every window."""
        known = training & (self._labels >= 0)
        fell = self._labels[known] == 1
        if not fell.any():
            raise InputError("Recalibrating needs local falls. Use the model as it is.")
        spread = _SLOPE_SPREAD / overlap(self._windows) ** 0.5
        slope = calibration_line(fell, self._log_odds[known], spread).slope
        scaled = replace(self._outcome, coefficients=self._outcome.coefficients * slope)
        log_odds = Target(Model(self._model.network, scaled)).log_odds(self._batch)
        shift = brentq(lambda by: expit(log_odds[known] + by).sum() - fell.sum(), -80, 80)
        scaled.coefficients[0] += shift
        # It has no counts of its own to share or pool, but these patients have shaped it.
        outcome = replace(scaled, patients=None, information=None, pull=None)
        network = Network(replace(node, patients=None) for node in self._model.network.values())
        lineage = Lineage(inherited=(*self._model.lineage.everything, source_of(self._windows)))
        model = replace(self._model, network=network, outcome=outcome, lineage=lineage)
        return model, expit(log_odds + shift)


def with_odds_scaled(model: Model, factor: float) -> Model:
    """A model whose fall node is a plain table, with the odds in every row multiplied."""
    table = model.network[FALL].table * [1, factor]
    fall = replace(model.network[FALL], table=table / table.sum(axis=-1, keepdims=True))
    return replace(model, network=Network({**model.network, FALL: fall}.values()))
