"""Measures by age, sex, ward, day of stay and fold, and on later patients."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.evaluation.forecasts import LOCAL, Folds, Forecast
from fallrisk.evaluation.measures import Outcomes, Row, core_measures, estimated
from fallrisk.evaluation.notices import Undefined
from fallrisk.notices import Notice
from fallrisk.privacy import RARE_WARDS
from fallrisk.training import Trainer

_FACTORS = "age", "sex", "ward", "day_of_stay"
_SHARE_IN_THE_PAST = 2 / 3


def subgroups(folds: Folds, forecasts: Sequence[Forecast], outcomes: Outcomes) -> Iterator[Row]:
    """`forecasts` are for the labelled windows, the local model's first."""
    factors = {name: folds.windows.table[name].array[folds.labelled] for name in _FACTORS}
    factors["ward"] = _without_rare_names(pd.Categorical(factors["ward"]), outcomes)
    for name, cells in (factors | {"fold": pd.Categorical(folds.fold[folds.labelled] + 1)}).items():
        codes, names = pd.Categorical(cells).codes, [*pd.Categorical(cells).categories, "not known"]
        levels = {str(names[code]): codes == code for code in np.unique(codes)}
        if (codes >= 0).any():
            yield from _rows(name, levels, forecasts[:1] if name == "fold" else forecasts, outcomes)


def _without_rare_names(wards: pd.Categorical, outcomes: Outcomes) -> pd.Categorical:
    rare = [ward for n, ward in enumerate(wards.categories) if outcomes.are_few(wards.codes == n)]
    return pd.Categorical(pd.Series(wards, dtype="str").replace(rare, RARE_WARDS))


def from_the_past(folds: Folds, trainer: Trainer) -> Iterator[Forecast]:
    """The local model trained on the earlier windows, if they have a fall. It raises no alert."""
    past = (folds.windows.table["end"] <= _cut(folds)).to_numpy()
    if folds.fell[past].any():
        risk = trainer.fit(past)[1]
        yield Forecast(LOCAL, "local", risk, risk, np.zeros_like(past))


def later_patients(
    folds: Folds, past: Sequence[Forecast], others: Sequence[Forecast], outcomes: Outcomes
) -> Iterator[Row]:
    """What `from_the_past` gave, and the others, tried on patients who first came after it."""
    table, cut = folds.windows.table, _cut(folds)
    met = table["patient"].isin(table["patient"][table["time"] < cut].unique()).to_numpy()
    level = f"from {cut:%Y-%m-%d}"
    if past:
        yield from _rows("time", {level: ~met[folds.labelled]}, [*past, *others], outcomes)
    else:
        why = str(Undefined.NO_EARLIER_FALL(outcome=outcomes.name))
        yield {"factor": "time", "level": level, "model": LOCAL, "undefined": why}


def _cut(folds: Folds) -> pd.Timestamp:
    times = folds.windows.table["time"][folds.labelled]
    cut: pd.Timestamp = times.nsmallest(int(_SHARE_IN_THE_PAST * len(times))).max()
    return cut


def _rows(
    factor: str, levels: dict[str, Bools], forecasts: Sequence[Forecast], outcomes: Outcomes
) -> Iterator[Row]:
    hidden = _hidden(levels, outcomes)
    for level, chosen in levels.items():
        ours = outcomes.where(chosen)
        falls, windows = int(ours.fell.sum()), len(ours.fell)
        for forecast in forecasts:
            row: Row = {"factor": factor, "level": level}
            row |= {"model": forecast.name, "kind": forecast.kind}
            if level in hidden:
                yield row | {"undefined": str(hidden[level])}
                continue
            row |= {"windows": windows, "with_fall": falls, "undefined": ""}
            if 0 < falls < windows:
                values = core_measures(forecast.where(chosen), ours)
                for name in ("auroc", "observed_over_expected"):
                    row |= estimated(values[name], name)
            else:
                why = Undefined.ONE_OUTCOME(count=windows, falls=falls, outcome=outcomes.name)
                row["undefined"] = str(why)
            yield row


def _hidden(levels: dict[str, Bools], outcomes: Outcomes) -> dict[str, Notice]:
    def is_small(chosen: Bools) -> bool:
        return outcomes.are_few(chosen & outcomes.fell) or outcomes.are_few(chosen & ~outcomes.fell)

    hidden = {level: outcomes.hidden for level, chosen in levels.items() if is_small(chosen)}
    # The total is shown, so the hidden levels must not be few even together.
    for level in sorted(levels, key=lambda level: outcomes.fell[levels[level]].sum()):
        if hidden and is_small(np.any([levels[other] for other in hidden], axis=0)):
            hidden.setdefault(level, Undefined.REVEALS_A_SMALL_GROUP())
    return hidden
