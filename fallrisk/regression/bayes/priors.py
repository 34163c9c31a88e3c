"""Normal priors around zero, each as a square root of its covariance."""

from typing import Literal

import numpy as np

from fallrisk.arrays import Floats
from fallrisk.regression.bayes.categories import two_valued
from fallrisk.regression.formulas.design import Cases
from fallrisk.regression.formulas.formula import Formula

Prior = Literal["weak", "paper"]
# Assumptions, in log odds: for a typical difference in a column, and for the average patient.
_EFFECT_SD, _INTERCEPT_SD = 2.5, 10


def prior_root(cases: Cases, prior: Prior) -> Floats:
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
