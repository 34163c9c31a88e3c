"""Learning a model's numbers: a structure, cases and any prior models in, and a `Model` out.

Start at `learner`. It fits the tables by `em`, and then the logistic `outcome`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
