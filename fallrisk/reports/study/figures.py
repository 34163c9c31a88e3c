"""Figures for one site's results. Risks are tiny, so they are drawn per 1,000 and on log scales."""

from collections.abc import Iterator
from itertools import cycle
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fallrisk.evaluation import Study
from fallrisk.reports.drawing import COLOURS, GREY, GUIDE, WIDTH, plain_log_ticks

_LINES = {"local": "-", "frozen": "--", "tool": ":"}
_MARKS = {"local": "o", "frozen": "s", "tool": "D"}


def _colours(site: Study) -> dict[str, str]:
    """By origin: blue for the site's own model, and one for each external model."""
    origins = dict.fromkeys(["", *site["measures"]["origin"]])
    return dict(zip(origins, [COLOURS[0], *np.resize(COLOURS[1:-1], len(origins))], strict=False))


def _colour(site: Study, kind: str, origin: str) -> str:
    return {"tool": "black", "rival": GREY, "constant": GREY}.get(kind) or _colours(site)[origin]


def _curves(site: Study, table: str) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for name, rows in site[table].groupby("model", sort=False):
        kind, origin = rows["kind"].iloc[0], rows["origin"].iloc[0]
        yield rows, {"color": _colour(site, kind, origin), "ls": _LINES[kind], "label": name}


def _intervals(axes: Axes, rows: pd.DataFrame, name: str, y: Any, style: dict[str, Any]) -> None:
    lower, upper = ("lower", "upper") if name == "estimate" else (f"{name}_lower", f"{name}_upper")
    axes.hlines(y, rows[lower], rows[upper], color=style["color"], linewidth=1.3)
    axes.scatter(rows[name], y, s=22, zorder=3, **style)


def comparison_figure(site: Study) -> Figure:
    measures = site["measures"][site["measures"]["kind"] != "constant"]
    titles = {
        "auroc": "AUROC",
        "caught_at_tool_workload": fill(
            f"{site.outcome.heading} caught at the tool's workload", 22
        ),
        "observed_over_expected": "Observed / expected",
        "calibration_slope": "Calibration slope",
    }
    titles = {name: title for name, title in titles.items() if name in set(measures["measure"])}
    models = list(measures["model"].unique())
    figure = Figure(figsize=(WIDTH, 1 + 0.28 * len(models)))
    panels = figure.subplots(1, len(titles), sharey=True)
    for axes, (name, title) in zip(panels, titles.items(), strict=True):
        rows = measures[measures["measure"] == name]
        colours = [_colour(site, *key) for key in zip(rows["kind"], rows["origin"], strict=True)]
        _intervals(axes, rows, "estimate", rows["model"].map(models.index), {"color": colours})
        best_is_one = name in ("observed_over_expected", "calibration_slope")
        axes.axvline(1 if best_is_one else rows["estimate"].iloc[0], **GUIDE)
        axes.set_title(title, size=10)
        if name == "caught_at_tool_workload":
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[0].set_yticks(range(len(models)), models)
    panels[0].set_ylim(len(models) - 0.5, -0.5)
    return figure


def overview_figure(sites: pd.DataFrame) -> Figure:
    """A mark for each site, against its size. Against its falls, chance would look like a trend."""
    figure = Figure(figsize=(WIDTH, 3.8))
    ranking, scale = figure.subplots(1, 2)
    for kind, label, colour in (
        ("local", "Local model", COLOURS[0]),
        ("frozen", "Visiting model, frozen", COLOURS[1]),
        ("tool", "Bedside tool", "black"),
    ):
        style: dict[str, Any] = {"s": 18, "color": colour, "marker": _MARKS[kind], "alpha": 0.7}
        ranking.scatter(sites["patients"], sites[kind], label=label, **style)
        if kind == "frozen":
            scale.scatter(sites["patients"], sites["level"], **style)
    for axes, title, line in (ranking, "AUROC", 0.5), (scale, "Observed / expected", 1):
        axes.axhline(line, **GUIDE)
        axes.set(title=title, xlabel="Patients at the site")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def curves_figure(site: Study) -> Figure:
    figure = Figure(figsize=(WIDTH, 8))
    (roc, precision), (calibration, decisions) = figure.subplots(2, 2, gridspec_kw={"hspace": 0.07})
    _ranking(roc, precision, site)
    _calibration(calibration, site)
    _decisions(decisions, site)
    figure.legend(*roc.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _ranking(roc: Axes, precision: Axes, site: Study) -> None:
    outcome = site.outcome
    caught = f"{outcome.heading} caught"
    roc.plot([0, 1], [0, 1], **GUIDE)
    for rows, style in _curves(site, "ranking"):
        roc.plot([0, *rows["false_positive_rate"]], [0, *rows["sensitivity"]], **style)
        precision.plot(rows["sensitivity"], 1000 * rows["precision"], **style)
    precision.axhline(1000 * site["ranking"]["precision"].iloc[-1], **GUIDE)
    roc.set(xlim=(0, 1), ylim=(0, 1), title="ROC curve", ylabel=caught)
    roc.set_xlabel(f"Windows without {outcome.one} that raise an alert")
    precision.set(xlim=(0, 1), ylim=(0, None), title="Precision and recall", xlabel=caught)
    precision.set_ylabel(f"{outcome.heading} per 1,000 alerts")
    for axis in roc.xaxis, roc.yaxis, precision.xaxis:
        axis.set_major_formatter(PercentFormatter(1))


def _calibration(axes: Axes, site: Study) -> None:
    for rows, style in _curves(site, "smooth_calibration"):
        axes.plot(1000 * rows["forecast"], 1000 * rows["estimate"], **style)
        if rows["kind"].iloc[0] == "local":
            x, low, high = (1000 * rows[column] for column in ("forecast", "lower", "upper"))
            axes.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)
    rates = 1000 * site["calibration"][["forecast", "estimate"]].to_numpy()
    ends = rates[rates > 0].min() / 1.6, rates.max() * 1.6
    for rows, style in _curves(site, "calibration"):
        x, y = 1000 * rows["forecast"], (1000 * rows["estimate"]).clip(ends[0])
        axes.scatter(x, y, 14, style["color"], marker=_MARKS[rows["kind"].iloc[0]], clip_on=False)
    axes.plot(ends, ends, **GUIDE)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends, title="Calibration")
    axes.set(xlabel="Forecast, per 1,000 windows", ylabel="Observed, per 1,000 windows")
    plain_log_ticks(axes.xaxis, axes.yaxis)


def _decisions(axes: Axes, site: Study) -> None:
    for rows, style in _curves(site, "decisions"):
        axes.plot(1000 * rows["threshold"], 1000 * rows["estimate"], **style)
    thresholds, everyone = 1000 * rows["threshold"], 1000 * rows["alerting_everyone"]
    axes.plot(thresholds, everyone, **GUIDE)
    axes.axhline(0, **GUIDE)
    axes.set(xscale="log", ylim=(-0.15 * everyone.max(), 1.15 * everyone.max()))
    axes.set(title="Decision curve", xlabel="Risk worth an alert, per 1,000 windows")
    axes.set_ylabel(f"Net benefit: {site.outcome.many} per 1,000 windows")
    plain_log_ticks(axes.xaxis)


def learning_figure(site: Study) -> Figure:
    """The learning curves, if there are any, beside what each group of concepts tells."""
    figure = Figure(figsize=(WIDTH, 3.4))
    *left, groups = figure.subplots(1, 1 if site["learning"].empty else 2, squeeze=False)[0]
    shares = site["sensitivity"].sort_values("variance_percent", ascending=False)
    groups.barh(shares["group"].str.capitalize(), shares["variance_percent"], color=COLOURS[0])
    groups.set(title="What each group of concepts tells", xlabel="Variance reduction, %")
    groups.invert_yaxis()
    for axes in left:
        curves = site["learning"].groupby("origin", sort=False)
        for (origin, rows), mark in zip(curves, cycle("os^v"), strict=False):
            label, colour = f"Prior: {str(origin) or 'the guidelines'}", _colours(site)[str(origin)]
            x = rows["local_falls"]
            axes.plot(x, rows["estimate"], marker=mark, markersize=4, color=colour, label=label)
            axes.fill_between(x, rows["lower"], rows["upper"], color=colour, alpha=0.1, linewidth=0)
        axes.set(title="Learning curve", ylabel="AUROC")
        axes.set_xlabel(f"Local {site.outcome.many} learned from")
        axes.legend(loc="lower right")
    return figure


def subgroup_figure(site: Study) -> Figure:
    table = site["subgroups"][site["subgroups"]["factor"] != "fold"]
    labels = (table["factor"].str.capitalize() + ": " + table["level"]).str.replace("_", " ")
    row, levels = pd.factorize(labels)
    figure = Figure(figsize=(WIDTH, 1.2 + 0.3 * len(levels)))
    panels = figure.subplots(1, 2, sharey=True)
    origins = dict(zip(site["measures"]["model"], site["measures"]["origin"], strict=True))
    models = list(table["model"].unique())
    for model, shift in zip(models, np.linspace(-0.5, 0.5, len(models) + 2)[1:], strict=False):
        ours = (table["model"] == model).to_numpy()
        kind = table["kind"][ours].iloc[0]
        colour = _colour(site, kind, origins[model])
        style = {"color": colour, "marker": _MARKS[kind], "label": model}
        for axes, name in zip(panels, ("auroc", "observed_over_expected"), strict=True):
            _intervals(axes, table[ours], name, row[ours] + shift, style)
    for n in np.flatnonzero(table["auroc"].groupby(row).count() == 0):
        where = panels[0].get_yaxis_transform()
        panels[0].text(
            0.01, n, f"too few {site.outcome.many}", color=GREY, va="center", transform=where
        )
    for axes, title, line in zip(panels, ("AUROC", "Observed / expected"), (0.5, 1), strict=True):
        axes.axvline(line, **GUIDE)
        axes.set_title(title, size=10)
    panels[0].set_yticks(range(len(levels)), levels)
    panels[0].set_ylim(len(levels) - 0.5, -0.5)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
