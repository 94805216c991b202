"""The perceptron's updates, for one hyperplane or for one per class.

Both `update` kernels visit the rows named by `order`. W has a row per hyperplane: its weights, a
vector's worth of zeros or more, and its intercept. `bias` is the constant input: 1, or 0 for no
intercept. A row's update is scaled by its entry in `steps`. If `history` has rows, the weights are
copied there after each row that changed them, until it is full. The kernels return the rows visited
and the rows that changed W; a row that is not finite ends the visit at -1.
"""

import numpy as np

from cutline.kernels.jit import borrowed, kernel, step
from cutline.kernels.scores import dot
from cutline.kernels.simd import LANES, load, load_first, prefetch, splat, store
from cutline.kernels.sparse import Csr, add_sparse_row, sparse_dot

_ROWS_AHEAD = 8
_ELEMENTS_AHEAD = 384
_TOO_CLOSE_TO_CALL = 1e-24
"""A squared score below this share of |w|^2 |x|^2 could have its sign from rounding."""


@kernel
def permute(chances: np.ndarray, order: np.ndarray) -> None:
    """Fill in the numbers from 0, shuffled by uniform `chances`. NumPy takes twice as long."""
    for at in range(len(order)):
        other = np.uint64(np.int64(chances[at] * (at + 1)))
        order[at] = order[other]
        order[other] = at


@step
def _sign(label: float, k: int, hyperplanes: int) -> float:
    return label if hyperplanes == 1 else 1.0 if label == k else -1.0


@step
def _record(W: np.ndarray, history: np.ndarray, updates: int) -> None:
    if len(history):
        for k in range(len(W)):
            for j in range(history.shape[2] - 1):
                history[updates, k, j] = W[k, j]
            history[updates, k, -1] = W[k, -1]


@step
def _score_in_order(X: np.ndarray, i: int, W: np.ndarray, k: int) -> float:
    """Row i's score, added from left to right as the textbook and scikit-learn do."""
    total = 0.0
    for j in range(X.shape[1]):
        total += X[i, j] * W[k, j]
    return total + W[k, -1]


@step
def _add_row(X: np.ndarray, i: int, factor: float, W: np.ndarray, k: int) -> None:
    d = X.shape[1]
    x, w, whole = i * d, k * W.shape[1], d // LANES * LANES
    for j in range(0, whole, LANES):
        store(W, w + j, load(W, w + j) + load(X, x + j) * splat(factor))
    store(W, w + whole, load(W, w + whole) + load_first(X, x + whole, d - whole) * splat(factor))


@kernel
def update_dense(
    X: np.ndarray,
    y: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    bias: float,
    W: np.ndarray,
    history: np.ndarray,
) -> tuple[int, int]:
    X, W, history = borrowed((X, W, history))
    d, updates = X.shape[1], 0
    rows_ahead = min(_ELEMENTS_AHEAD // d + 1, 2 * _ROWS_AHEAD)
    longest = 0.0  # No |w|^2 exceeds this: an update on a wrong row adds at most its own square.
    for k in range(len(W)):
        longest = max(longest, dot(W, k, W, k))
    for at in range(len(order)):
        coming = order[min(at + rows_ahead, len(order) - 1)]
        for j in range(0, d + LANES - 1, LANES):
            prefetch(X, coming * d + j)
        prefetch(y, coming)
        i, changed = order[at], False
        size = steps[i] if len(steps) else 1.0
        square = dot(X, i, X, i) + bias
        if not square < np.inf:
            return -1, updates
        for k in range(len(W)):
            sign, score = _sign(y[i], k, len(W)), dot(X, i, W, k) + W[k, -1]
            if score * score <= _TOO_CLOSE_TO_CALL * square * longest:
                score = _score_in_order(X, i, W, k)
            if sign * score <= 0 and size > 0:
                _add_row(X, i, sign * size, W, k)
                W[k, -1] += bias * sign * size
                longest += size * size * square
                changed = True
        if changed:
            _record(W, history, updates)
            updates += 1
            if updates == len(history):
                return at + 1, updates
    return len(order), updates


@kernel
def update_sparse(
    X: Csr,
    y: np.ndarray,
    steps: np.ndarray,
    order: np.ndarray,
    bias: float,
    W: np.ndarray,
    history: np.ndarray,
) -> tuple[int, int]:
    X, W, history = borrowed((X, W, history))
    values, columns, starts = X
    updates = 0
    for at in range(len(order)):
        prefetch(starts, order[min(at + 2 * _ROWS_AHEAD, len(order) - 1)])
        coming = order[min(at + _ROWS_AHEAD, len(order) - 1)]
        prefetch(y, coming)
        for entry in range(starts[coming], starts[coming + 1] + LANES - 1, LANES):
            prefetch(values, entry)
            prefetch(columns, entry)
        i, changed = order[at], False
        size = steps[i] if len(steps) else 1.0
        for k in range(len(W)):
            w, sign = W[k], _sign(y[i], k, len(W))
            score = sparse_dot(X, i, w) + w[-1]
            if not abs(score) < np.inf:
                return -1, updates
            if sign * score <= 0 and size > 0:
                add_sparse_row(X, i, sign * size, w)
                w[-1] += bias * sign * size
                changed = True
        if changed:
            _record(W, history, updates)
            updates += 1
            if updates == len(history):
                return at + 1, updates
    return len(order), updates
