"""What a hospital's codes mean for falls: a code and a value in, and states of concepts out.

Start at `graph`, which has the concepts. `lines` reads a site's map, and `site_map` applies it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
