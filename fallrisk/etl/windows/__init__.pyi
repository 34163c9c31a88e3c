from .building import (
    Windows as Windows,
    build_and_summarise as build_and_summarise,
    build_windows as build_windows,
    windows_of as windows_of,
)
from .features import (
    CHARTED_STATES as CHARTED_STATES,
    Features as Features,
    charting_columns as charting_columns,
)
from .labels import fall_times as fall_times, label as label
from .lookback import worst_lately as worst_lately
from .measurements import (
    CHANGE as CHANGE,
    HIGHEST as HIGHEST,
    HOURS as HOURS,
    LATEST as LATEST,
    LOWEST as LOWEST,
    RECORDS as RECORDS,
    Measurements as Measurements,
)
from .schedule import (
    PredictionTimes as PredictionTimes,
    exclusions as exclusions,
    prediction_times as prediction_times,
    scheduled_times as scheduled_times,
)
from .shards import portable as portable
from .trace import DECIDES as DECIDES, Trace as Trace, trace_stay as trace_stay
