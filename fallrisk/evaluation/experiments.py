"""The tables that need fits of their own: learning curves, and the published study's protocol."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fallrisk import bn, metrics
from fallrisk.arrays import Bools, Floats
from fallrisk.compiled import in_threads
from fallrisk.evaluation.forecasts import Folds, Forecast
from fallrisk.evaluation.measures import Outcomes, Row, core_measures, estimated
from fallrisk.progress import within
from fallrisk.training import Trainer, falls_and_a_sample, metadata_of

SIZES = 10, 25, 50, 100
_MOST_PARTS = 5


def learning_curve(
    folds: Folds, prior: bn.Model | None, forecasts: Sequence[Forecast], outcomes: Outcomes
) -> Iterator[Row]:
    """How many local falls a site needs, with an external model as its prior or without.

    AUROC is taken within each held-out part, since a few falls set its base rate by chance.
    """
    parts = [folds.fold % _MOST_PARTS == n for n in range(min(folds.design.folds, _MOST_PARTS))]
    parts = [part for part in parts if folds.fell[part].any()]
    counted = folds.windows.table["falls"].to_numpy()
    available = min(int(counted[~part].sum()) for part in parts)
    every_fall = round(counted.sum() * (1 - 1 / folds.design.folds))

    def point(origin: str, falls: int, rank: Floats) -> Row:
        held_out = [part[folds.labelled] for part in parts]
        by_part = [_auroc(rank[part], outcomes.where(part)) for part in held_out]
        mean = metrics.ratio(np.nansum(by_part, axis=0), np.isfinite(by_part).sum(axis=0))
        return {"origin": origin, "local_falls": falls} | estimated(mean)

    origin = metadata_of(prior).site if prior else ""
    ends = {f.kind: f.rank for f in forecasts if f.origin == origin}
    if prior:
        yield point(origin, 0, ends["frozen"])
    for falls in (size for size in SIZES if size < available):
        with within(f"Learning curve, {falls} falls"):
            yield point(
                origin, falls, _risks_from_few_falls(folds, parts, falls, prior)[folds.labelled]
            )
    yield point(origin, every_fall, ends["refitted" if prior else "local"])


def _auroc(rank: Floats, outcomes: Outcomes) -> Floats:
    return metrics.ranking_measures(outcomes.fell, rank, outcomes.resamples)["auroc"]


def _risks_from_few_falls(
    folds: Folds, parts: list[Bools], falls: int, prior: bn.Model | None
) -> Floats:
    windows, table = folds.windows, folds.windows.table
    patient, risk = table["patient"].cat.codes.to_numpy(), np.zeros(len(table))
    for n, held_out in enumerate(parts):
        # The same draw for every size and prior, so that the curves are paired.
        turn = np.random.default_rng([folds.design.seed, n]).random(patient.max() + 1)[patient]
        turns_of_falls = np.sort(np.repeat(turn, table["falls"].to_numpy() * ~held_out))
        chosen = ~held_out & (turn <= turns_of_falls[falls - 1])
        few = replace(windows, table=table[chosen])
        trainer = Trainer(few, fall_node=folds.design.fall_node, prior=prior)
        model = trainer.fit(np.ones(len(few.table)))[0]
        risk[held_out] = trainer.risks(model, windows)[held_out]
    return risk


def published_steps(
    folds: Folds, anchored: pd.DataFrame, local: Forecast, outcomes: Outcomes
) -> Iterator[Row]:
    """The published protocol, one choice at a time. It is for comparison, and never for use."""
    yield _row("Default", local, outcomes)
    stays = folds.windows.table["stay"]
    included = stays.isin(anchored["stay"].unique()).to_numpy()[folds.labelled]
    yield _row("+ the study's exclusions", local.where(included), outcomes.where(included))

    assert folds.windows.published_measurements, "they are built with the published windows"
    windows = replace(
        folds.windows, table=anchored, measurements=folds.windows.published_measurements
    )
    folds, outcomes = Folds(windows, folds.design), Outcomes.of(windows, folds.design)
    trainer, step = Trainer(windows, fall_node=folds.design.fall_node), "Published protocol"
    forecast = folds.by_model(step, "local", trainer)
    yield _row("+ windows anchored on the fall, other days dropped", forecast, outcomes)

    # These fits are small, so a fold to a core is quicker.
    fits = in_threads(partial(_oversampled, folds), folds.trainings)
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
    return trainer.risks(model, folds.windows)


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
        **estimated(values["auroc"], "auroc"),
        "observed_over_expected": values["observed_over_expected"][0],
        "calibration_slope": metrics.CalibrationFits(fell, forecast.risk, resamples).slope()[0],
        "constant_log_loss": constant["log_loss"][0],
        **{name: scores[name][0] for name in ("log_loss", "spherical_payoff", "error_rate")},
    }
