"""The forecasts that a model has to beat. Each learns from `training`, and forecasts all."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from fallrisk.arrays import Bools, Floats, Ints
from fallrisk.bn.cases import WARD
from fallrisk.concept_maps import FALL
from fallrisk.etl import Windows
from fallrisk.training.selection import Selector
from fallrisk.training.splits import falls_and_a_sample

_PENALTIES = (0.003, 0.01, 0.03, 0.1, 0.3)
_MOST_TREES = 100
_DEPTHS = (2, 4, 6)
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
    """Ridge logistic regression and gradient boosting, tuned on the training patients.

    They read the concepts, and whatever else the model would choose from the same training
    windows, with its numbers unbanded.
    """

    def __init__(self, windows: Windows, concepts: Sequence[str], training: Bools) -> None:
        table = windows.table
        self._fell = (table[FALL] == "yes").to_numpy()
        labelled = training & table[FALL].notna().to_numpy()
        self._cases, self._weights = falls_and_a_sample(self._fell, labelled)
        inner_fold = table["patient"].cat.codes.to_numpy()[self._cases] % _INNER_FOLDS
        splits = (inner_fold != n for n in range(_INNER_FOLDS))
        self._splits = [inner for inner in splits if self._fell[self._cases[inner]].any()]
        self.summaries = _raw_summaries(windows, concepts, training)

    def ridge(self) -> Floats:
        terms = (term for _, cells in self.summaries.items() for term in _terms(cells, self._cases))
        everyone = np.column_stack(list(terms)).astype(np.float32, copy=False)
        features, fell = everyone[self._cases].astype(np.float64), self._fell[self._cases]
        weights = self._weights
        model = LogisticRegression(solver="newton-cholesky", warm_start=True, tol=1e-6)
        losses = np.zeros(len(_PENALTIES))
        for inner in self._splits:
            fitting, trying = (features[inner], fell[inner], weights[inner]), features[~inner]
            for n, penalty in enumerate(_PENALTIES):
                log_odds = model.set_params(C=penalty).fit(*fitting).decision_function(trying)
                losses[n] += _loss(log_odds, fell[~inner], weights[~inner])
        model.set_params(C=_PENALTIES[losses.argmin()]).fit(features, fell, weights)
        return np.asarray(model.predict_proba(everyone)[:, 1], float)

    def boosting(self) -> Floats:
        everyone = np.column_stack([_ordered(cells) for _, cells in self.summaries.items()])
        features = everyone[self._cases]
        trees, least, depth = _MOST_TREES, np.inf, _DEPTHS[0]
        for deeper in _DEPTHS:
            # Deeper trees overfit sooner, so they need no more rounds than shallower ones did.
            losses = self._losses_by_round(_booster(deeper, trees), features)
            if losses.min() >= least:
                break
            trees, least, depth = int(losses.argmin()) + 1, losses.min(), deeper
        model = _booster(depth, trees).fit(features, self._fell[self._cases], self._weights)
        return np.asarray(model.predict_proba(everyone)[:, 1])

    def _losses_by_round(self, model: HistGradientBoostingClassifier, features: Floats) -> Floats:
        fell, weights, losses = self._fell[self._cases], self._weights, np.zeros(model.max_iter)
        for inner in self._splits:
            model.fit(features[inner], fell[inner], weights[inner])
            stages = model.staged_decision_function(features[~inner])
            losses += [_loss(stage.ravel(), fell[~inner], weights[~inner]) for stage in stages]
        return losses


def _raw_summaries(windows: Windows, concepts: Sequence[str], training: Bools) -> pd.DataFrame:
    table, selector = windows.table, Selector(windows, concepts, None)
    further = selector.select(training).structure
    columns = {name: table[name] for name in concepts}
    for name, own in further.inputs.items():
        if own.statistic == WARD:  # wards have no order, so each is a column
            columns |= {f"{name}: {ward}": table[WARD] == ward for ward in further.states[name]}
        elif own.measurement:
            columns[name] = pd.Series(
                selector.reader.values(own.measurement, own.statistic), table.index
            )
    return pd.DataFrame(columns)


def _booster(depth: int, trees: int) -> HistGradientBoostingClassifier:
    return HistGradientBoostingClassifier(
        learning_rate=0.1,
        max_iter=trees,
        max_depth=depth,
        max_features=0.3,
        max_bins=63,
        min_samples_leaf=50,
        l2_regularization=10,
        early_stopping=False,
        random_state=0,
    )


def _ordered(cells: pd.Series) -> Floats:
    """Numbers as they are and states by their order, with NaN for a blank."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.codes.where(cells.notna())
    return cells.to_numpy(np.float32)


def _terms(cells: pd.Series, cases: Ints) -> Iterator[Floats | Bools]:
    """A column as the terms of a regression, scaled by the training cases alone."""
    if cells.dtype == bool:
        yield cells.to_numpy()
    elif isinstance(cells.dtype, pd.CategoricalDtype):
        # A blank is a category of its own, and the first state is the reference.
        codes = cells.cat.codes.to_numpy()
        yield from (codes == kind for kind in np.unique(codes) if kind != 0)
    elif cells.iloc[cases].count():
        # Clipping tames wrong units. A blank is the median, with a term that says so.
        low, median, high = cells.iloc[cases].quantile([0.01, 0.5, 0.99])
        centred = cells.clip(low, high) - median
        # Over two standard deviations a number varies as a yes or no does, so one penalty suits.
        spread = 2 * centred.iloc[cases].std(ddof=0) or 1
        scaled = (centred / spread).fillna(0).to_numpy(np.float32)
        # With the distance from the median, both low and high may be the risk.
        yield from (scaled, np.abs(scaled), cells.isna().to_numpy())


def _loss(log_odds: Floats, fell: Bools, weights: Floats) -> float:
    return float(weights @ np.logaddexp(0, np.where(fell, -log_odds, log_odds)))
