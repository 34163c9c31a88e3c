"""From a formula such as `died ~ age + C(type)` and a table, to a matrix of numbers.

Start at `learn_cases` in `design`. A formula is only ever parsed, and never run as Python.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
