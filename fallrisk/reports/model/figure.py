"""A picture of a model: its nodes down the page by group, with arcs beside them.

With a row for each node, no arc runs through a box and no label covers another, at any size.
"""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from itertools import cycle, groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from fallrisk.bn import Model, odds_ratios
from fallrisk.reports.drawing import COLOURS, GREY, plain_log_ticks

_INCHES_A_ROW = 0.215
_LONGEST_LABEL = 40


def network_figure(model: Model, labels: Mapping[str, str]) -> Figure:
    groups = list(dict.fromkeys(model.groups.get(name, "") for name in model.network))
    colour = dict(zip(groups, cycle(COLOURS)))
    order = list(model.network if model.groups else TopologicalSorter(model.parents).static_order())
    nodes = sorted(
        (name for name in order if name in model.network),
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
    pairs = [(parent, name) for name in nodes for parent in model.network[name].parents]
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
    for name, ratios in odds_ratios(model).groupby("node", sort=False):
        y = row[str(name)] + np.linspace(-0.5, 0.5, len(ratios) + 2)[1:-1]
        axes.hlines(y, ratios["lower"], ratios["upper"], color=colours[str(name)], linewidth=1)
        axes.plot(ratios["odds_ratio"], y, "o", color=colours[str(name)], markersize=3)
    axes.hlines(list(row.values()), 0, 1, "#eeeeee", transform=axes.get_yaxis_transform(), zorder=0)
    axes.axvline(1, color=GREY, linewidth=0.7)
    axes.set(xscale="log", xlabel="Odds ratio, with 95% interval", yticks=[])
    axes.spines["left"].set_visible(False)
    plain_log_ticks(axes.xaxis)
