"""Bayesian logistic risk models for a table of patients, from screening to validation."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
