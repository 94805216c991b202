"""The path that the weights took."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from cutline.errors import CutlineError
from cutline.estimators import inputs
from cutline.estimators.parameters import row_weights
from cutline.estimators.targets import codes_of
from cutline.solvers.mistakes import mistake_costs
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import check_finite

_CANDIDATES_AT_ONCE = 1024


@dataclass(frozen=True)
class Trace:
    """Entry 0 is the start, and entry t comes after update t."""

    weights: np.ndarray
    """Each entry's coefficients then its intercept; with more classes, one such row per class."""
    e_in: np.ndarray
    """The share of training rows that each entry gets wrong, weighted by their costs."""
    pocketed: np.ndarray
    """For each entry, the index of the best one up to it."""
    _checker: Any
    """An estimator with only the names and the labels of the training rows."""

    def __len__(self) -> int:
        return len(self.e_in)

    def e_out(self, X: Any, y: Any, sample_weight: Any = None) -> np.ndarray:
        """The share of these test rows that each entry gets wrong."""
        X = inputs.matrix(self._checker, X, reset=False)
        y = column_or_1d(y)
        classes = self._checker.classes_
        if len(y) != X.shape[0] or not np.isin(y, classes).all():
            raise CutlineError("y must have one of the training labels for each row of X.")
        rows = Rows(X, codes_of(y, classes), row_weights(sample_weight, len(y)))
        check_finite(X)
        return _error_rates(rows, self.weights.reshape(len(self), -1, rows.n_weights))


def traced(estimator: Any, rows: Rows, history: np.ndarray) -> Trace:
    checker = type(estimator)()
    for name in ("classes_", "n_features_in_", "feature_names_in_"):
        if hasattr(estimator, name):
            setattr(checker, name, getattr(estimator, name))
    e_in = _error_rates(rows, history)
    improves = e_in < np.minimum.accumulate(np.append(np.inf, e_in[:-1]))
    pocketed = np.maximum.accumulate(np.where(improves, np.arange(len(e_in)), 0))
    return Trace(history[:, 0] if history.shape[1] == 1 else history, e_in, pocketed, checker)


def _error_rates(rows: Rows, history: np.ndarray) -> np.ndarray:
    batches = np.split(history, range(_CANDIDATES_AT_ONCE, len(history), _CANDIDATES_AT_ONCE))
    return np.concatenate([mistake_costs(rows, batch) for batch in batches]) / rows.mass.sum()
