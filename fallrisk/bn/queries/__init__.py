"""The questions that a user asks of a model: findings in, and tables of answers out.

Start at `risk`. It and `explanation` rest on `target`, the state whose probability is wanted.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
