from .arrivals import (
    Arrivals as Arrivals,
    PartArrivals as PartArrivals,
    arrivals_in as arrivals_in,
    arrivals_of as arrivals_of,
)
from .baseline import LONGEST_GAP as LONGEST_GAP, Baseline as Baseline, Measure as Measure
from .changes import Change as Change, Comparison as Comparison
from .learning import (
    OWN_PAST as OWN_PAST,
    baseline_of_own_past as baseline_of_own_past,
    baseline_of_training as baseline_of_training,
    training_arrivals as training_arrivals,
)
