"""The network as a scikit-learn classifier."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fallrisk.arrays import Floats
from fallrisk.bn.cases.evidence import NO_STATES, loosely, observed_states
from fallrisk.bn.learning.learner import Learner
from fallrisk.bn.learning.structure import Structure
from fallrisk.bn.model import Model
from fallrisk.bn.queries.risk import predict
from fallrisk.tables import as_text, spelling

_GROUP = "(group)"


class NetworkClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier over discrete features, in which NaN and None are blanks.

    `arcs` are (parent, child) pairs among the features and `outcome`, the name of y's node. If
    none touches the outcome, every feature is its parent. An array's features are x0, x1 and so on.
    `states` declares features' states; any other feature's are those seen in training, and a new
    one is then a blank. The fitted model is `model_`.
    """

    def __init__(
        self,
        arcs: Sequence[tuple[str, str]] = (),
        *,
        outcome: str = "outcome",
        states: Mapping[str, Sequence[object]] | None = None,
        logistic: bool = True,
        prior: Model | None = None,
        prior_strength: float | None = None,
    ) -> None:
        self.arcs = arcs
        self.outcome = outcome
        self.states = states
        self.logistic = logistic
        self.prior = prior
        self.prior_strength = prior_strength

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """`groups` keeps each patient's rows together when the prior's strength is chosen."""
        cases = self._cases(X, reset=True)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        check_consistent_length(cases, labels, sample_weight, groups)
        self.classes_ = np.unique(labels)
        if len(self.classes_) != 2:
            raise ValueError(
                f"Only binary classification is supported, and y has {len(self.classes_)} classes"
                + " (1 class)" * (len(self.classes_) == 1)
            )
        weights = np.ones(len(cases)) if sample_weight is None else np.asarray(sample_weight, float)
        usable = np.isfinite(weights) & (weights >= 0)
        if weights.ndim != 1 or not usable.all() or not weights.any():
            raise ValueError(
                "Sample weights must be one number a row: none below zero, not all zero."
            )

        declared = {**(self.prior.states if self.prior else {}), **(self.states or {})}
        self._declared = {name: tuple(map(spelling, own)) for name, own in declared.items()}
        states = {
            name: self._declared.get(name) or observed_states(cases[name][weights > 0]) or NO_STATES
            for name in map(str, cases.columns)
        }
        arcs = list(self.arcs)
        if not any(self.outcome in arc for arc in arcs):
            arcs += [(feature, self.outcome) for feature in states]
        parents = {child: [p for p, c in arcs if c == child] for _, child in arcs}
        cases = self._without_new_states(cases, states)
        cases[self.outcome], cases[_GROUP] = labels, np.asarray(groups)
        states[self.outcome] = tuple(map(spelling, self.classes_))
        self._event = f"{self.outcome}={states[self.outcome][1]}"
        learner = Learner(
            Structure(states, parents),
            cases,
            outcome=self._event if self.logistic else None,
            group=None if groups is None else _GROUP,
            prior=self.prior,
        )
        self.model_ = learner.fit(weights, strength=self.prior_strength)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        cases = self._without_new_states(self._cases(X, reset=False), self.model_.states)
        risk = predict(self.model_, cases, self._event)["risk"].to_numpy()
        return np.column_stack([1 - risk, risk])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likelier = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likelier])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.classifier_tags.multi_class = False
        return tags

    def _cases(self, X: ArrayLike, *, reset: bool) -> pd.DataFrame:
        table: Any = X
        if not isinstance(X, pd.DataFrame):
            dtype = object if isinstance(X, list) else None  # or numbers would become text
            table = check_array(X, dtype=dtype, ensure_all_finite=False)
        validate_data(self, table, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{n}" for n in range(self.n_features_in_)])
        if self.outcome in list(names):
            raise ValueError(f"X has a column {self.outcome!r}, the outcome's name. Leave it out.")
        return pd.DataFrame(table).set_axis(names, axis=1).reset_index(drop=True)

    def _without_new_states(
        self, cases: pd.DataFrame, states: Mapping[str, Sequence[str]]
    ) -> pd.DataFrame:
        for name in set(cases.columns) - set(self._declared):
            text, seen = as_text(cases[name]), set(map(loosely, states[name]))
            new = [value for value in text.categories if loosely(value) not in seen]
            if new and len(new) == len(text.categories):
                warnings.warn(f"No value of {name!r} was seen in training.", stacklevel=3)
            cases[name] = text.remove_categories(new)
        return cases
