"""A table's raw cells to text, times and flags, by the role that the site file gives each column.

One of a site's tables comes in as a `Source`. `Rows` go out, and an `Account` records what became
of each row. Start at `read_in_parts` in `reading.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
