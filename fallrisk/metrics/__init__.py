"""Measures of forecasts against outcomes: discrimination, calibration and the cost of errors.

Start at `resampling`. Most measures take a `Resamples`, and give an array: the measure in the data
as they are, and then in each resample. A measure that is undefined is NaN.
"""

from fallrisk.metrics.calibration import (
    CalibrationFits as CalibrationFits,
    calibration_line as calibration_line,
    clip_risk as clip_risk,
    hosmer_lemeshow as hosmer_lemeshow,
    log_odds as log_odds,
    poisson_interval as poisson_interval,
    quantile_bins as quantile_bins,
)
from fallrisk.metrics.discrimination import (
    DeLong as DeLong,
    events_needed as events_needed,
    ranking_measures as ranking_measures,
)
from fallrisk.metrics.losses import (
    alert_measures as alert_measures,
    net_benefit as net_benefit,
    scoring_rules as scoring_rules,
)
from fallrisk.metrics.resampling import Resamples as Resamples, interval as interval, ratio as ratio
