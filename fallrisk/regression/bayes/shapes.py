"""Whether a model has the right shape: straight lines, and products that earn their place."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logit

from fallrisk.arrays import Floats
from fallrisk.regression.bayes.candidates import Candidate
from fallrisk.regression.bayes.criteria import SIGNIFICANT, least_deviance, p_of_gain
from fallrisk.regression.formulas.design import Cases
from fallrisk.regression.likelihood.logistic import fit_logistic, independent_columns

_LEAST_DISTINCT, _SPAN, _POINTS = 5, 0.75, 40


def continuous(cases: Cases) -> Iterator[tuple[str, Floats]]:
    """The variables that enter as one column of many values."""
    for term, [position, *others] in cases.design.terms.items():
        values = cases.matrix[:, position]
        one_column = term in cases.design.codings and not others
        if one_column and len(np.unique(values)) >= _LEAST_DISTINCT:
            yield term, values


def linearity(candidate: Candidate) -> pd.DataFrame:
    """Each one's test of an added bend: Box and Tidwell's if it is positive, or else a square."""
    cases, found = candidate.cases, []
    for term, values in continuous(cases):
        positive = values.min() > 0
        bend = values * np.log(values) if positive else (values - values.mean()) ** 2
        wider = np.column_stack([cases.matrix, bend])
        if independent_columns(wider)[-1]:
            p = p_of_gain(candidate.deviance - least_deviance(wider, cases.events), 1)
            found.append((term, "x ln x" if positive else "x²", p, p < SIGNIFICANT))
    return pd.DataFrame(found, columns=["term", "added", "p", "bends"])


def smooth(values: Floats, events: Floats) -> pd.DataFrame:
    """LOESS of the outcome beside the best straight line, both as log odds.

    The outermost twentieth of the values is smoothed over but not shown.
    """
    low, high = np.quantile(values, [0.025, 0.975])
    at, rates = np.linspace(low, high, _POINTS), []
    for point in at:
        offset = values - point
        reach = max(float(np.quantile(np.abs(offset), _SPAN)), np.ptp(values) / _POINTS)
        near = np.abs(offset) < reach
        x = offset[near] / reach
        root = (1 - np.abs(x) ** 3) ** 1.5  # of the tricube weights
        line = np.linalg.lstsq(np.column_stack([root, root * x]), root * events[near])[0]
        rates.append(line[0] if 0 < line[0] < 1 else np.nan)
    straight = np.column_stack([np.ones(len(values)), values])
    start, slope = fit_logistic(straight, events).coefficients
    return pd.DataFrame({"value": at, "smooth": logit(rates), "line": start + slope * at})


def interactions(candidate: Candidate) -> pd.DataFrame:
    """A product stays if its likelihood ratio and one of its intervals are significant."""
    cases, clear = candidate.cases, candidate.model.coefficients()["excludes_zero"].to_numpy()
    terms, found = {frozenset(term) for term in cases.design.formula.terms}, []
    for term in cases.design.formula.terms:
        if len(term) > 1 and (tested := cases.design.terms.get(":".join(term))):
            without = least_deviance(np.delete(cases.matrix, tested, 1), cases.events)
            p = p_of_gain(without - candidate.deviance, len(tested))
            if any(frozenset(term) - {name} not in terms for name in term):
                verdict = "add its main effects"
            elif any(frozenset(term) < other for other in terms):
                verdict = "part of a larger product"
            elif p >= SIGNIFICANT or not clear[tested].any():
                verdict = "drop"
            else:
                separated = candidate.ml_fit.separated[tested].any()
                verdict = "unproven, as it rests on separation" if separated else "keep"
            found.append((":".join(term), p, verdict))
    return pd.DataFrame(found, columns=["term", "p", "verdict"])
