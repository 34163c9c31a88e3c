"""Whether to flag a unit against a target, by the decision with the highest expected utility."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fallrisk.arrays import Bools, Floats
from fallrisk.errors import InputError
from fallrisk.profiling.indicators.families import MEASURES, PROPORTION, Measure, Values

RULES = ("naive", "reporting", "change")
# A value that equals the target is acceptable, on whichever side rounding puts it.
_TIE = 1 + 1e-11


@dataclass(frozen=True)
class Rules:
    """Three rules, for the worst acceptable value `target`. Volumes are cases, days or expected.

    naive: the observed value misses the target.
    reporting: the chance that the true value meets it is below `alpha`.
    change: bringing it to the target is expected to avoid, or gain, more than `omega` events.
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

    @property
    def measure(self) -> Measure:
        return MEASURES[self.kind]

    @property
    def in_control(self) -> float:
        """A true value a third better than the target: the paper's 0.10 for 0.15."""
        return self._off_target(-1 / 3)

    @property
    def out_of_control(self) -> float:
        return self._off_target(1 / 3)

    def acceptable(self, events: Floats, volumes: Floats) -> Values:
        """The chance that the true value meets the target."""
        posterior = self.measure.family.distribution(*self._posterior(events, volumes))
        return posterior.sf(self.target) if self.higher_is_better else posterior.cdf(self.target)

    def avoidable(self, events: Floats, volumes: Floats) -> Values:
        """The events expected beyond the target, or short of it, at the same volume again."""
        total, size = self._posterior(events, volumes)
        family, target = self.measure.family, self.target
        plain = family.distribution(total, size)
        weighted = family.distribution(total + 1, size + (self.measure is PROPORTION))
        if self.higher_is_better:
            gap = target * plain.cdf(target) - total / size * weighted.cdf(target)
        else:
            gap = total / size * weighted.sf(target) - target * plain.sf(target)
        return gap * volumes / self.measure.per

    def is_faultless(self, events: Floats, volumes: Floats) -> Bools:
        """Such a unit is never flagged, although with an extreme target the prior alone would."""
        return np.asarray(events == self._best(volumes))

    def flags(self, rule: str, events: Floats, volumes: Floats) -> Bools:
        if rule == "naive":
            due = self.target * volumes / self.measure.per
            flagged = events * _TIE < due if self.higher_is_better else events > due * _TIE
        elif rule == "reporting":
            flagged = self.acceptable(events, volumes) < self.alpha
        else:
            flagged = self.avoidable(events, volumes) > self.omega
        return np.asarray(flagged & ~self.is_faultless(events, volumes))

    def critical_counts(self, volumes: ArrayLike) -> pd.DataFrame:
        """By volume, the fewest events that each rule flags, or the most if higher is better.

        It is empty if none would do.
        """
        volumes = np.asarray(volumes, dtype=float)
        worst = np.zeros_like(volumes) if self.higher_is_better else self._most(volumes)
        counts = {}
        for rule in RULES:
            passing, flagged = self._best(volumes), worst
            while (abs(flagged - passing) > 1).any():
                middle = np.ceil((passing + flagged) / 2)
                hit = self.flags(rule, middle, volumes)
                passing, flagged = np.where(hit, passing, middle), np.where(hit, middle, flagged)
            counts[rule] = np.where(self.flags(rule, worst, volumes), flagged, np.nan)
        return pd.DataFrame(counts, index=pd.Index(volumes, name="volume"))

    def flag_chances(self, volumes: ArrayLike, true_value: float) -> pd.DataFrame:
        """Exactly: the sensitivity, or one less the specificity if the value meets the target."""
        counts = self.critical_counts(volumes)
        sizes = counts.index.to_numpy()[:, None] / self.measure.per
        events = self.measure.family.sampling(true_value, sizes)
        chances = events.cdf(counts) if self.higher_is_better else events.sf(counts - 1)
        return pd.DataFrame(chances, counts.index, counts.columns).fillna(0)

    def _posterior(self, events: Floats, volumes: Floats) -> tuple[Floats, Floats]:
        size = volumes / self.measure.per + (sum(self.prior) if self.measure is PROPORTION else 0)
        return events + self.prior[0], size

    def _best(self, volumes: Floats) -> Floats:
        return self._most(volumes) if self.higher_is_better else np.zeros_like(volumes)

    def _most(self, volumes: Floats) -> Floats:
        """Every case or, where events have no limit, far beyond any rule's threshold."""
        if self.measure is PROPORTION:
            return volumes
        return np.ceil(2 * (self.target * volumes / self.measure.per + self.omega) + 1000)

    def _off_target(self, worse_by: float) -> float:
        """Where a higher share is better, the change is in the share without the event."""
        room = self.target
        if self.higher_is_better:
            room = self.target - 1 if self.measure is PROPORTION else -self.target
        return float(self.measure.family.clip(self.target + worse_by * room))
