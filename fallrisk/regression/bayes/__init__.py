"""Bayesian risk models, from screening to validation.

A table of patients and formulas come in, and an `Analysis` with its models goes out. Start at
`regress` in `study`, which takes the steps in order.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
