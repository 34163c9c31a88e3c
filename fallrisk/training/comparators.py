"""The forecasts that a model has to beat. Each learns from `training`, and forecasts all."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.training.splits import falls_and_a_sample

_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3)
_MOST_TREES = 200
_INNER_FOLDS = 3


def constant_risks(fell: Bools, training: Bools) -> Floats:
    return np.full(len(fell), (fell[training].sum() + 0.5) / (training.sum() + 1))


def tool_risks(score: Floats, fell: Bools, training: Bools) -> Floats:
    """Totals as probabilities, by logistic regression on the total and on its absence."""
    position, totals = pd.factorize(score, use_na_sentinel=False)
    features = np.column_stack([np.nan_to_num(totals), np.isnan(totals)])
    counts = [np.bincount(position[training & (fell == y)], minlength=len(totals)) for y in (0, 1)]
    # Half a case each way keeps the fit finite, as in the constant forecast.
    weights = np.concatenate(counts) + 0.5 / len(totals)
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(
        np.tile(features, (2, 1)), np.repeat([0, 1], len(totals)), sample_weight=weights
    )
    return np.asarray(fitted.predict_proba(features)[position, 1])


class Comparators:
    """Ridge logistic regression and gradient boosting, each tuned on the training patients."""

    def __init__(self, concepts: pd.DataFrame, fell: Bools, patient: Ints) -> None:
        self._fell, self._inner_fold = fell, patient % _INNER_FOLDS
        codes = np.column_stack([cells.cat.codes for _, cells in concepts.items()])
        self._ordered = np.where(codes < 0, np.nan, codes).astype(np.float32)
        # A blank is a category of its own, and the first state is the reference.
        kinds = [(n, kind) for n, c in enumerate(codes.T) for kind in np.unique(c) if kind != 0]
        self._indicators = np.column_stack([codes[:, n] == kind for n, kind in kinds])

    def ridge(self, training: Bools) -> Floats:
        cases, weights, splits = self._sample(training)
        features, fell = self._indicators[cases].astype(np.float64), self._fell[cases]
        model = LogisticRegression(solver="newton-cholesky", warm_start=True, tol=1e-6)
        losses = np.zeros(len(_PENALTIES))
        for inner in splits:
            fitting, trying = (features[inner], fell[inner], weights[inner]), features[~inner]
            for n, penalty in enumerate(_PENALTIES):
                log_odds = model.set_params(C=penalty).fit(*fitting).decision_function(trying)
                losses[n] += _loss(log_odds, fell[~inner], weights[~inner])
        model.set_params(C=_PENALTIES[losses.argmin()]).fit(features, fell, weights)
        return np.asarray(model.predict_proba(self._indicators.astype(np.float32))[:, 1], float)

    def boosting(self, training: Bools) -> Floats:
        cases, weights, splits = self._sample(training)
        features, fell = self._ordered[cases], self._fell[cases]
        model = HistGradientBoostingClassifier(
            learning_rate=0.05,
            max_iter=_MOST_TREES,
            max_depth=2,
            min_samples_leaf=50,
            l2_regularization=10,
            early_stopping=False,
        )
        losses = np.zeros(_MOST_TREES)
        for inner in splits:
            model.fit(features[inner], fell[inner], weights[inner])
            stages = model.staged_decision_function(features[~inner])
            losses += [_loss(stage.ravel(), fell[~inner], weights[~inner]) for stage in stages]
        model.set_params(max_iter=int(losses.argmin()) + 1).fit(features, fell, weights)
        return np.asarray(model.predict_proba(self._ordered)[:, 1])

    def _sample(self, training: Bools) -> tuple[Ints, Floats, list[Bools]]:
        """Cases, their weights, and the inner training sets that hold a fall."""
        cases, weights = falls_and_a_sample(self._fell, training)
        splits = [self._inner_fold[cases] != n for n in range(_INNER_FOLDS)]
        return cases, weights, [inner for inner in splits if self._fell[cases[inner]].any()]


def _loss(log_odds: Floats, fell: Bools, weights: Floats) -> float:
    return float(weights @ np.logaddexp(0, np.where(fell, -log_odds, log_odds)))
