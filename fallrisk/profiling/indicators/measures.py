"""The kinds of indicator, and how each is spoken of."""

from dataclasses import dataclass
from typing import Literal

from fallrisk.errors import InputError
from fallrisk.profiling.indicators.families import BETA, GAMMA, NORMAL, Family

Kind = Literal["rate", "proportion", "ratio", "mean"]


@dataclass(frozen=True)
class Measure:
    kind: Kind
    family: Family
    volume: str  # the column that says how large a unit is
    per: int  # how much of that volume a value is given for
    label: str
    volume_style: str = ",.0f"

    def check_target(self, target: float) -> None:
        low, high = self.family.support
        if not low < target < high:
            scale = "between 0 and 1, such as 0.15" if self.family is BETA else "above 0"
            raise InputError(f"A target of {target:g} cannot be used. Give a number {scale}.")


RATE = Measure("rate", GAMMA, "days", 1000, "per 1,000 days")
PROPORTION = Measure("proportion", BETA, "cases", 1, "share of cases")
RATIO = Measure("ratio", GAMMA, "expected", 1, "observed / expected", ",.2f")
MEAN = Measure("mean", NORMAL, "respondents", 1, "mean score")
MEASURES = {measure.kind: measure for measure in (RATE, PROPORTION, RATIO, MEAN)}
