"""The published study's protocol, one choice at a time. It is for comparison, and never for use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fallrisk import bn, metrics
from fallrisk.arrays import Bools, Floats
from fallrisk.evaluation.forecasts import Folds, Forecast
from fallrisk.evaluation.measures import core_measures
from fallrisk.evaluation.outcomes import Outcomes, Row, estimated
from fallrisk.training import FALLING, Trainer, falls_and_a_sample


def published_steps(
    folds: Folds, anchored: pd.DataFrame, local: Forecast, outcomes: Outcomes
) -> Iterator[Row]:
    yield _row("Default", local, outcomes)
    included = (
        folds.windows.table["stay"].isin(anchored["stay"].unique()).to_numpy()[folds.labelled]
    )
    yield _row("+ the study's exclusions", local.where(included), outcomes.where(included))

    windows = replace(folds.windows, table=anchored)
    folds, outcomes = Folds(windows, folds.design), Outcomes.of(windows, folds.design)
    trainer, step = Trainer(windows, fall_node=folds.design.fall_node), "Published protocol"
    forecast = folds.by_model(step, "local", trainer)
    yield _row("+ windows anchored on the fall, other days dropped", forecast, outcomes)

    fits = (_oversampled(folds, training) for training in folds.trainings)
    forecast = folds.forecast(f"{step}, oversampled", "local", fits)
    yield _row("+ falls oversampled in training", forecast, outcomes)

    weights = _balancing(folds.fell, folds.labelled)
    balanced = replace(outcomes, resamples=outcomes.resamples.weighted(weights))
    yield _row("+ measured on balanced data: the published protocol", forecast, balanced)


def _oversampled(folds: Folds, training: Bools) -> Floats:
    table = folds.windows.table
    cases, weights = falls_and_a_sample(folds.fell, training)
    trainer = Trainer(
        replace(folds.windows, table=table.iloc[cases]), fall_node=folds.design.fall_node
    )
    model = trainer.fit(weights * _balancing(folds.fell, training)[cases])[0]
    return bn.predict(model, table, FALLING)["risk"].to_numpy()


def _balancing(fell: Bools, chosen: Bools) -> Floats:
    """Weights under which the chosen windows are half falls."""
    return np.asarray(chosen * np.where(fell, (chosen & ~fell).sum() / (chosen & fell).sum(), 1))


def _row(step: str, forecast: Forecast, outcomes: Outcomes) -> Row:
    fell, resamples = outcomes.fell, outcomes.resamples
    rate, values = resamples.mean(fell)[0], core_measures(forecast, outcomes)
    scores = metrics.scoring_rules(fell, forecast.risk, resamples)
    constant = metrics.scoring_rules(fell, np.full(len(fell), rate), resamples)
    return {
        "step": step,
        **estimated(metrics.interval(values["auroc"]), "auroc"),
        "observed_over_expected": values["observed_over_expected"][0],
        "calibration_slope": metrics.CalibrationFits(fell, forecast.risk, resamples).slope()[0],
        "constant_log_loss": constant["log_loss"][0],
        **{name: scores[name][0] for name in ("log_loss", "spherical_payoff", "error_rate")},
    }
