from .findings import (
    FEWEST_PATIENTS as FEWEST_PATIENTS,
    SERIOUS as SERIOUS,
    SEVERITIES as SEVERITIES,
)
from .site_check import Checks as Checks, check_site as check_site
