"""The perceptron: on a row with y (w.x) <= 0, add y x to w.

It ends with no mistakes if a hyperplane separates the rows, and otherwise wanders for ever.
Three or more classes each get a hyperplane against the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline import limits
from cutline.blocks import row_ranges
from cutline.blocks.threads import map_in_threads
from cutline.errors import CutlineError
from cutline.kernels.gram import aligned_zeros
from cutline.kernels.perceptron import update_dense, update_sparse
from cutline.kernels.simd import LANES
from cutline.progress import track
from cutline.solvers.gram import NO_WEIGHTS
from cutline.solvers.matrices import sparse_of
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_HISTORY_CELLS = 2**20
_ROWS_WORTH_A_THREAD = 20_000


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
        rows, order = _readable(rows, order)
        sparse, steps = sparse_of(rows.X), NO_WEIGHTS if rows.weights is None else rows.weights
        update: Any = update_dense if sparse is None else update_sparse
        X = rows.X if sparse is None else (sparse.data, sparse.indices, sparse.indptr)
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


def _readable(rows: Rows, order: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The same visits, on a copy of just these rows if the kernels cannot read X as it is."""
    if sparse_of(rows.X) is not None or (
        isinstance(rows.X, np.ndarray) and rows.X.flags.c_contiguous
    ):
        return rows, order
    taken = rows.take(order)
    return replace(taken, X=np.ascontiguousarray(taken.X)), np.arange(len(order))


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


def perceptron(
    rows: Rows,
    classes: int,
    max_epochs: int,
    rng: np.random.Generator | None,
    fit_intercept: bool = True,
    trace: bool = False,
) -> Run:
    """Start from zero. With no `rng`, every epoch takes the rows in their own order."""
    start = np.zeros((classes if classes > 2 else 1, rows.size))
    walk, sparse = Walk(start, fit_intercept, trace), sparse_of(rows.X)
    runs = row_ranges(len(rows), rows.dense if sparse is None else sparse.nnz // len(rows))
    epochs, converged = 0, False
    for order in track(_orders(len(rows), max_epochs, rng), max_epochs):
        before = walk.updates
        for run in runs:
            walk.visit(rows, order[run])
            check_history(walk.updates * trace, start)
        epochs, converged = epochs + 1, walk.updates == before
        if converged:
            break
    history = np.concatenate(walk.history) if trace else None
    return Run(walk.W, walk.updates, converged, epochs, history)


def _orders(rows: int, epochs: int, rng: np.random.Generator | None) -> Iterator[np.ndarray]:
    """Shuffling costs nearly as much as an epoch, so for many rows another thread runs ahead."""
    if rng is None:
        in_order = np.arange(rows)
        return (in_order for _ in range(epochs))
    if rows < _ROWS_WORTH_A_THREAD:
        return (rng.permutation(rows) for _ in range(epochs))
    seed = int(rng.integers(2**62))
    return map_in_threads(
        lambda at: np.random.default_rng([seed, at]).permutation(rows), range(epochs)
    )
