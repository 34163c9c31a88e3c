"""The part of a report that shows whether the choice of prior matters."""

import pandas as pd
from matplotlib.figure import Figure

from fallrisk.reports.drawing import COLOURS, GREY, house_style
from fallrisk.reports.profiling.cards import Section

_LABELS = ("indicator", "group", "period")


def prior_section(priors: pd.DataFrame, quantiles: pd.DataFrame) -> Section:
    """From `compare_priors` and `prior_quantiles`. The figure is of the last comparison."""
    labels = [label for label in _LABELS if label in priors]
    figures = {}
    if len(quantiles):
        last = quantiles[labels].iloc[-1]
        caption = (
            "A new unit's true value, by two priors from ever more units. Marks on the line agree; "
            f"a flatter run means that the moment prior is too sure. {', '.join(last)}"
        )
        with house_style():
            figures[caption] = _qq_figure(quantiles[(quantiles[labels] == last).all(axis=1)])
    columns = [
        *((label, label.capitalize(), "") for label in (*labels, "prior")),
        ("flagged", "Units flagged", ","),
        ("dic", "DIC", ",.1f"),
        ("bayesian_p", "Bayesian p-value", ".2f"),
    ]
    sentence = "A lower DIC is better. A p-value between 0.01 and 0.99 is adequate."
    return Section("Does the prior matter?", [sentence], figures, priors, columns)


def _qq_figure(quantiles: pd.DataFrame) -> Figure:
    figure, panels = Figure(figsize=(10, 2.6)), quantiles.groupby("units")
    for position, (count, rows) in enumerate(panels, start=1):
        axes = figure.add_subplot(1, len(panels), position)
        axes.plot(rows["full"], rows["full"], color=GREY, linewidth=0.8)
        axes.plot(rows["full"], rows["moment"], ".", color=COLOURS[0])
        axes.set(title=f"{count} units", box_aspect=1)
    figure.supxlabel("Quantile by full Bayes", size=10)
    figure.supylabel("By the moment prior", size=10)
    return figure
