"""Sites' records come in. Each ward's days, falls and expected falls go out. Start at `counts`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
