"""A site's records to its windows: one row for each stay and prediction time.

A site file and the tables that it names come in. `Windows` go out, with an account of every row.
The parts, in the order of a record's way, are `site`, `sources`, `rows`, `records` and `windows`.
Start at `build_windows` in `windows/building.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
