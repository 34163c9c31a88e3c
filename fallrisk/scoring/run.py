"""One run of the job: a site's scores at one prediction time, and how they came about."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

# A scheduled run is of everyone in a bed; the other, of those who were admitted a set time before.
Kind = Literal["scheduled", "admission"]
BANDS = ("low", "moderate", "high")

# Text is empty, not missing, where there is nothing to say. Lists are parted by "; ". A row has
# either `no_score`, or all of risk, lower, upper, alert and band.
SCORE_TYPES = {
    "stay": "str",
    "patient": "str",
    "time": "time",
    "end": "time",
    "ward": "str",
    "risk": "float64",
    "lower": "float64",
    "upper": "float64",
    "alert": "boolean",
    "band": "str",
    "change": "float64",  # less the risk 24 hours before; missing if there was none
    "reasons": "str",
    "assess_next": "str",
    "precautions": "str",
    "due": "str",
    "basis": "str",
    "caution": "str",
    "no_score": "str",
}


@dataclass(frozen=True)
class Run:
    site: str
    time: pd.Timestamp  # in the site's zone, as are the times in `scores`
    kind: Kind
    # Made afterwards, so never shown to a ward.
    is_backfill: bool
    # The model file's text, and as JSON the site's map lines and protocol.
    model: str
    mapping: str
    scores: pd.DataFrame
    # For each stay that was put to the model: stay, tool_score, risk_before, and each concept's
    # state as text, missing where it is not known.
    inputs: pd.DataFrame
    # source, status (ok, silent or thin), records (mapped, lately), expected, detail.
    feeds: pd.DataFrame
    # source, code, mapped, records: what became known about these stays in the last 24 hours.
    codes: pd.DataFrame
    # kind, source, fate, rows: of the reading that this run came from.
    account: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def is_marked(self) -> bool:
        return bool((self.scores["caution"] != "").any())
