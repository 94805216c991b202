"""The perceptron, and the pocket algorithm that keeps its best weights."""

from contextlib import suppress
from typing import Any, Self

import numpy as np

from cutline.arguments import whole
from cutline.errors import CutlineError
from cutline.estimators.linear import LinearClassifier
from cutline.estimators.parameters import generator
from cutline.estimators.trace import traced
from cutline.solvers.least_squares.by_shape import least_squares_of
from cutline.solvers.mistakes import mistake_cost
from cutline.solvers.perceptron import perceptron, zero_weights
from cutline.solvers.pocket import pocket
from cutline.solvers.rows import Rows

_LARGEST_WEIGHT = 1e150
"""The updates square the weights, which must stay finite."""


class Perceptron(LinearClassifier):
    """The perceptron learning algorithm. It stops after an epoch with no mistake.

    Parameters
    ----------
    max_epochs
        Stop after this many passes over the rows, even with mistakes left.
    start
        "zero", "least-squares", or weights: one for each column and then the intercept, as in
        `trace_.weights`. Three or more classes take one such row each.
    shuffle
        Take the rows in a new random order in each epoch.
    trace
        Record the weights and E_in after every update, in `trace_`.
    class_weight
        The cost of a mistake on a row of each class. It scales that row's updates.

    Attributes
    ----------
    converged_, n_updates_, n_iter_
        Whether the last epoch had no mistake; the updates made; the epochs run.
    """

    def __init__(
        self,
        max_epochs: int = 1000,
        *,
        start: Any = "zero",
        shuffle: bool = True,
        trace: bool = False,
        fit_intercept: bool = True,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.max_epochs = max_epochs
        self.start = start
        self.shuffle = shuffle
        self.trace = trace
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, classes = self._costed_rows(X, y, sample_weight), len(self.classes_)
        start = _starting_weights(self.start, rows, classes, self.fit_intercept)
        epochs = whole(self.max_epochs, "max_epochs", 1)
        rng = generator(self.random_state) if self.shuffle else None
        run = perceptron(rows, classes, epochs, rng, self.fit_intercept, self.trace, start)
        self._store(run.W)
        self.converged_, self.n_updates_, self.n_iter_ = run.converged, run.updates, run.epochs
        self.trace_ = None if run.history is None else traced(self, rows, run.history)
        return self


class Pocket(LinearClassifier):
    """Perceptron updates on random wrong rows, keeping the weights with the lowest cost.

    Parameters
    ----------
    max_updates
        Stop after this many updates, even with mistakes left.
    start
        "least-squares", "zero", or weights: one for each column and then the intercept, as in
        `trace_.weights`. Three or more classes take one such row each.
    trace
        Record the weights and E_in after every update, in `trace_`.
    class_weight
        The cost of a mistake on a row of each class.

    Attributes
    ----------
    train_cost_, n_updates_
        The summed cost of the training rows that `predict` gets wrong; the updates made.
    """

    def __init__(
        self,
        max_updates: int = 1000,
        *,
        start: Any = "least-squares",
        trace: bool = False,
        fit_intercept: bool = True,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.max_updates = max_updates
        self.start = start
        self.trace = trace
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, classes = self._costed_rows(X, y, sample_weight), len(self.classes_)
        start = _starting_weights(self.start, rows, classes, self.fit_intercept)
        updates = whole(self.max_updates, "max_updates", 0)
        rng = generator(self.random_state)
        run = pocket(rows, start, updates, rng, self.fit_intercept, self.trace)
        self.train_cost_, self.n_updates_ = mistake_cost(rows, run.W), run.updates
        self._store(run.W)
        self.trace_ = None if run.history is None else traced(self, rows, run.history)
        return self


def _starting_weights(start: Any, rows: Rows, classes: int, fit_intercept: bool) -> np.ndarray:
    """A row per hyperplane, each ending in its intercept."""
    zeros = zero_weights(rows, classes)
    if isinstance(start, str) and start == "least-squares":
        return least_squares_of(rows, 0.0, fit_intercept, classes).w
    if isinstance(start, str) and start == "zero":
        return zeros
    W = _given_weights(start)
    if not fit_intercept and W.shape == (len(zeros), rows.n_weights - 1):
        W = np.column_stack([W, zeros[:, -1]])
    if W.shape != zeros.shape:
        each = f" for each of {classes} classes" if classes > 2 else ""
        raise CutlineError(
            f"start has the shape {np.shape(start)}. It needs {rows.n_weights} weights{each}: "
            "one for each column, and then the intercept."
        )
    if not fit_intercept and W[:, -1].any():
        raise CutlineError("With fit_intercept=False, the intercept in start must be 0.")
    return W


def _given_weights(start: Any) -> np.ndarray:
    with suppress(TypeError, ValueError, OverflowError):
        W = np.array(start, dtype=np.float64, ndmin=2, order="C")
        if (np.abs(W) < _LARGEST_WEIGHT).all():
            return W
    raise CutlineError(
        f"start must be 'least-squares', 'zero' or weights below {_LARGEST_WEIGHT:g} in size, "
        f"not {start!r}."
    )
