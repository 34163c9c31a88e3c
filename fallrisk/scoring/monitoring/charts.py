"""CUSUM charts of the falls, which may be looked at daily without adding to their false alarms.

Each adds up how much likelier the days' falls are under one fault than under the model.
"""

from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import pandas as pd

from fallrisk.scoring.notices import FIX, RECALIBRATE, RETRAIN, Alarm, MonitoringAlarm

CHARTS = {"more": "Twice the falls", "fewer": "Half the falls", "ranking": "No better than chance"}
_ALARMS = {
    "more": (RECALIBRATE, MonitoringAlarm.MORE_FALLS),
    "fewer": (RECALIBRATE, MonitoringAlarm.FEWER_FALLS),
    "ranking": (RETRAIN, MonitoringAlarm.NO_RANKING),
}
# An alarm takes odds of 10,000 to 1. A chart stops at twice that height, so an old fault clears.
LIMIT = float(np.log(10_000))
# No fall at all where this many were expected has a chance of about one in a million.
_SILENCE = 14
FEWEST_TO_RECALIBRATE = 20


def daily_charts(outcomes: pd.DataFrame) -> pd.DataFrame:
    """By day: falls, those expected, and each chart's height."""
    day, risk = outcomes["day"], outcomes["risk"]
    days = outcomes.groupby(day)[["falls", "expected"]].sum()
    # The model picks a day's faller in proportion to risk; chance picks anyone.
    surprise = np.log(risk.groupby(day).transform("mean") / risk)
    evidence = {
        "more": days["falls"] * np.log(2) - days["expected"],
        "fewer": days["expected"] / 2 - days["falls"] * np.log(2),
        "ranking": (outcomes["falls"] * surprise).groupby(day).sum(),
    }
    return days.assign(**{name: _cusum(steps) for name, steps in evidence.items()})


def _cusum(steps: pd.Series) -> list[float]:
    heights = accumulate(steps, lambda was, step: min(max(was + step, 0), 2 * LIMIT), initial=0.0)
    return list(heights)[1:]


def chart_findings(days: pd.DataFrame) -> Iterator[Alarm]:
    to_come = days["falls"][::-1].cumsum()[::-1]
    without_falls = days[to_come == 0]
    if (due := without_falls["expected"].sum()) >= _SILENCE:
        yield Alarm(
            FIX, MonitoringAlarm.NO_FALLS(since=without_falls.index[0].date(), expected=due)
        )
        return
    for name, (action, alarm) in _ALARMS.items():
        if days[name].empty or days[name].iloc[-1] < LIMIT:
            continue
        climb = days[(days[name] > 0)[::-1].cummin()[::-1]]
        # An update learns from the climb, and from earlier days too if that has too few falls.
        enough = days.index[to_come >= FEWEST_TO_RECALIBRATE]
        start = min(climb.index[0], max(enough, default=days.index[0])).date()
        falls, expected = climb["falls"].sum(), climb["expected"].sum()
        yield Alarm(
            action, alarm(count=falls, since=climb.index[0].date(), expected=expected), start
        )
