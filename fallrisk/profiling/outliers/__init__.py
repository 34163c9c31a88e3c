"""Units' figures and a target come in, and three rules' flags go out. Start at `rules`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
