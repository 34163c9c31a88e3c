"""Comparing wards and hospitals: report cards, funnel limits and outlier rules.

A table of units or patients comes in, or a site's records. Each unit's estimate and verdict go out.
Start at `cards`. The public names are listed in `__init__.pyi`, and each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
