"""Every forecast's measures, and the paired differences between forecasts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from fallrisk import metrics
from fallrisk.arrays import Bools, Floats
from fallrisk.etl import Windows
from fallrisk.evaluation.forecasts import LOCAL, Forecast
from fallrisk.evaluation.outcomes import Outcomes, Row, estimated
from fallrisk.training import days_per_window, overlap

Measures = dict[str, Floats]
_COMPARED = "auroc", "average_precision", "log_loss", "brier", "caught_at_tool_workload"


def core_measures(forecast: Forecast, outcomes: Outcomes) -> Measures:
    fell, resamples = outcomes.fell, outcomes.resamples
    return {
        **metrics.ranking_measures(fell, forecast.rank, resamples),
        "observed_over_expected": metrics.ratio(
            resamples.total(fell), resamples.total(forecast.risk)
        ),
    }


class Measured:
    """One forecast in every resample, with the reason for each measure that it lacks."""

    def __init__(
        self, forecast: Forecast, outcomes: Outcomes, tool_share: float, windows: Windows
    ) -> None:
        self.forecast, self._outcomes = forecast, outcomes
        self.undefined: dict[str, str] = {}
        fell, risk, resamples = outcomes.fell, forecast.risk, outcomes.resamples
        self.fits = metrics.CalibrationFits(fell, risk, resamples)
        alerts = metrics.alert_measures(fell, outcomes.falls, forecast.alert, resamples)
        self._hide_if_few(forecast.alert, "sensitivity", "specificity", "alerts_per_catch")
        statistic, p_value = metrics.hosmer_lemeshow(fell, risk, overlap=overlap(windows))
        self.values: Measures = {
            **core_measures(forecast, outcomes),
            "calibration_intercept": self.fits.intercept(),
            "calibration_slope": self.fits.slope(),
            **self.fits.errors(),
            "hosmer_lemeshow": np.array([statistic]),
            "hosmer_lemeshow_p": np.array([p_value]),
            **metrics.scoring_rules(fell, risk, resamples),
            "alerts_per_100_days": 100 * alerts.pop("alert_rate") / days_per_window(windows),
            **alerts,
        }
        if tool_share and forecast.kind != "constant":
            self.values["caught_at_tool_workload"] = self._caught_at(tool_share)
        if forecast.kind == "constant":
            shapes = [
                name for name in self.values if "_slope" in name or "calibration_error" in name
            ]
            self.undefined |= dict.fromkeys(shapes, "every risk is the same")
        for name, values in self.values.items():
            if np.isnan(values[0]):
                uncaught = name == "alerts_per_catch"
                self.undefined.setdefault(
                    name, "no fall was caught" if uncaught else "too few falls"
                )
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

    @property
    def key(self) -> Row:
        return {
            "model": self.forecast.name,
            "kind": self.forecast.kind,
            "origin": self.forecast.origin,
        }

    def rows(self) -> Iterator[Row]:
        for name, values in self.values.items():
            why = self.undefined.get(name, "")
            yield self.key | {
                "measure": name,
                **estimated(metrics.interval(values)),
                "undefined": why,
            }


def differences(measured: Sequence[Measured]) -> Iterator[Row]:
    """Each forecast less the local model; a frozen one less the tool; and higher rungs less it."""
    local = next(one for one in measured if one.forecast.name == LOCAL)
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
            difference = metrics.interval(one.values[name] - other.values[name])
            yield (
                one.key | {"against": other.forecast.name, "measure": name} | estimated(difference)
            )
