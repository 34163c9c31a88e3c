"""What may be wrong with a site's records, found by `check` and before any training.

A site comes in. `Checks` go out: tables of leaks, faulty times, duplicates and gaps in the map.
Start at `site_check`. `notices` lists all that can be found, and `before_training` holds the checks
that stop a model from learning.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
