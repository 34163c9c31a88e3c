"""Simulated admissions, whose true coefficients are known."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit


def admissions(rows=900, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": random.uniform(20, 90, rows).round(),
            "aps": random.gamma(6, 10, rows).round(),
            "trauma": 1 * (random.random(rows) < 0.3),
            "noise": random.normal(size=rows),
            "admitted": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "D"),
            "hospital": random.choice(list("abcdefghij"), rows),
        }
    )
    risk = expit(-4.5 + 0.01 * table["age"] + 0.04 * table["aps"] - 0.7 * table["trauma"])
    died = 1 * (random.random(rows) < risk)
    rare = table.index.isin(table.index[died == 0][:8])  # a small category with no deaths
    return table.assign(died=died, rare=1 * rare, risk=risk, gloomy=expit(2 * logit(risk) + 3))
