"""The risk above which a window raises an alert. It is always chosen on training windows."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError
from fallrisk.etl import Windows

# The share of windows to alert on where there is no bedside tool to match.
_USUAL_SHARE = 0.2


@dataclass(frozen=True)
class AlertRule:
    """Alerts per 100 patient-days, or the share of falls to catch, or else the tool's workload."""

    budget: float | None = None
    sensitivity: float | None = None

    def __post_init__(self) -> None:
        if self.budget is not None and self.sensitivity is not None:
            raise InputError("Choose the threshold by an alert budget or by sensitivity, not both.")
        if self.sensitivity is not None and not 0 < self.sensitivity <= 1:
            raise InputError("A sensitivity is a share of falls, such as 0.7.")

    def threshold(self, windows: Windows, risks: Floats, training: Bools) -> float:
        if self.sensitivity is not None:
            at_falls = np.repeat(risks[training], windows.table["falls"].to_numpy()[training])
            if not len(at_falls):
                raise InputError("Without local falls there is no sensitivity. Set a budget.")
            enough = np.sort(at_falls)[-int(np.ceil(self.sensitivity * len(at_falls) - 1e-9))]
            return float(np.nextafter(enough, 0))
        if self.budget is None:
            share = float(tool_alerts(windows)[training].mean())
            share = share if 0 < share < 1 else _USUAL_SHARE
        elif not 0 < (share := self.budget / 100 * days_per_window(windows)) < 1:
            most = 100 / days_per_window(windows)
            raise InputError(f"A budget is between 0 and {most:g} alerts per 100 patient-days.")
        return float(np.quantile(risks[training], 1 - share))

    def __str__(self) -> str:
        if self.sensitivity is not None:
            return f"to catch {self.sensitivity:.0%} of falls"
        if self.budget is not None:
            return f"to raise {self.budget:g} alerts per 100 patient-days"
        return f"to alert as often as the bedside tool, or else on {_USUAL_SHARE:.0%} of windows"


def days_per_window(windows: Windows) -> float:
    """A patient-day is a day's worth of scheduled windows."""
    return windows.site.settings.schedule.stride / timedelta(days=1)


def overlap(windows: Windows) -> float:
    """How many windows hold each fall. Each counts that much less, so that it is learned once."""
    schedule = windows.site.settings.schedule
    return schedule.length / schedule.stride


def tool_alerts(windows: Windows) -> Bools:
    """Where the last known total was high risk. A patient not yet assessed raises no alert."""
    scale = windows.site.graph.concepts[windows.tool].scale if windows.tool else None
    high = scale.high_risk_from if scale else np.inf
    return np.asarray(windows.table["tool_score"].to_numpy() >= high)
