"""How an evaluation is run."""

from dataclasses import dataclass, field

from fallrisk.errors import InputError
from fallrisk.privacy import MIN_PATIENTS
from fallrisk.training import AlertRule, FallNode

MOST_RESAMPLES = 10_000


@dataclass(frozen=True)
class Design:
    folds: int = 10
    resamples: int = 1_000
    seed: int = 0
    fall_node: FallNode = "logistic"
    alerts: AlertRule = field(default_factory=AlertRule)
    # A count that rests on fewer patients is not shown. One shows everything.
    min_patients: int = MIN_PATIENTS
    # Leaves out ridge regression, boosting, the other fall node and the learning curves.
    quick: bool = False
    # Also runs the published study's protocol, for comparison.
    published: bool = False

    def __post_init__(self) -> None:
        if self.folds < 2 or self.seed < 0 or self.min_patients < 1:
            raise InputError("Give 2 folds or more, a seed from 0, and 1 patient or more.")
        if not 100 <= self.resamples <= MOST_RESAMPLES:
            raise InputError(f"Give from 100 to {MOST_RESAMPLES:,} resamples.")
