"""A table of patients comes in, and units' risk-adjusted ratios go out. Start at `models`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
