"""The database in which runs are kept. Nothing in it is ever changed or deleted.

A `Run` comes in, and goes out again singly or with others over a range of times. Start at
`store.py`. docs/store.md describes the tables.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
