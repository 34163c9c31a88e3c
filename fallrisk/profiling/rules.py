"""Whether to flag a unit against a target, by the decision with the highest expected utility."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError
from fallrisk.profiling.families import Values
from fallrisk.profiling.measures import MEASURES, PROPORTION, Measure

RULES = ("naive", "reporting", "change")
# A value that equals the target is acceptable, on whichever side rounding puts it.
_TIE = 1 + 1e-11


@dataclass(frozen=True)
class Rules:
    """Three rules, for the worst acceptable value `target`. Volumes are cases, days or expected.

    naive: the observed value misses the target.
    reporting: the chance that the true value meets it is below `alpha`.
    change: more than `omega` events are expected to be avoided, if it is brought to the target.

    Where higher is better, the events that all methods take and give are the cases without one.
    """

    target: float
    alpha: float = 0.05
    omega: float = 2
    kind: Literal["proportion", "rate", "ratio"] = "proportion"
    higher_is_better: bool = False
    prior: tuple[float, float] = (0.5, 0.5)  # Jeffreys' events and, for proportions, non-events

    def __post_init__(self) -> None:
        self.measure.check_target(self.target)
        if not 0 < self.alpha < 1:
            raise InputError("Alpha is a probability. Give one between 0 and 1, such as 0.05.")
        if not 0 < self.omega < np.inf:
            raise InputError("Omega is a number of events. Give one above 0, such as 2.")
        if self.higher_is_better and self.measure is not PROPORTION:
            raise InputError("The rules allow higher to be better only for a share of cases.")

    @property
    def measure(self) -> Measure:
        return MEASURES[self.kind]

    @property
    def in_control(self) -> float:
        """A true value a third better than the target: the paper's 0.10 for 0.15."""
        return float(self.adverse(self.adverse(self.target) * 2 / 3))

    @property
    def out_of_control(self) -> float:
        return float(self.adverse(self.measure.family.clip(self.adverse(self.target) * 4 / 3)))

    def adverse(self, value: Values) -> Values:
        """A value on the scale where higher is worse, or back from it."""
        return 1 - value if self.higher_is_better else value

    def acceptable(self, events: Floats, volumes: Floats) -> Values:
        """The chance that the true value meets the target."""
        return self.measure.family.cdf(self.adverse(self.target), *self._posterior(events, volumes))

    def avoidable(self, events: Floats, volumes: Floats) -> Values:
        """The events expected beyond the target, at the same volume again."""
        total, size = self._posterior(events, volumes)
        family, target = self.measure.family, self.adverse(self.target)
        weighted = family.distribution(total + 1, size + (self.measure is PROPORTION))
        excess = total / size * weighted.sf(target)
        excess -= target * family.distribution(total, size).sf(target)
        return excess * volumes / self.measure.per

    def flags(self, rule: str, events: Floats, volumes: Floats) -> Bools:
        """With a tiny target the prior alone could flag, so no unit is flagged without an event."""
        if rule == "naive":
            flagged = events > self.adverse(self.target) * volumes / self.measure.per * _TIE
        elif rule == "reporting":
            flagged = self.acceptable(events, volumes) < self.alpha
        else:
            flagged = self.avoidable(events, volumes) > self.omega
        return np.asarray(flagged & (events > 0))

    def critical_counts(self, volumes: ArrayLike) -> pd.DataFrame:
        """By volume, the fewest events that each rule flags. It is empty if none would do."""
        volumes = np.asarray(volumes, dtype=float)
        most = volumes
        if self.measure is not PROPORTION:  # far beyond any rule's threshold
            most = np.ceil(2 * (self.target * volumes / self.measure.per + self.omega) + 1000)
        counts = {}
        for rule in RULES:
            passing, flagged = np.zeros_like(most), most
            while (flagged - passing > 1).any():
                middle = np.ceil((passing + flagged) / 2)
                hit = self.flags(rule, middle, volumes)
                passing, flagged = np.where(hit, passing, middle), np.where(hit, middle, flagged)
            counts[rule] = np.where(self.flags(rule, most, volumes), flagged, np.nan)
        return pd.DataFrame(counts, index=pd.Index(volumes, name="volume"))

    def flag_chances(self, volumes: ArrayLike, true_value: float) -> pd.DataFrame:
        """Exactly: the sensitivity, or one less the specificity if the value meets the target."""
        counts = self.critical_counts(volumes)
        sizes = counts.index.to_numpy()[:, None] / self.measure.per
        chances = self.measure.family.sampling(self.adverse(true_value), sizes).sf(counts - 1)
        return pd.DataFrame(chances, counts.index, counts.columns).fillna(0)

    def _posterior(self, events: Floats, volumes: Floats) -> tuple[Floats, Floats]:
        size = volumes / self.measure.per + (sum(self.prior) if self.measure is PROPORTION else 0)
        return events + self.prior[self.higher_is_better], size
