"""Whether chains have converged, by rank-normalised split R-hat and effective sample sizes.

Draws are arrays of chain, draw and coefficient.
"""

import numpy as np
import pandas as pd
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import ndtri
from scipy.stats import rankdata

from fallrisk.arrays import Floats

MOST_RHAT, LEAST_ESS = 1.01, 400


def diagnose(draws: Floats) -> pd.DataFrame:
    """A row for each coefficient. A chain that never moved gives NaN."""
    half = draws.shape[1] // 2
    split = np.concatenate([draws[:, :half], draws[:, -half:]])
    low, middle, high = np.quantile(draws, [0.05, 0.5, 0.95], axis=(0, 1))
    bulk, folded = _normal_scores(split), _normal_scores(np.abs(split - middle))
    with np.errstate(divide="ignore", invalid="ignore"):
        tails = [_effective_size(1.0 * (split <= limit)) for limit in (low, high)]
        return pd.DataFrame(
            {
                "mcse": draws.std(axis=(0, 1), ddof=1) / np.sqrt(_effective_size(split)),
                "rhat": np.maximum(_rhat(bulk), _rhat(folded)),
                "ess_bulk": _effective_size(bulk),
                "ess_tail": np.minimum(*tails),
            }
        )


def converged(checks: pd.DataFrame) -> bool:
    enough = (checks[["ess_bulk", "ess_tail"]] > LEAST_ESS).all(axis=None)
    return bool(enough and (checks["rhat"] < MOST_RHAT).all())


def autocovariance(draws: Floats) -> Floats:
    """By chain, lag and coefficient."""
    length = draws.shape[1]
    padded = next_fast_len(2 * length)
    spectrum = rfft(draws - draws.mean(axis=1, keepdims=True), padded, axis=1)
    return np.asarray(irfft(np.abs(spectrum) ** 2, padded, axis=1)[:, :length] / length)


def _normal_scores(draws: Floats) -> Floats:
    ranks = rankdata(draws.reshape(-1, draws.shape[2]), axis=0)
    return np.asarray(ndtri((ranks - 3 / 8) / (len(ranks) + 1 / 4))).reshape(draws.shape)


def _variances(draws: Floats) -> tuple[Floats, Floats]:
    """Within the chains, and over all of them."""
    between = draws.mean(axis=1).var(axis=0, ddof=1)
    return draws.var(axis=1, ddof=1).mean(axis=0), draws.var(axis=1).mean(axis=0) + between


def _rhat(draws: Floats) -> Floats:
    within, pooled = _variances(draws)
    return np.sqrt(pooled / within)


def _effective_size(draws: Floats) -> Floats:
    """Geyer's rule: add up pairs of autocorrelations while they stay positive and keep falling."""
    total, lags = draws.shape[0] * draws.shape[1], draws.shape[1] // 2 * 2
    within, pooled = _variances(draws)
    correlation = 1 - (within - autocovariance(draws).mean(axis=0)[:lags]) / pooled
    correlation[0] = 1
    pairs = np.maximum(np.minimum.accumulate(correlation[::2] + correlation[1::2]), 0)
    first_unused = np.minimum(2 * (pairs > 0).sum(axis=0), lags - 2)
    remainder = np.maximum(correlation[first_unused, np.arange(len(pooled))], 0)
    steps = 2 * pairs.sum(axis=0) - 1 + remainder
    return np.asarray(total / np.maximum(steps, 1 / np.log10(total)))
