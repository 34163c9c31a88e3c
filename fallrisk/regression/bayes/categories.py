"""Categories in which every case had the same outcome, so that the data set no limit on them."""

from collections.abc import Iterator
from dataclasses import dataclass

from fallrisk.arrays import Bools, Floats
from fallrisk.notices import Notice
from fallrisk.regression.formulas.design import INTERCEPT, Cases
from fallrisk.regression.notices import FitNote


@dataclass(frozen=True)
class OneSided:
    name: str
    members: Bools
    all_events: bool
    expected: float  # cases of the missing outcome, at the overall rate

    @property
    def notice(self) -> Notice:
        which = "only" if self.all_events else "no"
        return FitNote.ONE_SIDED(self.name, self.members.sum(), which=which)


def one_sided(cases: Cases) -> list[OneSided]:
    found, overall = [], cases.events.mean()
    for name, members in _categories(cases):
        if members.any() and (rate := cases.events[members].mean()) in (0, 1):
            found.append(OneSided(name, members, rate == 1, members.sum() * abs(rate - overall)))
    return found


def two_valued(values: Floats) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def _categories(cases: Cases) -> Iterator[tuple[str, Bools]]:
    names, codings = cases.design.names, cases.design.codings
    for term, positions in cases.design.terms.items():
        block = cases.matrix[:, positions]
        if term == INTERCEPT or not two_valued(block):
            continue
        high = block > block.min()
        yield from zip((names[position] for position in positions), high.T, strict=True)
        if term in codings:  # the reference has no column
            [reference, *_] = codings[term].levels or [f"{block.min():g}"]
            yield f"{term} = {reference}", ~high.any(axis=1)
