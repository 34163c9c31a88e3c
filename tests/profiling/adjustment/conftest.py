import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture
def patients():
    """Makes synthetic patients. Hospital h has `effects[h]`, and older patients as h rises.

    Without a seed there is no luck: deaths are dealt out in step with the risks.
    """

    def patients(effects, size=200, seed=0):
        random = np.random.default_rng(seed or 0)
        hospital = np.repeat(np.arange(len(effects)), size)
        age = random.normal(60 + 20 * hospital / len(effects), 10).round()
        risk = expit(-2 + (age - 70) / 12 + np.asarray(effects)[hospital])
        died = 1 * (random.random(len(age)) < risk)
        if seed is None:
            died = np.diff(risk.cumsum().astype(int), prepend=0)
        return pd.DataFrame({"hospital": hospital, "age": age, "died": died})

    return patients
