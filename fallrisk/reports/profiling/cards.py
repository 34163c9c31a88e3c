"""The page that compares units: plain sentences, figures, tables and a card for each unit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from fallrisk.arrays import Floats
from fallrisk.errors import listing
from fallrisk.profiling import Cards, Funnel, Measure, WardCounts
from fallrisk.profiling.cards import FLAGGED, SIGNIFICANT, card_text, figure_style, summary
from fallrisk.profiling.indicators import KEYS, MEAN, PROPORTION, RATIO
from fallrisk.progress import announce
from fallrisk.reports.drawing import as_data_url, house_style
from fallrisk.reports.pages import write_page
from fallrisk.reports.profiling.figures import (
    caterpillar_figure,
    funnel_figure,
    qq_figure,
    trend_figure,
)
from fallrisk.reports.profiling.small_counts import cells, explanation, leaves_a_funnel, withhold

MOST_SECTIONS = 24
MOST_CARDS = 60  # in a section. Beyond it, the flagged units come first.
MOST_ROWS = 200
PERIODS_SHOWN = 8
INTERVALS = (
    "Each unit's likely true value, with its 95% interval. Where intervals overlap, the order "
    "means little."
)
FUNNEL = (
    "Observed values against size. Chance alone leaves about 95% of units inside the dashed lines "
    "and 99.8% inside the solid ones. Overdispersed limits, where drawn, also allow for the usual "
    "differences between units. Marks show the verdicts."
)
_ABOUT_WARDS = (
    "Every fall counts, a patient's second too. An injurious fall is one with minor injury or "
    "worse. Expected falls allow for who a ward's patients are, but not for its precautions or "
    "drugs: a ratio of 1.2 is a fifth more falls than such patients have on the average ward. The "
    "rates per 1,000 days make no such allowance."
)
_WARD_ACCOUNT = [
    ("site", "Site", ""),
    ("fate", "Used, or why not", ""),
    ("days", "Patient-days", ",.0f"),
    ("events", "Falls", ",.0f"),
]


@dataclass(frozen=True)
class Section:
    """A part of the page. Draw its `figures`, which are keyed by caption, in `house_style()`.

    `columns` are the table's (column, heading, format), with an empty format for text.
    """

    heading: str
    sentences: Sequence[str] = ()
    figures: Mapping[str, Figure] | None = None
    table: pd.DataFrame | None = None
    columns: Sequence[tuple[str, str, str]] = ()


def write_profile_page(
    path: Path,
    title: str,
    cards: Sequence[Cards] = (),
    *,
    sentences: Sequence[str] = (),
    sections: Sequence[Section] = (),
    notes: Sequence[str] = (),
    min_patients: int,
) -> None:
    """In order: `sentences`, each peer group's latest period, the `sections`, cards and notes.

    The `sections` have had their own small counts withheld.
    """
    announce("Drawing the report")
    notes = [*notes]
    for one in cards:
        notes += [f"{one.name}: {note}" if len(cards) > 1 else note for note in one.notes]
    views = (view for one in cards for view in _latest(one, min_patients))
    latest = list(islice(views, MOST_SECTIONS + 1))
    if len(latest) > MOST_SECTIONS:
        notes.append(f"This page shows the first {MOST_SECTIONS} comparisons. The tables hold all.")
        latest.pop()
    by_unit = defaultdict(list)
    for view in latest:
        for row in view.carded().to_dict("records"):
            text = card_text(view.cards, row, view.style)
            by_unit[row["unit"]].append({**row, "heading": view.heading, "text": text})
    with house_style():
        parts = [_drawn(section) for section in (*map(_section, latest), *sections)]
    write_page(
        "profile.html",
        path,
        title=title,
        sentences=sentences,
        privacy=explanation(min_patients) if min_patients > 1 else "",
        sections=parts,
        cards=by_unit,
        notes=notes,
    )


def overall_section(overall: pd.DataFrame) -> Section:
    """The latest period of `overall_index`."""
    if "period" in overall:
        overall = overall[overall["period"] == overall["period"].max()]
    sentence = (
        "The chance that a unit is better than the benchmark on every indicator, if they are "
        "unrelated. An average unit scores 0.25 on two and 0.125 on three, so a unit that lacks "
        "an indicator has no index."
    )
    columns = [
        *((key, key.capitalize(), "") for key in ("unit", "group", "period") if key in overall),
        ("indicators", "Indicators", ","),
        ("overall_index", "Overall index", ".2g"),
    ]
    return Section("Overall index", [sentence], table=overall, columns=columns)


def volume_grid(measure: Measure, volumes: pd.Series) -> Floats:
    """Where to draw a funnel's lines."""
    grid: Floats = np.geomspace(0.9 * volumes.min(), 1.1 * volumes.max(), 200)
    return np.unique(np.ceil(grid)) if measure is PROPORTION else grid


def funnel_curves(funnel: Funnel, sizes: Floats, volumes: Floats) -> dict[str, pd.DataFrame]:
    """The exact limits, and the overdispersed ones if they differ."""
    funnels = {"limits": replace(funnel, between=0)}
    if funnel.between:
        funnels["overdispersed"] = funnel
    return {name: one.limits(sizes).set_axis(volumes) for name, one in funnels.items()}


@dataclass(frozen=True)
class _View:
    """A peer group's latest period, and the periods that led to it."""

    cards: Cards
    heading: str
    group: Mapping[Any, Any]
    units: pd.DataFrame
    history: pd.DataFrame

    @property
    def style(self) -> str:
        return figure_style(self.cards.measure, self.group["benchmark"])

    def carded(self) -> pd.DataFrame:
        if len(self.units) <= MOST_CARDS:
            return self.units
        flagged = self.units[self.units["verdict"].isin(FLAGGED)]
        worse = flagged[flagged["verdict"] == "worse"].sort_values("quality_index")
        better = flagged.drop(worse.index).sort_values("quality_index", ascending=False)
        return pd.concat([worse, better]).head(MOST_CARDS)


def _latest(cards: Cards, min_patients: int) -> Iterator[_View]:
    keys = [key for key in ("indicator", "group") if key in cards.units]
    groups = cards.groups.drop_duplicates(keys, keep="last") if keys else cards.groups.tail(1)
    for group in groups.to_dict("records"):
        peers = cards.units[(cards.units[keys] == [group[k] for k in keys]).all(axis=1)]
        units = history = withhold(peers, min_patients)
        if "period" in group:
            units = history[history["period"] == group["period"]]
            ago = units["period"].cat.codes.iloc[0] - history["period"].cat.codes
            history = history[ago.between(0, PERIODS_SHOWN - 1)]
        labels = group.get("indicator", cards.name), group.get("group"), group.get("period")
        yield _View(cards, ", ".join(filter(None, labels)), group, units, history)


def _section(view: _View) -> Section:
    measure, units, style = view.cards.measure, view.units, view.style
    label, percent = measure.label.capitalize(), measure is PROPORTION
    ranked = view.group["variation_p"] < SIGNIFICANT
    sentences = summary(view.cards, view.group, units, style)
    benchmark = view.group["benchmark"]
    figures = {
        INTERVALS: caterpillar_figure(units, label, benchmark, ranked=ranked, percent=percent)
    }
    if leaves_a_funnel(units):
        figures[FUNNEL] = _funnel(view)
    shown = view.carded()
    history = view.history[view.history["unit"].isin(shown["unit"]) & view.history["reason"].isna()]
    if "period" in history and history.dropna(subset="smoothed")["period"].nunique() > 1:
        caption = "Trends. Smoothing steadies small numbers, but is slow to show a real change."
        figures[caption] = trend_figure(history, label, percent=percent)
    if len(shown) < len(units):
        sentences.append(
            f"With so many units, the table and cards show only {len(shown)} flagged ones, the "
            "worse first. The tables beside this page hold every unit."
        )
    elif len(missing := units["unit"][units["reason"].notna()]):
        sentences.append(f"Not assessable: {listing(missing)}.")
    columns = [
        ("unit", "Unit", ""),
        *([] if measure is MEAN else [("events", "Events", ",.0f")]),
        (measure.volume, measure.volume.capitalize(), measure.volume_style),
        ("observed", "O/E" if measure is RATIO else "Observed", style),
        ("estimate", "Likely true", style),
        ("lower", "From", style),
        ("upper", "To", style),
        ("quality_index", "Quality index", ".2f"),
        ("verdict", "Verdict", ""),
    ]
    return Section(view.heading, sentences, figures, shown if len(shown) else None, columns)


def _funnel(view: _View) -> Figure:
    measure, group = view.cards.measure, view.group
    units = view.units[view.units["reason"].isna()].rename(columns={measure.volume: "volume"})
    volumes = volume_grid(measure, units["volume"])
    sizes = volumes * view.cards.sizes[units.index[0]] / units["volume"].iloc[0]
    funnel = Funnel(measure.family, group["funnel_centre"], group["funnel_between"])
    return funnel_figure(
        units,
        funnel_curves(funnel, sizes, volumes),
        measure.label.capitalize(),
        measure.volume.capitalize(),
        group["funnel_centre"],
        percent=measure is PROPORTION,
    )


def _drawn(section: Section) -> dict[str, object]:
    table = pd.DataFrame() if section.table is None else section.table
    return {
        "heading": section.heading,
        "sentences": section.sentences,
        "figures": {text: as_data_url(figure) for text, figure in (section.figures or {}).items()},
        "rows": cells(table.head(MOST_ROWS)),
        "rows_left_out": max(0, len(table) - MOST_ROWS),
        "columns": section.columns,
    }


def prior_section(priors: pd.DataFrame, quantiles: pd.DataFrame) -> Section:
    """From `compare_priors` and `prior_quantiles`. The figure is of the last comparison."""
    labels = [label for label in KEYS if label in priors]
    figures = {}
    if len(quantiles):
        last = quantiles[labels].iloc[-1]
        caption = (
            "A new unit's true value, by two priors from ever more units. Marks on the line agree; "
            f"a flatter run means that the moment prior is too sure. {', '.join(last)}"
        )
        with house_style():
            figures[caption] = qq_figure(quantiles[(quantiles[labels] == last).all(axis=1)])
    columns = [
        *((label, label.capitalize(), "") for label in (*labels, "prior")),
        ("flagged", "Units flagged", ","),
        ("dic", "DIC", ",.1f"),
        ("bayesian_p", "Bayesian p-value", ".2f"),
    ]
    sentence = "A lower DIC is better. A p-value between 0.01 and 0.99 is adequate."
    return Section("Does the prior matter?", [sentence], figures, priors, columns)


def write_ward_page(
    path: Path, counts: WardCounts, cards: Sequence[Cards], min_patients: int
) -> None:
    account = withhold(counts.account.rename(columns={"falls": "events"}), min_patients)
    write_profile_page(
        path,
        f"Ward cards: {listing(counts.table['site'].unique())}",
        cards,
        sentences=[_ABOUT_WARDS],
        sections=[Section("What was counted", table=account, columns=_WARD_ACCOUNT)],
        notes=counts.notes,
        min_patients=min_patients,
    )
