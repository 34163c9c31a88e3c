from .logistic import LogisticFit as LogisticFit, gram as gram, standardised as standardised
from .quadrature import pool as pool
from .random_intercept import (
    RandomInterceptFit as RandomInterceptFit,
    fit_random_intercept as fit_random_intercept,
)
