"""Whole jobs, which are the public API and what the commands call.

Paths and pandas tables come in, and results go out. Each job only joins up the packages below it.
Start at `training.py` and `scoring.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
