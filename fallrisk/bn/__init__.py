"""Discrete Bayesian networks: exact inference, learning, explanation and exchange.

A structure and a table of cases come in, and a `Model` goes out, which gives risks and reasons for
other cases. Start at `model`, then `learning` and `queries`. `__init__.pyi` lists the public names.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
