"""A page of how the model in use is doing. It names no patient."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fallrisk.reports.drawing import COLOURS, GREY, as_data_url, house_style
from fallrisk.reports.pages import write_page
from fallrisk.scoring import CARE_CHANGES
from fallrisk.scoring.monitoring import CHARTS, LATEST_DAYS, LIMIT, Monitoring


def write_monitoring_page(monitoring: Monitoring, path: str | Path) -> None:
    with house_style():
        drawings = (_charts, _months) if len(monitoring.days) else ()
        figures = [as_data_url(draw(monitoring)) for draw in drawings]
    write_page(
        "monitoring.html",
        Path(path),
        monitoring=monitoring,
        figures=figures,
        months=monitoring.months.astype(object).where(pd.notna, None).to_dict("records"),
        concepts=monitoring.concepts.to_dict("records"),
        care_changes=CARE_CHANGES,
        latest_days=LATEST_DAYS,
    )


def _charts(monitoring: Monitoring) -> Figure:
    figure, days = Figure(figsize=(10, 3)), monitoring.days
    axes = figure.subplots()
    for (name, label), colour, line in zip(CHARTS.items(), COLOURS, ("-", "--", ":"), strict=False):
        axes.plot(days.index, days[name], color=colour, ls=line, label=label)
    axes.axhline(LIMIT, color="black", linewidth=0.8, label="Alarm")
    axes.set(ylim=(0, 2.1 * LIMIT), ylabel="Evidence (log likelihood ratio)")
    axes.tick_params("x", labelsize=8)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _months(monitoring: Monitoring) -> Figure:
    figure, months = Figure(figsize=(10, 2.6)), monitoring.months.iloc[:-1]
    places = range(len(months))
    calibration, ranking, alerts = panels = figure.subplots(1, 3, sharex=True)
    for axes, name in [(calibration, "observed_over_expected"), (ranking, "auroc")]:
        axes.vlines(places, months[f"{name}_lower"], months[f"{name}_upper"], color=COLOURS[0])
        axes.plot(places, months[name], "o", color=COLOURS[0])
    alerts.plot(places, months["alert_rate"], "o-", color=COLOURS[0])
    alerts.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    guides = {
        "Observed / expected (1 is best)": 1,
        "AUROC (0.5 is chance)": 0.5,
        "Alert rate (line: in training)": monitoring.model.alert_rate,
    }
    step = len(months) // 4 + 1
    for axes, (title, guide) in zip(panels, guides.items(), strict=True):
        axes.axhline(guide, color=GREY, linewidth=0.8)
        axes.set_title(title, fontsize=10)
        axes.set_xticks(places[::step], months["period"][::step])
    alerts.set_ylim(0, 1.3 * alerts.get_ylim()[1])
    return figure
