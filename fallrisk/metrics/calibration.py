"""Whether events happen as often as they were forecast."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.special import chdtrc, expit, gammaincinv, logit

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.metrics.resampling import Resamples

_GRID = 128
_KNOTS = (0.05, 0.35, 0.65, 0.95)


def clip_risk(risk: Floats) -> Floats:
    """Just inside 0 and 1, so that a forecast of certainty has finite log odds."""
    return np.clip(risk, 1e-12, 1 - 1e-12)


def log_odds(risk: Floats) -> Floats:
    return logit(clip_risk(risk))


class CalibrationLine(NamedTuple):
    intercept: float
    slope: float
    intercept_se: float
    slope_se: float


def calibration_line(
    happened: Bools, forecast: Floats, slope_sd: float = np.inf
) -> CalibrationLine:
    """The outcome's log odds as a line in a forecast's log odds.

    `slope_sd` is that of a normal prior around 1, which steadies the slope on few events.
    """
    # Centred on the observed rate, so that a forecast far off the scale needs no more steps.
    centre, level = forecast.mean(), np.full(len(forecast), logit(happened.mean()))
    design = np.column_stack([np.ones(len(forecast)), forecast - centre])
    counts = happened[np.newaxis].astype(float), np.ones((1, len(forecast)))
    [found], [curvature] = _newton(
        *counts, level + design[:, 1], design, np.array([0, slope_sd**-2])
    )
    uncentred = np.array([[1, -centre], [0, 1]])
    errors = np.sqrt(np.diag(uncentred @ np.linalg.inv(curvature) @ uncentred.T))
    return CalibrationLine(*uncentred @ (found + np.array([level[0], 1])), *errors)


def quantile_bins(values: Floats, bins: int) -> Ints:
    """Each case's bin, from 0 up, of about equal sizes. Equal values share a bin."""
    edges = np.unique(np.quantile(values, np.arange(1, bins) / bins, method="inverted_cdf"))
    return np.searchsorted(edges, values)


def hosmer_lemeshow(
    happened: Bools, risk: Floats, bins: int = 10, overlap: float = 1
) -> tuple[float, float]:
    """The statistic and its p-value. The risks were not fitted here, so no freedom is lost.

    `overlap` is how many cases repeat each event.
    """
    group = quantile_bins(risk, bins)
    cases, observed, expected = (np.bincount(group, w) for w in (None, happened, risk))
    variance = expected * (1 - expected / cases)
    statistic = float(((observed - expected) ** 2 / variance).sum()) / overlap
    return statistic, float(chdtrc(len(cases), statistic))


class CalibrationFits:
    """Logistic regressions of the outcome on the forecast's log odds, in every resample.

    Each case is shared between the two nearest points of a fine grid, so that a fit costs as much
    as the grid and not as the cases.
    """

    def __init__(self, happened: Bools, risk: Floats, resamples: Resamples) -> None:
        self._log_odds = x = log_odds(risk)
        self._grid, step = np.linspace(x.min(), x.max() + 1e-9, _GRID, retstep=True)
        below, above_share = np.divmod((x - self._grid[0]) / step, 1)
        self._events, self._cases = (
            resamples.sums(counted * (1 - above_share), below, _GRID)
            + resamples.sums(counted * above_share, below + 1, _GRID + 1)[:-1]
            for counted in (happened, 1)
        )

    def intercept(self) -> Floats:
        """With the slope held at 1. Zero is best."""
        return self._fit(np.ones((_GRID, 1)))[:, 0]

    def slope(self) -> Floats:
        """One is best. Below one, the forecasts are too extreme."""
        line = np.column_stack([np.ones(_GRID), self._grid - self._grid.mean()])
        return 1 + self._fit(line)[:, 1]

    def smooth(self, at: Floats) -> Floats:
        """The observed rate at these forecasts, a row for each, by a restricted cubic spline."""
        knots = np.unique(np.quantile(self._log_odds, _KNOTS))
        if len(knots) < 2:
            return np.full((len(at), self._cases.shape[1]), np.nan)
        spline = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")

        def basis(x: Floats) -> Floats:
            inside = np.clip(x, knots[0], knots[-1])
            return np.asarray(spline(inside) + spline(inside, 1) * (x - inside)[:, np.newaxis])

        coefficients = self._fit(basis(self._grid))
        return np.asarray(expit(logit(at)[:, np.newaxis] + basis(logit(at)) @ coefficients.T))

    def errors(self) -> dict[str, Floats]:
        """The smooth curve's distance from the forecasts: mean, 90th percentile and greatest."""
        forecasts = expit(np.quantile(self._log_odds, np.linspace(0, 1, 501)))
        distance = np.abs(self.smooth(forecasts) - forecasts[:, np.newaxis])
        return {
            "calibration_error_mean": (distance[1:] + distance[:-1]).mean(axis=0) / 2,
            "calibration_error_90": np.quantile(distance, 0.9, axis=0),
            "calibration_error_max": distance.max(axis=0),
        }

    def _fit(self, design: Floats) -> Floats:
        return _newton(self._events.T, self._cases.T, self._grid, design)[0]


def _newton(
    events: Floats, cases: Floats, forecast: Floats, design: Floats, precision: Floats | None = None
) -> tuple[Floats, Floats]:
    """Logistic regression with the forecast as an offset, for each row of counts.

    Gives the coefficients and their curvature. `precision` is that of a normal prior around zero.
    """
    terms = design.shape[1]
    products = (design[:, :, np.newaxis] * design[:, np.newaxis]).reshape(len(design), -1)
    coefficients, prior = np.zeros((len(cases), terms)), np.zeros((terms, terms))
    np.fill_diagonal(prior, 0 if precision is None else precision)
    # Under a prior the mode is always there to be found, though it may be far off.
    for _ in range(2_000 if prior.any() else 40):
        rate = expit(forecast + coefficients @ design.T)
        curvature = (
            (cases * rate * (1 - rate) @ products).reshape(-1, terms, terms)
            + prior
            + 1e-9 * np.eye(terms)
        )
        slope = (events - cases * rate) @ design - coefficients @ prior
        step = np.linalg.solve(curvature, slope[..., np.newaxis])[..., 0]
        length = np.abs(step).max(axis=1, keepdims=True)
        coefficients += step / np.maximum(length, 1)
        if length.max() < 1e-7:
            break
    has_both = np.minimum(events.sum(axis=1), (cases - events).sum(axis=1)) > 1e-9
    return np.where(has_both[:, np.newaxis] & (length < 1e-4), coefficients, np.nan), curvature


def poisson_interval(observed: ArrayLike) -> tuple[Floats, Floats]:
    """The exact 95% limits of the count's mean. Divide by the expected count for an SMR's."""
    count = np.asarray(observed, dtype=float)
    return np.where(count > 0, gammaincinv(count, 0.025), 0), gammaincinv(count + 1, 0.975)
