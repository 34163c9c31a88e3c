from .case_mix import with_case_mix_sources as with_case_mix_sources
from .counts import count_wards as count_wards, site_spans as site_spans
from .spans import reported_period as reported_period
