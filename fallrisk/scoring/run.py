"""What scoring gives: a table of scores, and a run of them for each prediction time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from fallrisk.arrays import Bools
from fallrisk.errors import InputError, listing
from fallrisk.etl.site import OutcomeName
from fallrisk.notices import Notice

# A scheduled run is of everyone in a bed; the other, of those who were admitted a set time before.
RunKind = Literal["scheduled", "admission"]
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


_HEADING = ("site", "threshold", "has_protocol", "notes")


class Saved(NamedTuple):
    id: int
    is_new: bool


@dataclass(frozen=True)
class Run:
    site: str
    time: pd.Timestamp  # in the site's zone, as are the times in `scores`
    kind: RunKind
    # Made afterwards, so never shown to a ward.
    is_backfill: bool
    # The model file's text, and as JSON the site's map lines and protocol.
    model: str
    mapping: str
    scores: pd.DataFrame
    # For each stay that was put to the model: stay, tool_score, risk_before, and each concept's
    # state as text, missing where it is not known.
    inputs: pd.DataFrame
    # source, status (ok, silent, thin or changed), records (of the last day), expected, detail.
    feeds: pd.DataFrame
    # source, code, mapped, records: what became known about these stays in the last 24 hours.
    codes: pd.DataFrame
    # kind, source, fate, rows: of the reading that this run came from.
    account: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def is_marked(self) -> bool:
        return bool((self.scores["caution"] != "").any())


def listed_by_row(found: Mapping[Any, Bools], rows: int) -> list[str]:
    """For each row, the words of all that was found in it, as one cell."""
    words = np.array(list(map(str, found)), dtype=object)
    table = np.array(list(found.values()), dtype=bool).reshape(len(words), rows).T
    return ["; ".join(words[row]) for row in table]


@dataclass(frozen=True)
class Scores:
    """A table of scores with the columns of `SCORE_TYPES`, and what is known of it as a whole."""

    table: pd.DataFrame
    site: str = ""
    threshold: float | None = None
    has_protocol: bool = False
    notes: Sequence[str] = ()
    routine: Collection[str] = ()  # those of the notes that call for nobody to act
    cautions: Mapping[Notice, int] = field(default_factory=dict)  # and how many scores have each
    outcome: OutcomeName = field(default_factory=OutcomeName)
    # Once it is stored: each run's id and whether it was new, and the feeds at the last time.
    runs: Sequence[Saved] = ()
    feeds: Sequence[Mapping[Any, object]] = ()

    def to_frame(self) -> pd.DataFrame:
        """The table alone, with the rest in its `attrs`."""
        frame = self.table.copy(deep=False)
        frame.attrs = {name: getattr(self, name) for name in _HEADING} | {"notes": list(self.notes)}
        if not self.outcome.is_a_fall:
            frame.attrs["outcome"] = self.outcome.model_dump()
        if self.runs:
            frame.attrs |= {"runs": [run._asdict() for run in self.runs], "feeds": self.feeds}
        return frame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Self:
        """pandas drops `attrs` at a merge, so none of them is needed."""
        if missing := [name for name in SCORE_TYPES if name not in (*frame, "alert")]:
            raise InputError(
                f"The scores lack {listing(missing)}. Keep those columns and their names."
            )
        if others := frame["time"].isna().sum():
            raise InputError(f"Rows that are not scores: {others:,}. Leave them out of the merge.")
        table = frame.fillna({name: "" for name, kind in SCORE_TYPES.items() if kind == "str"})
        if "site" not in frame.attrs and len(set(table["basis"]) - {""}) > 1:
            raise InputError("These scores are from several models. Write each site's by itself.")
        heading = {name: frame.attrs[name] for name in _HEADING if name in frame.attrs}
        return cls(table, outcome=OutcomeName(**frame.attrs.get("outcome", {})), **heading)
