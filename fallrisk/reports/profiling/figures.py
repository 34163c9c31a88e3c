"""Figures that compare units. Draw them inside `house_style()`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from fallrisk.profiling.cards import FLAGGED
from fallrisk.reports.drawing import COLOURS, GREY, WIDTH, plain_log_ticks

_MOST_NAMED = 60
_MOST_LABELLED = 8
_MOST_VECTORS = 1000  # more marks than this are drawn as a picture, which keeps the page small
# Shape as well as colour, for print.
_MARKS = {"better": (COLOURS[0], "D"), "worse": (COLOURS[1], "s")}
_LINES = {"95": "--", "99.8": "-"}


def caterpillar_figure(
    units: pd.DataFrame, label: str, benchmark: float, *, ranked: bool = True, percent: bool = False
) -> Figure:
    """`units` has `unit`, `estimate`, `lower`, `upper`, `verdict` and perhaps `observed`.

    The verdicts `better` and `worse` stand out. Unless `ranked`, units keep their order.
    """
    units = units.dropna(subset="estimate")
    units = (units.sort_values("estimate") if ranked else units).reset_index(drop=True)
    named, many = len(units) <= _MOST_NAMED, len(units) > _MOST_VECTORS
    figure = Figure(figsize=(WIDTH, 1.3 + 0.2 * len(units) if named else 5))
    axes, width = figure.subplots(), 1.3 if named else min(0.6, 100 / len(units))
    for rows, dots in _by_verdict(units):
        axes.hlines(
            rows.index, rows["lower"], rows["upper"], color=dots["c"], lw=width, rasterized=many
        )
        axes.scatter(rows["estimate"], rows.index, s=22 if named else 3, rasterized=many, **dots)
    if named and "observed" in units:
        _draw_observed(axes, units)
    axes.axvline(benchmark, color="black", linewidth=0.8, label="benchmark", zorder=4)
    ticks = units["unit"] if named else units["unit"][:0]
    axes.set_yticks(ticks.index, map(_short, ticks))
    axes.set(xlabel=label, ylim=(len(units) - 0.3, -0.7))
    axes.set_ylabel("" if named else f"{len(units):,} units")
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=5)
    return figure


def _draw_observed(axes: Axes, units: pd.DataFrame) -> None:
    """Draw the observed values, but let no wild one squeeze the intervals."""
    low, high = units["lower"].min(), units["upper"].max()
    near = units[units["observed"].between(2 * low - high, 2 * high - low)]
    label = "observed" if len(near) else None
    axes.scatter(near["observed"], near.index, c="black", marker="x", s=16, lw=0.8, label=label)


def funnel_figure(
    units: pd.DataFrame,
    curves: Mapping[str, pd.DataFrame],
    label: str,
    volume_label: str,
    centre: float,
    *,
    percent: bool = False,
    acceptable: tuple[float, float] | None = None,
) -> Figure:
    """`units` has `unit`, `volume`, `observed` and `verdict`. One `observed` at least is not blank.

    Each of the named `curves` is indexed by volume, and has a column for each line. The columns
    of `Funnel.limits` are dashed for 95%. The `acceptable` range is shaded.
    """
    figure = Figure(figsize=(WIDTH, 4.6))
    axes = figure.subplots()
    for (name, lines), colour in zip(curves.items(), COLOURS[2:], strict=False):
        for column, line in lines.items():
            side, _, level = str(column).partition("_")
            legend = None if side == "lower" else f"{level}% {name}" if level else name
            axes.plot(line, color=colour, linestyle=_LINES.get(level, "-"), lw=1.1, label=legend)
    count, units = len(units), units.dropna(subset="observed")
    many = len(units) > _MOST_VECTORS
    for rows, dots in _by_verdict(units):
        axes.scatter(rows["volume"], rows["observed"], s=5 if many else 22, rasterized=many, **dots)
    axes.axhline(centre, color="black", linewidth=0.8)
    # Tiny units and their limits reach far, and would flatten everyone else.
    shown = units["observed"].quantile([0.005, 0.995] if many else [0, 1]).to_numpy()
    ends = [*shown, centre, *(v for c in curves.values() for v in c.iloc[len(c) * 2 // 3].dropna())]
    margin = 0.08 * (np.ptp(ends) or 1)
    axes.set(xlabel=volume_label, ylabel=label, ylim=(min(ends) - margin, max(ends) + margin))
    beyond = (~units["observed"].between(*axes.get_ylim())).sum()
    absent = {"Small counts, not drawn": count - len(units), "Off the scale": beyond}
    remarks = (f"{why}: {number:,} of {count:,} units." for why, number in absent.items() if number)
    axes.set_title(" ".join(remarks), loc="right", size=8)
    if acceptable:
        low, high = np.clip(acceptable, *axes.get_ylim())
        axes.axhspan(low, high, color=GREY, alpha=0.12, linewidth=0, label="meets the target")
    if units["volume"].max() > 30 * units["volume"].min():
        axes.set_xscale("log")
        plain_log_ticks(axes.xaxis)
    flagged = units[units["verdict"].isin(FLAGGED)]
    if len(flagged) <= _MOST_LABELLED:
        _name_marks(axes, flagged)
    if percent:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _name_marks(axes: Axes, units: pd.DataFrame) -> None:
    """Only those that stand apart, so that no name can be taken for a neighbour's."""
    axes.autoscale_view()
    places = (axes.transData - axes.transAxes).transform(units[["volume", "observed"]].to_numpy())
    for unit, (x, y) in zip(units["unit"], places, strict=True):
        if (abs(places - (x, y)) < (0.15, 0.07)).all(axis=1).sum() == 1:
            side = "right" if x > 0.9 else "center"
            axes.text(x, y + 0.02, _short(unit), transform=axes.transAxes, size=8, ha=side)


def chances_figure(panels: Mapping[str, pd.DataFrame], volume_label: str) -> Figure:
    """Each panel's table is indexed by volume, and has a column for each rule."""
    figure = Figure(figsize=(WIDTH, 3.2))
    for position, (title, chances) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), position)
        for (rule, chance), colour in zip(chances.items(), COLOURS[2:], strict=False):
            axes.plot(chance, color=colour, linewidth=1, label=rule)
        axes.set(title=title, xlabel=volume_label, xscale="log", ylim=(0, 1.02))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        plain_log_ticks(axes.xaxis)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def trend_figure(units: pd.DataFrame, label: str, *, percent: bool = False) -> Figure:
    """A small panel for each unit, from the rows of `Cards.units`."""
    periods = list(units["period"].cat.remove_unused_categories().cat.categories)
    by_unit = units.groupby("unit", sort=False)
    across = min(4, len(by_unit))
    down = -(-len(by_unit) // across)
    # Margins are set by hand, since measuring so many panels takes longer than drawing them.
    below, above = 0.25 + 0.07 * max(map(len, periods)), 0.65
    height = below + above + 1.4 * down
    figure = Figure(figsize=(WIDTH, height))
    figure.set_layout_engine("none")
    margins = {"left": 0.08, "right": 0.99, "bottom": below / height, "top": 1 - above / height}
    spacing = margins | {"hspace": 0.3, "wspace": 0.08}
    panels = figure.subplots(down, across, squeeze=False, gridspec_kw=spacing).ravel()
    low = min(units["smoothed_lower"].min(), units["observed"].quantile(0.02))
    high = max(units["smoothed_upper"].max(), units["observed"].quantile(0.98))
    margin, x = 0.06 * (high - low), np.arange(len(periods))
    for position, (axes, (unit, rows)) in enumerate(zip(panels, by_unit, strict=False)):
        rows = rows.set_index(rows["period"].astype(str)).reindex(periods)
        band = rows["smoothed_lower"], rows["smoothed_upper"]
        axes.fill_between(x, *band, color=COLOURS[0], alpha=0.18, lw=0, label="95% interval")
        axes.plot(x, rows["smoothed"], ".-", color=COLOURS[0], label="smoothed")
        axes.plot(x, rows["observed"], "x", color="black", ms=4, mew=0.8, label="observed")
        axes.plot(x, rows["benchmark"], "--", color=GREY, linewidth=1, label="benchmark")
        axes.set_title(_short(unit), size=9, y=1)
        axes.set(xlim=(-0.4, len(x) - 0.6), ylim=(low - margin, high + margin))
        lowest = position >= len(by_unit) - across
        axes.set_xticks(*((x, periods) if lowest else ([], [])), rotation=90, size=8)
        axes.yaxis.set_major_locator(NullLocator() if position % across else MaxNLocator(3))
        if percent:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels[len(by_unit) :]:
        axes.remove()
    figure.supylabel(label, size=10, x=0.005)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="upper center", ncols=4)
    return figure


def _by_verdict(units: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each verdict's units and style. The flagged come last, and so are drawn on top."""
    verdicts = units["verdict"].astype(str)
    rest = verdicts[~verdicts.isin(list(_MARKS))].unique()
    marks = dict.fromkeys(rest, (GREY, "o")) | _MARKS
    return [
        (rows, {"c": colour, "marker": marker, "label": name, "zorder": 3})
        for name, (colour, marker) in marks.items()
        if len(rows := units[verdicts == name])
    ]


def _short(name: object) -> str:
    text = str(name)
    return text if len(text) <= 32 else f"{text[:20]}…{text[-11:]}"


def qq_figure(quantiles: pd.DataFrame) -> Figure:
    figure, panels = Figure(figsize=(WIDTH, 2.6)), quantiles.groupby("units")
    for position, (count, rows) in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), position)
        axes.plot(rows["full"], rows["full"], color=GREY, linewidth=0.8)
        axes.plot(rows["full"], rows["moment"], ".", color=COLOURS[0])
        axes.set(title=f"{count} units", box_aspect=1)
    figure.supxlabel("Quantile by full Bayes", size=10)
    figure.supylabel("By the moment prior", size=10)
    return figure
