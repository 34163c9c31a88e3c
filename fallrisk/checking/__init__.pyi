from .leak_tests import MOST_IN_A_DAY as MOST_IN_A_DAY
from .leaks import BEST_AUROC as BEST_AUROC
from .notices import SERIOUS as SERIOUS, SEVERITIES as SEVERITIES
from .site_check import Checks as Checks, check_site as check_site
