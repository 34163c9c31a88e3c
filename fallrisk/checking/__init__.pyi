from .notices import SERIOUS as SERIOUS, SEVERITIES as SEVERITIES
from .site_check import Checks as Checks, check_site as check_site
