"""Models that travel between sites.

`disclosure` makes a fitted model safe to send, and `pooling` joins several into one prior.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
