"""Every forecast's measures, and the paired differences between forecasts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fallrisk import metrics
from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.etl.site import OutcomeName
from fallrisk.evaluation.design import Design
from fallrisk.evaluation.forecasts import Forecast
from fallrisk.evaluation.notices import Undefined
from fallrisk.metrics import Resamples
from fallrisk.notices import Notice
from fallrisk.privacy import is_small_count
from fallrisk.training import days_per_window, overlap

Row = dict[str, object]
Measures = dict[str, Floats]
_COMPARED = "auroc", "average_precision", "log_loss", "brier", "caught_at_tool_workload"


@dataclass(frozen=True)
class Outcomes:
    """The windows whose outcome is known, ready to measure forecasts against."""

    fell: Bools
    falls: Ints
    resamples: Resamples
    min_patients: int
    name: OutcomeName

    @classmethod
    def of(cls, windows: Windows, design: Design) -> Self:
        table = windows.table[["patient", FALL, "falls"]].dropna(subset=FALL)
        resamples = Resamples.of(table["patient"], design.resamples, design.seed)
        fell = (table[FALL] == "yes").to_numpy()
        name = windows.site.settings.outcome
        return cls(fell, table["falls"].to_numpy(), resamples, design.min_patients, name)

    def where(self, chosen: Bools) -> Self:
        resamples = self.resamples.where(chosen)
        return replace(self, fell=self.fell[chosen], falls=self.falls[chosen], resamples=resamples)

    def are_few(self, chosen: Bools) -> bool:
        """Whether these windows are of too few patients to show their count."""
        patients = len(np.unique(self.resamples.patient[chosen]))
        return bool(is_small_count(patients, self.min_patients))

    @property
    def hidden(self) -> Notice:
        return Undefined.FEW_PATIENTS(min_patients=self.min_patients)


def estimated(resampled: Floats, prefix: str = "") -> Row:
    """The columns of an estimate and its 95% interval."""
    names = (prefix or "estimate", f"{prefix}_lower".lstrip("_"), f"{prefix}_upper".lstrip("_"))
    return dict(zip(names, metrics.interval(resampled), strict=True))


def core_measures(forecast: Forecast, outcomes: Outcomes) -> Measures:
    fell, resamples = outcomes.fell, outcomes.resamples
    level = metrics.ratio(resamples.total(fell), resamples.total(forecast.risk))
    ranking = metrics.ranking_measures(fell, forecast.rank, resamples)
    return {**ranking, "observed_over_expected": level}


class Measured:
    """One forecast in every resample, with the reason for each measure that it lacks."""

    def __init__(
        self, forecast: Forecast, outcomes: Outcomes, tool_share: float, windows: Windows
    ) -> None:
        self.forecast, self._outcomes = forecast, outcomes
        self.key: Row = {"model": forecast.name, "kind": forecast.kind, "origin": forecast.origin}
        self.undefined: dict[str, Notice] = {}
        fell, risk, resamples = outcomes.fell, forecast.risk, outcomes.resamples
        self.fits = metrics.CalibrationFits(fell, risk, resamples)
        alerts = metrics.alert_measures(fell, outcomes.falls, forecast.alert, resamples)
        self._hide_if_few(forecast.alert, "sensitivity", "specificity", "alerts_per_catch")
        statistic, p_value = metrics.hosmer_lemeshow(fell, risk, overlap=overlap(windows))
        calibration_errors = self.fits.errors()
        self.values: Measures = {
            **core_measures(forecast, outcomes),
            "calibration_intercept": self.fits.intercept(),
            "calibration_slope": self.fits.slope(),
            **calibration_errors,
            "hosmer_lemeshow": np.array([statistic]),
            "hosmer_lemeshow_p": np.array([p_value]),
            **metrics.scoring_rules(fell, risk, resamples),
            "alerts_per_100_days": 100 * alerts.pop("alert_rate") / days_per_window(windows),
            **alerts,
        }
        if tool_share and forecast.kind != "constant":
            self.values["caught_at_tool_workload"] = self._caught_at(tool_share)
        if forecast.kind == "constant":
            shapes = "calibration_slope", *calibration_errors
            self.undefined |= dict.fromkeys(shapes, Undefined.CONSTANT_RISK())
        for name, values in self.values.items():
            if np.isnan(values[0]):
                why = Undefined.NONE_CAUGHT if name == "alerts_per_catch" else Undefined.FEW_FALLS
                self.undefined.setdefault(name, why(outcome=outcomes.name))
            if name in self.undefined:
                self.values[name] = np.full(len(values), np.nan)

    def _hide_if_few(self, alert: Bools, *revealing: str) -> None:
        """Hide these measures if the alerts catch, or miss, only a few patients' falls."""
        outcomes = self._outcomes
        if outcomes.are_few(outcomes.fell & alert) or outcomes.are_few(outcomes.fell & ~alert):
            self.undefined |= dict.fromkeys(revealing, outcomes.hidden)

    def _caught_at(self, share: float) -> Floats:
        """Falls in this top share of the windows. Those tied at its edge count in part."""
        rank, outcomes = self.forecast.rank, self._outcomes
        edge = np.quantile(rank, 1 - share, method="inverted_cdf")
        above, level = rank > edge, rank == edge
        self._hide_if_few(above, "caught_at_tool_workload")
        alert = above + level * (share - above.mean()) / level.mean()
        return metrics.ratio(
            *map(outcomes.resamples.total, (outcomes.falls * alert, outcomes.falls))
        )

    def rows(self) -> Iterator[Row]:
        for name, values in self.values.items():
            why = str(self.undefined.get(name, ""))
            yield self.key | {"measure": name, **estimated(values), "undefined": why}


def differences(measured: Sequence[Measured]) -> Iterator[Row]:
    """Paired differences: each forecast against the local model, each frozen external model
    against the bedside tool, and each updated one against its frozen form.
    """
    local = next(one for one in measured if one.forecast.kind == "local")
    frozen = {one.forecast.origin: one for one in measured if one.forecast.kind == "frozen"}
    tool = next((one for one in measured if one.forecast.kind == "tool"), None)
    for one in measured:
        second = tool if one.forecast.kind == "frozen" else frozen.get(one.forecast.origin)
        for other in local, second:
            if other and other is not one:
                yield from _paired(one, other)


def _paired(one: Measured, other: Measured) -> Iterator[Row]:
    for name in _COMPARED:
        if name in one.values:
            difference = estimated(one.values[name] - other.values[name])
            yield one.key | {"against": other.forecast.name, "measure": name} | difference
