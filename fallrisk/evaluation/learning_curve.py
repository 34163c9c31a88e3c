"""How many local falls a site needs, with another site's model as its prior and without."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fallrisk import bn, metrics
from fallrisk.arrays import Bools, Floats
from fallrisk.evaluation.forecasts import Folds, Forecast
from fallrisk.evaluation.outcomes import Outcomes, Row, estimated
from fallrisk.progress import within
from fallrisk.training import FALLING, Trainer, metadata_of

SIZES = 10, 25, 50, 100
_MOST_PARTS = 5


def learning_curve(
    folds: Folds, prior: bn.Model | None, forecasts: Sequence[Forecast], outcomes: Outcomes
) -> Iterator[Row]:
    """AUROC is taken within each held-out part, since a few falls set its base rate by chance."""
    parts = [folds.fold % _MOST_PARTS == n for n in range(min(folds.design.folds, _MOST_PARTS))]
    parts = [part for part in parts if folds.fell[part].any()]
    counted = folds.windows.table["falls"].to_numpy()
    available = min(int(counted[~part].sum()) for part in parts)
    every_fall = round(counted.sum() * (1 - 1 / folds.design.folds))

    def point(origin: str, falls: int, rank: Floats) -> Row:
        held_out = [part[folds.labelled] for part in parts]
        by_part = [
            metrics.ranking_measures(outcomes.fell[p], rank[p], outcomes.resamples.where(p))[
                "auroc"
            ]
            for p in held_out
        ]
        mean = metrics.ratio(np.nansum(by_part, axis=0), np.isfinite(by_part).sum(axis=0))
        return {"origin": origin, "local_falls": falls} | estimated(metrics.interval(mean))

    origin = metadata_of(prior).site if prior else ""
    ends = {f.kind: f.rank for f in forecasts if f.origin == origin}
    if prior:
        yield point(origin, 0, ends["frozen"])
    for falls in (size for size in SIZES if size < available):
        with within(f"Learning curve, {falls} falls"):
            yield point(origin, falls, _risks(folds, parts, falls, prior)[folds.labelled])
    yield point(origin, every_fall, ends["refitted" if prior else "local"])


def _risks(folds: Folds, parts: list[Bools], falls: int, prior: bn.Model | None) -> Floats:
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
        risk[held_out] = bn.predict(model, table[held_out], FALLING)["risk"]
    return risk
