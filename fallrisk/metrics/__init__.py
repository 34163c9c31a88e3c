"""Measures of forecasts against outcomes.

Most take a `Resamples`, and give an array: the measure in the data as they are, and then in each
resample. A measure that is undefined is NaN.
"""

from fallrisk.metrics.alerts import alert_measures, net_benefit
from fallrisk.metrics.calibration import (
    CalibrationFits,
    clip_risk,
    hosmer_lemeshow,
    log_odds,
    quantile_bins,
    shrunk_slope,
)
from fallrisk.metrics.counts import poisson_interval
from fallrisk.metrics.delong import DeLong
from fallrisk.metrics.discrimination import events_needed, ranking_measures
from fallrisk.metrics.probability_scores import scoring_rules
from fallrisk.metrics.resampling import Resamples, interval, ratio

__all__ = [
    "CalibrationFits",
    "DeLong",
    "Resamples",
    "alert_measures",
    "clip_risk",
    "events_needed",
    "hosmer_lemeshow",
    "interval",
    "log_odds",
    "net_benefit",
    "poisson_interval",
    "quantile_bins",
    "ranking_measures",
    "ratio",
    "scoring_rules",
    "shrunk_slope",
]
