"""The list that a ward prints: one sheet, highest risk first.

A page cannot measure itself without a script, so the size of a sheet's type is worked out here.
"""

import math
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fallrisk.reports.pages import write_page
from fallrisk.scoring import Scores

# In points: what A4 and US Letter both leave inside the margins, and the sizes of type.
SHEET_WIDTH, SHEET_HEIGHT = 545, 735
SIZES = (10, 9, 8, 7.5, 7, 6.5)
# In ems, as the template sets them.
LINE, ROW_PADDING, FRAME_HEIGHT, FIGURES_WIDTH, LETTER = 1.2, 0.25, 16, 22, 0.52
DETAILS = {
    "caution": "Caution",
    "no_score": "Because",
    "due": "Due",
    "reasons": "Why",
    "assess_next": "Assess",
    "precautions": "Documented",
}
ALWAYS_PRINTED = ("caution", "no_score", "due")


@dataclass(frozen=True)
class Row:
    patient: str
    band: str
    risk: str
    interval: str
    change: str
    details: dict[str, str]
    is_brief: bool = False

    def prints(self, detail: str) -> bool:
        return not self.is_brief or detail in ALWAYS_PRINTED

    @property
    def is_bare(self) -> bool:
        """With only figures to print, it goes in two columns under the table."""
        return self.is_brief and not any(map(self.prints, self.details))


def write_ward_list(scores: Scores, path: Path) -> None:
    ordered = scores.table.sort_values(["risk", "stay"], ascending=[False, True])
    write_page(
        "ward_list.html",
        path,
        private=True,
        site=scores.site,
        outcome=scores.outcome,
        threshold=scores.threshold and f"{1000 * scores.threshold:.1f}",
        has_protocol=scores.has_protocol or (scores.table["due"] != "").any(),
        notes=scores.notes,
        labels=DETAILS,
        sheets=[_sheet(ward) for _, ward in ordered.groupby(["time", "ward"], dropna=False)],
    )


def _sheet(ward: pd.DataFrame) -> dict[str, Any]:
    # A caution that holds for everyone with a score is said once, at the top.
    cautions = set(ward.loc[ward["no_score"] == "", "caution"])
    caution = cautions.pop() if len(cautions) == 1 else ""
    rows = [_row(score, caution) for score in ward.to_dict("records")]
    size, rows = _fitted(rows, caution)
    return {
        "ward": ward["ward"].fillna("").iloc[0],
        "time": ward["time"].iloc[0],
        "end": ward["end"].max(),
        "basis": "; ".join(sorted(set(ward["basis"]) - {""})),
        "caution": caution,
        "size": size,
        "rows": rows,
    }


def _row(score: dict[Any, Any], ward_caution: str) -> Row:
    details = {name: score[name] for name in DETAILS if score[name] not in ("", ward_caution)}
    if score["no_score"]:
        return Row(score["patient"] or f"Stay {score['stay']}", "", "", "", "", details)
    now, change = _in_thousand(score["risk"]), "no score"
    if pd.notna(score["change"]):
        before = _in_thousand(score["risk"] - score["change"])
        change = "same" if before == now else f"{'↑' if score['change'] > 0 else '↓'} from {before}"
    # Rounded outwards, so that rounding never narrows it.
    interval = f"{math.floor(1000 * score['lower'])} to {math.ceil(1000 * score['upper'])}"
    return Row(score["patient"], score["band"], now, interval, change, details)


def _in_thousand(risk: float) -> str:
    return "<1" if risk < 0.001 else f"{1000 * risk:.0f}"


def _fitted(rows: list[Row], caution: str) -> tuple[float, list[Row]]:
    """The largest type that fits. At the smallest, rows turn brief from the lowest risk up.

    A high risk is never brief: a second sheet is better than that.
    """

    def spare(size: float) -> tuple[float, float]:
        """In ems, the height that is left over, and the width for a row's details."""
        whole = SHEET_WIDTH / size
        room = max(whole - FIGURES_WIDTH - 1.2 * max(_width(row.patient) for row in rows), 10)
        frame = FRAME_HEIGHT + LINE * math.ceil(1.5 * _width(caution) / whole)
        return SHEET_HEIGHT / size - frame - sum(_height(row, room) for row in rows), room

    size, rows = next((size for size in SIZES if spare(size)[0] >= 0), SIZES[-1]), list(rows)
    left, room = spare(size)
    for position, row in reversed(list(enumerate(rows))):
        if row.band == "high" or left >= 0:
            break
        rows[position] = replace(row, is_brief=bool(row.band))
        left += _height(row, room) - _height(rows[position], room)
    return size, rows


def _height(row: Row, room: float) -> float:
    if row.is_bare:
        return (LINE + ROW_PADDING) / 2
    text = " ".join(f"{DETAILS[n]}:  {text}" for n, text in row.details.items() if row.prints(n))
    return LINE * max(1, math.ceil(_width(text) / room)) + ROW_PADDING


def _width(text: str) -> float:
    if text.isascii():
        return LETTER * len(text)
    return sum(1 if unicodedata.east_asian_width(letter) in "WF" else LETTER for letter in text)
