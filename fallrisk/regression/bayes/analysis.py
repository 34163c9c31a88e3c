"""The results of a whole analysis, and what they say in plain words. They name no patient."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd

from fallrisk.errors import listing
from fallrisk.notices import Notice
from fallrisk.regression.bayes.criteria import SIGNIFICANT
from fallrisk.regression.bayes.model import RiskModel

TABLES = (
    *("screening", "comparison", "coefficients", "linearity", "smooths", "interactions"),
    *("recalibration", "validation", "pairs", "calibration", "roc"),
)
# Below this, a gap in elpd is too small to matter, and its standard error is unreliable.
_LEAST_GAP = 4
_TOO_NARROW = 1.2


@dataclass(frozen=True)
class Analysis:
    """`tables` has those of `TABLES` that the analysis called for."""

    tables: dict[str, pd.DataFrame]
    notes: list[str]
    models: dict[str, RiskModel] = field(default_factory=dict)

    @property
    def conclusions(self) -> list[str]:
        readers = {
            "comparison": _choice,
            "coefficients": _repeats,
            "linearity": _bends,
            "interactions": _products,
            "validation": _calibration,
            "pairs": _ranking,
        }
        found = (read(self.tables[name]) for name, read in readers.items() if name in self.tables)
        return [line for lines in found for line in lines]


def _choice(table: pd.DataFrame) -> Iterator[str]:
    table = table.set_index("model")
    if len(table) > 1:
        gaps = -table["elpd_gap"].drop(best := table["elpd_loo"].idxmax())
        close = gaps.index[gaps < (2 * table["gap_se"][gaps.index]).clip(lower=_LEAST_GAP)]
        lead = f"its lead over {listing(close)} is within noise" if len(close) else "clearly so"
        yield f"{best} predicts left-out patients best, {'but' if len(close) else 'and'} {lead}."
    for name, count in table["unreliable"][table["unreliable"] > 0].items():
        yield f"{name}: leaving one out is unreliable for {count:,} of its patients, who sway it."


def _repeats(table: pd.DataFrame) -> Iterator[str]:
    for name, rows in table[table["widening"] > _TOO_NARROW].groupby("model", sort=False):
        yield (
            f"{name}: a patient's rows err together, so the intervals of "
            f"{listing(rows['coefficient'])} should be up to {rows['widening'].max():.1f} times as "
            "wide, and those of its predictions are too narrow as well."
        )


def _bends(table: pd.DataFrame) -> Iterator[str]:
    for term, rows in table[table["bends"]].groupby("term", sort=False):
        yield f"{term} is not linear in {listing(rows['model'])}. Try cr({term}, df=3)."


def _products(table: pd.DataFrame) -> Iterator[str]:
    for row in table.itertuples():
        yield f"{row.model}: the product {row.term} has p = {row.p:.2g}. Verdict: {row.verdict}."


def _calibration(table: pd.DataFrame) -> Iterator[str]:
    faults = {
        "Fewer events happened than were forecast by": table["smr_upper"] < 1,
        "More events happened than were forecast by": table["smr_lower"] > 1,
        "Risks are too extreme in": table["slope_upper"] < 1,
        "Risks are too alike in": table["slope_lower"] > 1,
        "Hosmer and Lemeshow's test rejects": table["p"] < SIGNIFICANT,
        "A constant has as good a Brier score as": table["brier"] >= table["brier_of_constant"],
    }
    found = [f"{text} {listing(table['model'][of])}." for text, of in faults.items() if of.any()]
    yield from found or ["Validation shows no fault in calibration, which is no proof of none."]


def _ranking(table: pd.DataFrame) -> Iterator[str]:
    """With Bonferroni's correction, since among many pairs some differ by chance."""
    clear = table[table["p"] < SIGNIFICANT / len(table)]
    for first, second, gap, p in clear[["first", "second", "auc_difference", "p"]].to_numpy():
        better, worse = (first, second) if gap > 0 else (second, first)
        yield f"{better} ranks better than {worse}, by {abs(gap):.3f} in AUC (p = {p:.2g})."
    if table["p"].notna().any() and len(clear) < len(table):
        yield f"No {'other ' * bool(len(clear))}difference in AUC is beyond chance."


def stacked(tables: Mapping[str, pd.DataFrame], label: str = "model") -> pd.DataFrame:
    """One above another, with their names in a first column."""
    filled = {name: table for name, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame()
    return pd.concat(filled, names=[label]).reset_index(0).reset_index(drop=True)


def merged(notes: Mapping[str, Iterable[Notice | str]]) -> list[str]:
    """Each note in words, once, after the names of those that it concerns."""
    concerned: dict[str, list[str]] = {}
    for name, texts in notes.items():
        for text in map(str, texts):
            concerned.setdefault(text, []).append(name)
    return [f"{', '.join(names)}: {text}" for text, names in concerned.items()]
