"""Scores of dense rows."""

import numpy as np

from cutline.kernels.jit import kernel, step
from cutline.kernels.simd import (
    LANES,
    lane_sum,
    load,
    load_first,
    multiply_add,
    prefetch,
    splat,
)

_PREFETCH_ELEMENTS = 512
_NARROW = 4
"""Up to this many columns, adding across the lanes of a vector takes longer than it saves."""


@step
def dot(X: np.ndarray, i: int, W: np.ndarray, k: int) -> float:
    """Row i of X times as many weights of row k of W. Both arrays must be C-contiguous."""
    d = X.shape[1]
    x, w, j = i * d, k * W.shape[1], 0
    if d <= _NARROW:
        total = 0.0
        for j in range(_NARROW):
            if j < d:
                total += X[np.uint64(i), j] * W[np.uint64(k), j]
        return total
    first = second = splat(0.0)
    while j + 2 * LANES <= d:
        first = multiply_add(load(X, x + j), load(W, w + j), first)
        second = multiply_add(load(X, x + j + LANES), load(W, w + j + LANES), second)
        j += 2 * LANES
    if j + LANES <= d:
        second = multiply_add(load(X, x + j), load(W, w + j), second)
        j += LANES
    return lane_sum(
        multiply_add(load_first(X, x + j, d - j), load_first(W, w + j, d - j), first) + second
    )


@kernel
def score_rows(X: np.ndarray, W: np.ndarray, intercept: float, scores: np.ndarray) -> bool:
    """Fill in X w + intercept for the one row w of W, and say whether every score is finite."""
    return _score_rows(X, W, intercept, scores)


@step
def _score_rows(X: np.ndarray, W: np.ndarray, intercept: float, scores: np.ndarray) -> bool:
    check = 0.0
    for i in range(len(X)):
        for ahead in range(0, X.shape[1], LANES):
            prefetch(X, i * X.shape[1] + ahead + _PREFETCH_ELEMENTS)
        scores[i] = dot(X, i, W, 0) + intercept
        check += scores[i] * 0
    return check == 0


@kernel
def score_columns(
    X: np.ndarray, W: np.ndarray, intercept: float, panel: np.ndarray, scores: np.ndarray
) -> bool:
    """`score_rows` for any layout, to the same bit, through a C-contiguous panel as wide as X."""
    finite = True
    for start in range(0, len(X), len(panel)):
        count, first = min(len(panel), len(X) - start), np.uint64(start)
        for j in range(X.shape[1]):
            for row in range(np.uint64(count)):
                panel[row, j] = X[first + row, j]
        finite &= _score_rows(panel[:count], W, intercept, scores[start:])
    return finite
