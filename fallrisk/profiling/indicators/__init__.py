"""A user's table comes in, and checked figures for each unit go out. Start at `unit_table`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
