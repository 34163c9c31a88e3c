"""What may be wrong with a site's records, found before any training.

A site comes in. `Checks` go out: tables of leaks, faulty times, duplicates and gaps in the map.
Start at `site_check`. `notices` lists all that can be found.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
