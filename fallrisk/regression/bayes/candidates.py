"""Candidate models side by side, on the same rows, each beside its maximum-likelihood fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from fallrisk.arrays import Floats, Ints
from fallrisk.notices import Notice
from fallrisk.progress import announce, within
from fallrisk.regression.bayes.criteria import (
    LeftOut,
    dic,
    least_deviance,
    leave_patient_out,
    widening,
)
from fallrisk.regression.bayes.fitting import Settings, fit_cases
from fallrisk.regression.bayes.model import RiskModel
from fallrisk.regression.bayes.priors import one_sided
from fallrisk.regression.formulas.design import Cases, learn_cases
from fallrisk.regression.formulas.formula import Formula
from fallrisk.regression.likelihood.logistic import LogisticFit, fit_logistic
from fallrisk.regression.mcmc.diagnostics import MOST_SHAPE
from fallrisk.regression.mcmc.sampler import naming


@dataclass(frozen=True)
class Candidate:
    cases: Cases
    patient: Ints
    model: RiskModel
    ml_fit: LogisticFit
    left_out: LeftOut

    @cached_property
    def deviance(self) -> float:
        return least_deviance(self.cases.matrix, self.cases.events)

    @property
    def notes(self) -> list[str]:
        # The maximum-likelihood note is for a separation that no single category explains.
        separation = [] if one_sided(self.cases) else self.ml_fit.notes(self.cases.design.names)
        return [*self.model.notes, *separation]

    def coefficients(self) -> pd.DataFrame:
        """A maximum-likelihood estimate that does not exist is blank."""
        exists = np.where(self.ml_fit.separated, np.nan, 1)
        return self.model.coefficients().assign(
            ml_estimate=self.ml_fit.coefficients * exists,
            ml_se=self.ml_fit.se * exists,
            widening=widening(self.cases, self.model.draws, self.patient),
        )

    def ml_risks(self, table: pd.DataFrame) -> Floats:
        rows, risks = self.cases.design.encode(table), np.full(len(table), np.nan)
        risks[rows.used] = expit(rows.matrix @ self.ml_fit.coefficients)
        return risks


def fit_candidates(
    table: pd.DataFrame, formulas: Mapping[str, Formula], patient: Ints, settings: Settings
) -> tuple[dict[str, Candidate], list[Notice]]:
    """Criteria compare models only on the same rows, so a row must be complete for them all."""
    terms = tuple(dict.fromkeys((name,) for one in formulas.values() for name in one.variables))
    everything = learn_cases(table, Formula(next(iter(formulas.values())).outcome, terms))
    table, patient, candidates = table[everything.used], patient[everything.used], {}
    for name, formula in formulas.items():
        with within(name), naming(name):
            announce("Sampling")
            model = fit_cases(cases := learn_cases(table, formula), settings)
            announce("Leaving out each patient")
            left_out = leave_patient_out(cases, model.draws, patient)
            ml_fit = fit_logistic(cases.matrix, cases.events)
        candidates[name] = Candidate(cases, patient, model, ml_fit, left_out)
    return candidates, everything.notices


def comparison(candidates: Mapping[str, Candidate]) -> pd.DataFrame:
    """Lower DIC and AIC are better, and higher `elpd_loo`. `elpd_gap` is from the best."""
    best, rows = max((one.left_out.elpd for one in candidates.values()), key=np.sum), []
    for name, one in candidates.items():
        elpd, (matrix, events) = one.left_out.elpd, (one.cases.matrix, one.cases.events)
        rows.append(
            {
                "model": name,
                "formula": str(one.model.design.formula),
                "rows": one.model.rows,
                "patients": len(elpd),
                "events": one.model.events,
                "coefficients": matrix.shape[1],
                **dic(one.cases, one.model.draws),
                "elpd_loo": elpd.sum(),
                "elpd_se": np.sqrt(len(elpd) * elpd.var()),
                "p_loo": (one.left_out.fitted - elpd).sum(),
                "elpd_gap": (elpd - best).sum(),
                "gap_se": np.sqrt(len(elpd) * (elpd - best).var()),
                "unreliable": int((~(one.left_out.pareto_k <= MOST_SHAPE)).sum()),
                "ml_deviance": one.deviance,
                "aic": one.deviance + 2 * matrix.shape[1],
                "null_deviance": least_deviance(matrix[:, :1], events),
                "sampler": one.model.chains.sampler,
            }
        )
    return pd.DataFrame(rows)
