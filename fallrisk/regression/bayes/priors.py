"""Normal priors around zero, and the one-sided categories whose estimates only a prior limits."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fallrisk.arrays import Bools, Floats
from fallrisk.notices import Notice
from fallrisk.regression.formulas.design import INTERCEPT, Cases
from fallrisk.regression.formulas.formula import Formula
from fallrisk.regression.notices import FitNote

Prior = Literal["weak", "paper"]
# Assumptions, in log odds: for a typical difference in a column, and for the average patient.
_EFFECT_SD, _INTERCEPT_SD = 2.5, 10


def prior_root(cases: Cases, prior: Prior) -> Floats:
    """A square root of the prior's covariance."""
    return _weak(cases) if prior == "weak" else np.sqrt(1000) * np.eye(cases.matrix.shape[1])


def _weak(cases: Cases) -> Floats:
    """A typical difference is that between a column's two values, or else two SDs.

    A product or power is measured apart from the simpler columns of its own variables. Otherwise
    the prior would depend on where their zeros lie, as with Celsius and Fahrenheit.
    """
    matrix, design, names = cases.matrix, cases.design, cases.design.names
    reads, positions = [set[str]() for _ in names], design.terms
    for term in design.formula.terms:
        for position in positions.get(":".join(term), []):
            reads[position] = set(Formula("", (term,)).covariate_columns)
    root, typical = np.zeros((len(names), len(names))), dict[str, float]()
    root[0, 0] = _INTERCEPT_SD
    for position, name in enumerate(names[1:], 1):
        column = matrix[:, position]
        flag = two_valued(column)
        simpler = [0] if flag else [n for n in range(position) if reads[n] <= reads[position]]
        sizes = np.abs(matrix[:, simpler]).max(axis=0)
        explained = np.linalg.lstsq(matrix[:, simpler] / sizes, column)[0] / sizes
        # A product's own SD would be tiny, and its prior loose, where one of its factors is rare.
        first, _, last = name.rpartition(":")
        if first in typical and last in typical:
            typical[name] = typical[first] * typical[last]
        else:
            rest = column - matrix[:, simpler] @ explained
            typical[name] = np.ptp(column) if flag else 2 * rest.std()
        root[[*simpler, position], position] = np.append(-explained, 1) * _EFFECT_SD / typical[name]
    return root


@dataclass(frozen=True)
class OneSided:
    """A category in which every case had the same outcome."""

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
