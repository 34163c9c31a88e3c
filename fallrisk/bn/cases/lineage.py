"""Which sets of cases stand behind a model, so that none is ever counted twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fallrisk.errors import InputError


@dataclass(frozen=True)
class Source:
    """A set of cases, known by a digest of its totals and perhaps by its place and days."""

    digest: str
    place: str = ""
    first_day: str = ""
    last_day: str = ""

    def overlaps(self, other: Self) -> bool:
        same_days = self.first_day <= other.last_day and other.first_day <= self.last_day
        same_place = bool(self.place) and self.place == other.place
        return (bool(self.digest) and self.digest == other.digest) or (same_place and same_days)

    def __str__(self) -> str:
        return f"{self.place}, {self.first_day} to {self.last_day}" if self.place else "these cases"


@dataclass(frozen=True)
class Lineage:
    # The sources of the model's own counts, and those that reached it only through its prior.
    own: tuple[Source, ...] = ()
    inherited: tuple[Source, ...] = ()

    @property
    def everything(self) -> tuple[Source, ...]:
        return *self.own, *self.inherited


def refuse_repeats(new: Iterable[Source], counted: Iterable[Source], remedy: str) -> None:
    counted = list(counted)
    for source in new:
        if repeated := next((other for other in counted if source.overlaps(other)), None):
            raise InputError(f"The same cases would be counted twice ({repeated}). {remedy}")
