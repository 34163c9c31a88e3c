"""A picture of a model: its nodes down the page by group, with arcs beside them.

With a row for each node, no arc runs through a box and no label covers another, at any size. The
statistics of a measurement would be too many rows, so they share one, in a figure of their own.
"""

from collections.abc import Collection, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import cycle, groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from fallrisk.bn import Model, odds_ratios
from fallrisk.evaluation import STATISTIC_LABELS, FurtherInput
from fallrisk.reports.drawing import COLOURS, GREY, WIDTH, plain_log_ticks

_INCHES_A_ROW = 0.215
_INCHES_A_CELL = 0.36
_LONGEST_LABEL = 40


def network_figure(
    model: Model, labels: Mapping[str, str], left_out: Collection[str] = ()
) -> Figure:
    shown = [name for name in model.network if name not in left_out]
    groups = list(dict.fromkeys(model.groups.get(name, "") for name in shown))
    colour = dict(zip(groups, cycle(COLOURS)))
    order = list(model.network if model.groups else TopologicalSorter(model.parents).static_order())
    nodes = sorted(
        (name for name in order if name in shown),
        key=lambda name: groups.index(model.groups.get(name, "")),
    )
    figure = Figure(figsize=(10, 1.2 + _INCHES_A_ROW * (len(nodes) + len(groups))))
    widths = [4.4, 2.8, 2.8] if model.outcome else [7, 3]
    arcs, names, *forest = figure.subplots(1, len(widths), sharey=True, width_ratios=widths)

    row: dict[str, float] = {}
    y = 0.0
    for group, members in groupby(nodes, lambda name: model.groups.get(name, "")):
        names.text(0, y, group.upper(), color=colour[group], weight="bold", size=8, va="center")
        for name in members:
            row[name] = y = y + 1
            arcs.plot(0, y, "o", color=colour[group], markersize=6, clip_on=False, zorder=3)
            names.text(0, y, labels.get(name, name)[:_LONGEST_LABEL], size=9, va="center")
        y += 1.2
    pairs = [
        (parent, name) for name in nodes for parent in model.network[name].parents if parent in row
    ]
    longest = max((abs(row[parent] - row[name]) for parent, name in pairs), default=1)
    for parent, name in pairs:
        _arc(arcs, row[parent], row[name], longest, colour[model.groups.get(parent, "")])
    arcs.set(xlim=(-1, 0), ylim=(y - 0.5, -0.8))
    arcs.set_title("Arcs, in their parent's colour", size=10, loc="right")
    arcs.axis("off")
    names.axis("off")
    if model.outcome:
        colours = {name: colour[model.groups.get(name, "")] for name in nodes}
        _odds_ratios(forest[0], model, row, colours)
        outcome = labels.get(model.outcome.name, model.outcome.name)
        forest[0].set_title(f"Arcs into \u201c{outcome}\u201d", size=10)
    return figure


def statistics_figure(model: Model, inputs: Sequence[FurtherInput]) -> Figure:
    """A row for each input and a column for each statistic. A cell has a bar for each band.

    A cell is empty if its node has no weights, as when a shared model has withheld them.
    """
    columns = [s for s in STATISTIC_LABELS.values() if any(s in one.nodes for one in inputs)]
    log_odds = {}
    for node, ratios in odds_ratios(model).groupby("node")["odds_ratio"]:
        against_first = np.log([1, *ratios])
        log_odds[node] = against_first - np.median(against_first)
    cells = [
        (columns.index(statistic), row, log_odds[node])
        for row, one in enumerate(inputs)
        for statistic, node in one.nodes.items()
        if node in log_odds
    ]
    tallest = max([np.log(1.1), *(np.abs(heights).max() for *_, heights in cells)])

    figure = Figure(figsize=(WIDTH, 0.9 + _INCHES_A_CELL * len(inputs)))
    axes = figure.subplots()
    for column, row, heights in cells:
        edges = column + np.linspace(-0.4, 0.4, len(heights) + 1)
        tops = row - 0.5 * heights / tallest  # rows run down the page
        axes.stairs(np.minimum(tops, row), edges, baseline=row, fill=True, color=COLOURS[1])
        axes.stairs(np.maximum(tops, row), edges, baseline=row, fill=True, color=COLOURS[0])
        axes.plot(edges[[0, -1]], [row, row], color=GREY, linewidth=0.5)
    for row in range(0, len(inputs), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", linewidth=0, zorder=0)
    axes.set_xticks(range(len(columns)), [column.capitalize() for column in columns])
    axes.set_yticks(range(len(inputs)), [one.label[:_LONGEST_LABEL] for one in inputs])
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(inputs) - 0.5, -0.5), frame_on=False)
    axes.set_xlabel(f"A bar that reaches its row's edge is an odds ratio of {np.exp(tallest):.2f}")
    axes.tick_params(length=0, labelsize=9, labeltop=True)
    return figure


def _arc(axes: Axes, start: float, end: float, longest: float, colour: str) -> None:
    reach = -1.3 * abs((end - start) / longest) ** 0.8
    # Arrows land a little off the row, so that they stay apart from the arcs that leave it.
    landing = end + 0.25 * np.sign(start - end)
    points = [(0, start), (reach, start), (reach, landing), (0, end)]
    curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
    curve.vertices[-1, 0] = -0.012  # type: ignore[index]
    style = {"arrowstyle": "-|>", "mutation_scale": 9, "linewidth": 0.8, "alpha": 0.75}
    axes.add_patch(FancyArrowPatch(path=curve, color=colour, **style))  # type: ignore[arg-type]


def _odds_ratios(
    axes: Axes, model: Model, row: Mapping[str, float], colours: Mapping[str, str]
) -> None:
    """A node with several later states has one mark for each, top to bottom."""
    every = odds_ratios(model)
    for name, ratios in every[every["node"].isin(row)].groupby("node", sort=False):
        y = row[str(name)] + np.linspace(-0.5, 0.5, len(ratios) + 2)[1:-1]
        axes.hlines(y, ratios["lower"], ratios["upper"], color=colours[str(name)], linewidth=1)
        axes.plot(ratios["odds_ratio"], y, "o", color=colours[str(name)], markersize=3)
    axes.hlines(list(row.values()), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)
    axes.axvline(1, color=GREY, linewidth=0.7)
    axes.set(xscale="log", xlabel="Odds ratio, with 95% interval", yticks=[])
    axes.spines["left"].set_visible(False)
    plain_log_ticks(axes.xaxis)
