"""The cases that a network learns from or is asked about.

Start at `evidence`, which turns a table's cells into state numbers for the engine. `lineage`
records which cases a model has counted, and `sampling` draws new ones.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
