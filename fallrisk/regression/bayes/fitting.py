"""From a table and a formula to a risk model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd

from fallrisk.arrays import Floats
from fallrisk.errors import InputError
from fallrisk.notices import Notice
from fallrisk.regression.bayes.model import RiskModel
from fallrisk.regression.bayes.patients import fill_notes, filled, patient_formula
from fallrisk.regression.bayes.priors import Prior, one_sided, prior_root, two_valued
from fallrisk.regression.formulas.design import Cases, learn_cases
from fallrisk.regression.formulas.formula import Formula
from fallrisk.regression.likelihood.quadrature import pool
from fallrisk.regression.mcmc.sampler import sample
from fallrisk.regression.notices import FitNote
from fallrisk.tables import normalize_text

LEAST_DRAWS, MOST_DRAWS = 500, 20_000
_EVENTS_FOR_A_COEFFICIENT = 10


@dataclass(frozen=True)
class Settings:
    """`draws` are kept from each chain. `fill` gives the value to take for a column's blanks."""

    prior: Prior = "weak"
    draws: int = 1000
    seed: int = 0
    fill: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.prior not in get_args(Prior):
            raise InputError(f"The prior is 'weak' or 'paper', not {self.prior!r}.")
        if not LEAST_DRAWS <= self.draws <= MOST_DRAWS:
            raise InputError(f"Ask for {LEAST_DRAWS} to {MOST_DRAWS:,} draws from each chain.")
        if self.seed < 0:
            raise InputError("The seed must be a whole number from 0 up.")
        if not all(isinstance(value, str) and value.strip() for value in self.fill.values()):
            raise InputError("Give each column to fill a value as text, such as gait=unknown.")


def fit(table: pd.DataFrame, formula: Formula | str, settings: Settings | None = None) -> RiskModel:
    """Fit to the complete rows. Chains that do not converge raise `NotConvergedError`."""
    settings, formula = settings or Settings(), patient_formula(formula)
    fill = covariate_fill(formula, settings)
    cases = learn_cases(filled(table, fill), formula)
    return fit_cases(cases, settings, fill_notes(table, fill))


def covariate_fill(formula: Formula, settings: Settings) -> dict[str, str]:
    """The part of `fill` that a formula reads. An unknown outcome is never filled."""
    read = set(map(normalize_text, formula.covariate_columns))
    return {name: value for name, value in settings.fill.items() if normalize_text(name) in read}


def fit_cases(cases: Cases, settings: Settings, fills: Sequence[Notice] = ()) -> RiskModel:
    rows, events = len(cases.events), int(cases.events.sum())
    root = prior_root(cases, settings.prior)
    chains = sample(*pooled(cases), root, settings.draws, settings.seed)
    doubts = [category.notice for category in one_sided(cases)]
    rarer, size, least = min(events, rows - events), len(root) - 1, _EVENTS_FOR_A_COEFFICIENT
    if rarer < least * size:
        doubts.append(FitNote.FEW_EVENTS(count=rarer, coefficients=size, least=least))
    doubts += _at_the_mean(cases, np.concatenate(list(chains.draws)))
    notes = tuple(map(str, [*fills, *cases.notices, *cases.design.notes, *doubts]))
    fill = covariate_fill(cases.design.formula, settings)
    return RiskModel(cases.design, fill, settings.prior, chains, rows, events, notes)


def signed(cases: Cases) -> Floats:
    """Rows that give the log odds against what happened."""
    return cases.matrix * (1 - 2 * cases.events)[:, np.newaxis]


def pooled(cases: Cases) -> tuple[Floats, Floats]:
    """The distinct signed rows, and how many cases each stands for."""
    alike = pool(signed(cases), cases.trials, cases.trials, np.zeros(len(cases.trials), dtype=int))
    return alike.matrix, alike.trials


def _at_the_mean(cases: Cases, draws: Floats) -> Iterator[Notice]:
    """Beside a product, a main effect holds where the other variable is 0, which may be nobody."""
    place = {name: position for position, name in enumerate(cases.design.names)}
    numbers = [name for name in place if not two_valued(cases.matrix[:, place[name]])]
    for effect, number in product(place, numbers):
        if both := place.get(f"{effect}:{number}") or place.get(f"{number}:{effect}"):
            mean, alone = cases.matrix[:, place[number]].mean(), draws[:, place[effect]]
            there = alone + mean * draws[:, both]
            with np.errstate(over="ignore"):
                ratios = np.exp([alone.mean(), there.mean(), *np.quantile(there, [0.025, 0.975])])
            named = dict(zip(("at_zero", "at_mean", "lower", "upper"), ratios, strict=True))
            yield FitNote.MAIN_EFFECT(effect, other=number, mean=mean, **named)
