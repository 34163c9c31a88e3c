"""Cards in words that a ward manager can read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fallrisk.errors import listing
from fallrisk.profiling.cards.funnels import POSITIONS
from fallrisk.profiling.cards.peers import CERTAIN, SIGNIFICANT
from fallrisk.profiling.cards.report_cards import BETTER, FLAGGED, UNCLEAR, WORSE, Cards
from fallrisk.profiling.indicators.families import MEAN, PROPORTION, RATE, RATIO, Measure

_SEEN = {
    RATE: "{events:,.0f} in {days:,.0f} days, or {value} per 1,000 days.",
    PROPORTION: "{events:,.0f} of {cases:,.0f} cases, or {value}.",
    RATIO: "{events:,.0f} against {expected:,.2f} expected, a ratio of {value}.",
    MEAN: "A mean of {value} from {respondents:,.0f} respondents.",
}


def figure_style(measure: Measure, typical: float) -> str:
    """A format that shows at least two digits of a typical value."""
    percent = measure is PROPORTION
    zeros = -int(np.floor(np.log10(abs(typical) * (100 if percent else 1) or 1)))
    decimals = min(zeros + 1, 6)
    return f".{max(decimals, 1)}%" if percent else f".{max(decimals, 2)}f"


def summary(cards: Cards, group: Mapping[Any, Any], units: pd.DataFrame, style: str) -> list[str]:
    """Of one row of `cards.groups`, and its units."""
    count, sentences = group["units"], []
    if units["quality_index"].isna().all():
        return ["No comparison can be made. The notes say why."]
    if group["variation_p"] >= SIGNIFICANT and count > 1:
        sentences.append(
            f"No between-unit variation was detected: the {count:,} units differ no more than "
            "chance allows, so they are not ranked."
        )
    for verdict in (WORSE, BETTER):
        if len(names := units["unit"][units["verdict"] == verdict]):
            sentences.append(
                f"Probably {verdict} than the benchmark: {listing(names, most=6)} "
                f"({len(names):,} of {count:,})."
            )
    if not units["verdict"].isin(FLAGGED).any():
        sentences.append("No unit is clearly better or worse than the benchmark.")
    direction = "Higher" if cards.higher_is_better else "Lower"
    benchmark = f"{group['benchmark']:{style}} ({cards.measure.label})"
    return [*sentences, f"The benchmark is {benchmark}. {direction} is better."]


def card_text(cards: Cards, row: Mapping[Any, Any], style: str) -> str:
    if pd.notna(row["reason"]):
        return f"{row['reason'].capitalize()}."
    text = "The count is small, and so is not shown."
    if is_shown := pd.notna(row["observed"]):
        text = _SEEN[cards.measure].format(**row, value=format(row["observed"], style))
    if pd.isna(row["estimate"]):
        return f"{text} An interval is not computable."
    estimate, lower, upper, benchmark = (
        format(row[name], style) for name in ("estimate", "lower", "upper", "benchmark")
    )
    text += f" Allowing for chance, it is about {estimate}, and 95% likely {lower} to {upper}."
    if pd.notna(quality := row["quality_index"]):
        chance = (
            "over 99%" if quality > 0.99 else "under 1%" if quality < 0.01 else f"{quality:.0%}"
        )
        text += f" The chance that this is better than the benchmark, {benchmark}, is {chance}."
    if is_shown and not row["lower"] <= row["observed"] <= row["upper"]:
        text += " The observed figure is outside that range because part of it is probably chance."
    if row["verdict"] == UNCLEAR and row["funnel_overdispersed"] in (POSITIONS[0], POSITIONS[-1]):
        text += " Still, it lies outside the funnel's outer limits, and deserves a look."
    if abs((smoothed := row.get("smoothed_quality_index", np.nan)) - 0.5) > CERTAIN - 0.5:
        verdict = BETTER if smoothed > CERTAIN else WORSE
        if verdict != row["verdict"]:
            text += f" Counting earlier periods too, it is probably {verdict} than the benchmark."
    return text
