"""Logistic regression on a table of patients: maximum likelihood, random intercept and Bayesian.

`formulas` turns the table into a matrix, which `likelihood` or `mcmc` fits. Start at `bayes`, which
runs a whole study. `__init__.pyi` lists the public names.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
