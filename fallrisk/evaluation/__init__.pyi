from .advice import (
    conclusions as conclusions,
    is_many as is_many,
    overview as overview,
    summary as summary,
)
from .checkpoints import Checkpoints as Checkpoints
from .cohort import cohort_tests as cohort_tests
from .design import Design as Design
from .external_models import (
    FEW_SITES as FEW_SITES,
    MOST_POOLS as MOST_POOLS,
    external_models_for as external_models_for,
    incompatible_sites as incompatible_sites,
)
from .model_card import (
    STATISTIC_LABELS as STATISTIC_LABELS,
    FurtherInput as FurtherInput,
    further_inputs as further_inputs,
)
from .site_study import SiteStudy as SiteStudy, saved_results as saved_results
from .study import TABLES as TABLES, Study as Study
