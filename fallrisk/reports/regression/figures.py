"""Figures for Bayesian risk models."""

from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fallrisk.regression import RiskModel
from fallrisk.reports.drawing import COLOURS, GREY

_WIDTH, _ACROSS, _LAGS = 10, 3, 20


def chains_figure(model: RiskModel) -> Figure:
    """Trace, density and autocorrelation of each coefficient, with a colour for each chain."""
    draws, names = model.chains.draws, model.design.names
    height = 0.5 + 0.85 * len(names)
    figure = Figure(figsize=(_WIDTH, height))
    figure.set_layout_engine("none")  # it would take longer than the sampling did
    margins = {"left": 0.07, "right": 0.99, "top": 1 - 0.25 / height, "bottom": 0.45 / height}
    grid = {"hspace": 0.45, "wspace": 0.14, "width_ratios": (4, 1, 1.3), **margins}
    panels = figure.subplots(len(names), 3, squeeze=False, gridspec_kw=grid)
    lagged = array_stats.autocorr(draws, axis=1)[:, : _LAGS + 1]
    for position, (trace, density, lags) in enumerate(panels):
        edges = np.histogram_bin_edges(draws[..., position], 25)
        for chain, by_lag, colour in zip(draws[..., position], lagged, COLOURS, strict=False):
            trace.plot(chain, color=colour, linewidth=0.3, alpha=0.7, rasterized=True)
            density.plot(np.histogram(chain, edges)[0], (edges[1:] + edges[:-1]) / 2, color=colour)
            lags.plot(by_lag[:, position], color=colour)
        trace.text(0, 1.05, names[position], size=9, transform=trace.transAxes)
        trace.set(xticks=[], xlim=(0, draws.shape[1]))
        trace.locator_params("y", nbins=3)
        density.set(xticks=[], yticks=[], ylim=trace.get_ylim())
        lags.set(xticks=[], yticks=[0, 1], ylim=(-0.2, 1))
    trace.set(xlabel="Draw", xticks=[0, draws.shape[1]])
    density.set(xlabel="Density")
    lags.set(xlabel="Autocorrelation by lag", xticks=[0, _LAGS])
    return figure


def linearity_figure(smooths: pd.DataFrame) -> Figure:
    figure, panels = _panels(smooths["term"].nunique())
    for axes, (term, rows) in zip(panels, smooths.groupby("term", sort=False), strict=True):
        axes.plot(rows["value"], rows["smooth"], color=COLOURS[0], label="Smoothed outcome")
        axes.plot(rows["value"], rows["line"], color=GREY, linestyle="--", label="Straight line")
        axes.set(xlabel=str(term), ylabel="Log odds")
    panels[0].legend()
    return figure


def calibration_figure(groups: pd.DataFrame) -> Figure:
    """On square-root scales, which spread the low risks and still have a zero."""
    figure, panels = _panels(groups["model"].nunique())
    top = 1.05 * groups[["forecast", "upper"]].to_numpy().max()
    ticks = [float(f"{tick:.1g}") for tick in top * np.array([0, 0.05, 0.25, 0.65])]
    root = (lambda x: np.sign(x) * np.sqrt(np.abs(x)), lambda x: x * np.abs(x))
    for axes, (name, rows) in zip(panels, groups.groupby("model", sort=False), strict=True):
        axes.plot([0, top], [0, top], color=GREY, linewidth=0.6)
        axes.vlines(rows["forecast"], rows["lower"], rows["upper"], color=COLOURS[5], linewidth=1)
        axes.plot(rows["forecast"], rows["observed"], "o-", color=COLOURS[0], ms=4, clip_on=False)
        axes.set_xscale("function", functions=root)
        axes.set_yscale("function", functions=root)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_ticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
        axes.set(xlim=(0, top), ylim=(0, top), xlabel="Forecast", ylabel="Observed")
        axes.set_title(str(name), size=10)
    return figure


def roc_figure(curves: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(_WIDTH, 4))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6)
    for (name, rows), colour in zip(curves.groupby("model", sort=False), cycle(COLOURS)):
        axes.plot(rows["false_positive_rate"], rows["sensitivity"], color=colour, label=str(name))
    axes.set(xlim=(0, 1), ylim=(0, 1.01), aspect=1, ylabel="Events caught")
    axes.set_xlabel("Rows without an event that are flagged")
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    down = ceil(count / _ACROSS)
    figure = Figure(figsize=(_WIDTH, 2.8 * down))
    return figure, [figure.add_subplot(down, _ACROSS, place + 1) for place in range(count)]
