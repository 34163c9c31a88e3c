"""What may be wrong with a site's records, found before any training."""

from fallrisk.checking.findings import SERIOUS, SEVERITIES
from fallrisk.checking.site_check import Checks, check_site

__all__ = ["SERIOUS", "SEVERITIES", "Checks", "check_site"]
