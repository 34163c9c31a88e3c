"""Rows to clinical records: stays, ward moves, falls, and findings about concepts.

A `Site` comes in. `SiteRecords` go out, with each record linked to its stay and dated by when it
became known. Start at `read_records` in `site_records.py`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
