"""How sure a count of events is."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaincinv

from fallrisk.arrays import Floats


def poisson_interval(observed: ArrayLike) -> tuple[Floats, Floats]:
    """The exact 95% limits of the count's mean. Divide by the expected count for an SMR's."""
    count = np.asarray(observed, dtype=float)
    return np.where(count > 0, gammaincinv(count, 0.025), 0), gammaincinv(count + 1, 0.975)
