"""Maximum likelihood: a matrix and outcomes in, and coefficients with their covariance out.

Start at `logistic`. `random_intercept` adds an effect for each unit, integrated by `quadrature`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
