"""Whether a site's feeds look as they usually do.

In come a site's records and windows. Out goes a `Baseline`, which a model keeps, or the `Change`s
from one. Start at `limits.py`, which is the one test. `series.py` says what is counted for it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
