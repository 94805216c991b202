"""The perceptron: on a row with y (w.x) <= 0, add y x to w.

It ends with no mistakes if a hyperplane separates the rows, and otherwise wanders for ever.
Three or more classes each get a hyperplane against the rest.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline import limits
from cutline.errors import CutlineError
from cutline.kernels.panels import aligned_zeros
from cutline.kernels.perceptron import update_dense, update_sparse
from cutline.kernels.simd import LANES
from cutline.progress import track
from cutline.solvers.epochs import copied, is_readable, readable_if_small, visits
from cutline.solvers.gram import NO_WEIGHTS
from cutline.solvers.matrices import csr_rows, sparse_of
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_HISTORY_CELLS = 2**20


class Walk:
    """Weights that perceptron updates move, with a copy after each update if `recorded`."""

    def __init__(self, start: np.ndarray, fit_intercept: bool, recorded: bool) -> None:
        self.recorded, self.updates, self.history = recorded, 0, [start[None]]
        self._bias, self._shape = float(fit_intercept), start.shape
        self._padded = aligned_zeros(len(start), start.shape[1] + LANES)
        self._own = np.r_[: start.shape[1] - 1, -1]
        self._padded[:, self._own] = start

    @property
    def W(self) -> np.ndarray:
        return self._padded[:, self._own]

    def visit(self, rows: Rows, order: np.ndarray, most_updates: int | None = None) -> None:
        """Update on each row in `order` that is wrong when its turn comes."""
        if not is_readable(rows):
            rows, order = copied(rows, order), np.arange(len(order))
        sparse, steps = sparse_of(rows.X), NO_WEIGHTS if rows.weights is None else rows.weights
        update: Any = update_dense if sparse is None else update_sparse
        X = rows.X if sparse is None else csr_rows(sparse)
        while len(order) and most_updates != 0:
            room = min(most_updates or len(order), max(_HISTORY_CELLS // self._padded.size, 1))
            history = np.empty((room if self.recorded else 0, *self._shape))
            visited, updates = update(X, rows.y, steps, order, self._bias, self._padded, history)
            if visited < 0:
                raise CutlineError(NOT_FINITE)
            if self.recorded and updates:
                self.history.append(history[:updates].copy())
            self.updates, order = self.updates + updates, order[visited:]
            most_updates = most_updates and most_updates - updates


@dataclass(frozen=True)
class Run:
    W: np.ndarray
    """A row per hyperplane."""
    updates: int
    converged: bool
    epochs: int = 0
    history: np.ndarray | None = None
    """W at the start and after each update."""


def check_history(updates: int, W: np.ndarray) -> None:
    limits.TRACED_WEIGHTS.check(updates * W.size, "The trace")


def zero_weights(rows: Rows, classes: int) -> np.ndarray:
    return np.zeros((classes if classes > 2 else 1, rows.n_weights))


def perceptron(
    rows: Rows,
    classes: int,
    max_epochs: int,
    rng: np.random.Generator | None,
    fit_intercept: bool = True,
    trace: bool = False,
    start: np.ndarray | None = None,
) -> Run:
    """The weights after epochs from `start`, or zero. With no `rng`, rows keep their own order."""
    start = zero_weights(rows, classes) if start is None else start
    walk, epochs, converged = Walk(start, fit_intercept, trace), 0, False
    rows = readable_if_small(rows)
    for _ in track(range(max_epochs), max_epochs):
        before = walk.updates
        for readable, order in visits(rows, rng):
            walk.visit(readable, order)
            if trace:
                check_history(walk.updates, start)
        epochs, converged = epochs + 1, walk.updates == before
        if converged:
            break
    history = np.concatenate(walk.history) if trace else None
    return Run(walk.W, walk.updates, converged, epochs, history)
