"""What the estimators share: storing weights, scoring and predicting."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from cutline.blocks.cluster import is_dask
from cutline.errors import CutlineError
from cutline.estimators import inputs
from cutline.estimators.dask_arrays import lazily
from cutline.estimators.parameters import class_costs, row_weights
from cutline.estimators.targets import class_indices, classes_and_codes
from cutline.rule.calibration import Calibration
from cutline.solvers.matrices import polynomial
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import chosen_class, score_blocks


class Linear(BaseEstimator):
    coef_: np.ndarray
    intercept_: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "coef_" in self.__dict__

    def _scored(self, X: Any, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if "coef_" not in self.__dict__:
            check_is_fitted(self)
        if is_dask(X):
            return lazily(partial(self._scored, finish=finish), X)
        X = polynomial(inputs.matrix(self, X, reset=False), self.__dict__.get("degree", 1))
        if self.coef_.shape[-1] != X.shape[1]:
            raise CutlineError("degree has changed since the estimator was fitted. Fit it again.")
        coef = self.coef_ if self.coef_.ndim == 2 else self.coef_[None]
        return score_blocks(X, coef, np.asarray(self.intercept_).reshape(-1), finish)


class LinearClassifier(ClassifierMixin, Linear):
    classes_: np.ndarray
    class_weight: Any

    def decision_function(self, X: Any) -> np.ndarray:
        """Each row's score, or with three or more classes its score for each."""
        return self._scored(X, np.ravel if self._has_one_score() else np.asarray)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label. A score of exactly 0 gives `classes_[0]`."""
        return self._scored(X, self._labels)

    def _has_one_score(self) -> bool:
        return len(self.__dict__.get("classes_", ())) == 2

    def _labels(self, scores: np.ndarray) -> np.ndarray:
        return self.classes_.take(chosen_class(scores))

    def _labelled_rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Rows, np.ndarray]:
        """The training rows, and the cost of a mistake on each class."""
        X = inputs.matrix(self, X, reset=True)
        self.classes_, codes = classes_and_codes(y, X.shape[0], self)
        weights = row_weights(sample_weight, len(codes))
        costs = class_costs(self.class_weight, self.classes_, codes, weights)
        return Rows(X, codes, weights), costs

    def _costed_rows(self, X: Any, y: Any, sample_weight: Any) -> Rows:
        """The training rows, each weighted by the cost of getting it wrong."""
        return with_costs(*self._labelled_rows(X, y, sample_weight))

    def _store(self, W: np.ndarray) -> None:
        self.coef_, self.intercept_ = W[:, :-1].copy(), W[:, -1].copy()


def agreeing_probabilities(
    found: Calibration, scores: np.ndarray, even: float | None
) -> np.ndarray:
    """A column per class. With equal costs, `even` is the cut-off, where the chances then cross.

    A rounded cut-off would otherwise give a few rows the label that is a little less likely.
    """
    chances = found.probabilities(np.atleast_2d(scores.T))
    if len(chances) > 1:
        return chances.T
    second = chances[0]
    if even is not None:
        second = np.where(
            scores > even, np.maximum(second, 0.5 + 1e-12), np.minimum(second, 0.5 - 1e-12)
        )
    return np.column_stack([1 - second, second])


def with_costs(rows: Rows, costs: np.ndarray) -> Rows:
    if (costs == 1).all():
        return rows
    weights = rows.mass * costs[class_indices(rows.y)]
    return Rows(rows.X, rows.y, row_weights(weights, len(rows)))
