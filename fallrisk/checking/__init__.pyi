from .before_training import (
    CheckedWindows as CheckedWindows,
    checked as checked,
    refuse_lost_falls as refuse_lost_falls,
    refuse_unfit_windows as refuse_unfit_windows,
    summary_for_leaks as summary_for_leaks,
)
from .exposure import Exposure as Exposure
from .leak_tests import MOST_IN_A_DAY as MOST_IN_A_DAY
from .leaks import BEST_AUROC as BEST_AUROC
from .notices import (
    NOTE as NOTE,
    REVIEWED as REVIEWED,
    SERIOUS as SERIOUS,
    SEVERITIES as SEVERITIES,
    WARNING as WARNING,
)
from .site_check import Checks as Checks, check_site as check_site
from .summary import Remark as Remark, remarks as remarks
