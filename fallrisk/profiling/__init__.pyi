from .adjustment.eligibility import Eligibility as Eligibility
from .adjustment.models import Adjustment as Adjustment, adjust as adjust
from .adjustment.validation import (
    Validation as Validation,
    validate_adjustment as validate_adjustment,
)
from .cards.adequacy import compare_priors as compare_priors, prior_quantiles as prior_quantiles
from .cards.funnels import Funnel as Funnel
from .cards.peers import Benchmark as Benchmark
from .cards.report_cards import (
    Cards as Cards,
    Options as Options,
    mean_cards as mean_cards,
    overall_index as overall_index,
    proportion_cards as proportion_cards,
    rate_cards as rate_cards,
    ratio_cards as ratio_cards,
)
from .indicators.families import Measure as Measure
from .outliers.detection import Outliers as Outliers, find_outliers as find_outliers
from .outliers.rules import Rules as Rules
from .wards.comparisons import compare_wards as compare_wards
from .wards.counts import WardCounts as WardCounts
