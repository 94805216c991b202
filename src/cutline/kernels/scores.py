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
    store,
)

_PREFETCH_ELEMENTS = 512
_RUN = 64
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
    check = 0.0
    for i in range(len(X)):
        for ahead in range(0, X.shape[1], LANES):
            prefetch(X, i * X.shape[1] + ahead + _PREFETCH_ELEMENTS)
        scores[i] = dot(X, i, W, 0) + intercept
        check += scores[i] * 0
    return check == 0


@kernel
def score_columns(
    X: np.ndarray, starts: np.ndarray, W: np.ndarray, intercept: float, scores: np.ndarray
) -> bool:
    """`score_rows` to the same bit, where column j lies unbroken from offset starts[j] of X.

    A vector holds eight rows, and each of `dot`'s partial sums has a run of them.
    """
    sums, d, check = np.empty((2 * LANES, _RUN)), len(starts), 0.0
    for start in range(0, len(scores), _RUN):
        count = min(_RUN, len(scores) - start)
        sums[:] = 0.0
        for j in range(d):
            weight, column, at = splat(W[0, j]), starts[j] + start, _partial_sum(j, d) * _RUN
            for i in range(0, count, LANES):
                prefetch(X, column + i + _RUN)
                is_whole = i + LANES <= count
                x = load(X, column + i) if is_whole else load_first(X, column + i, count - i)
                total = load(sums, at + i)
                total = total + x * weight if d <= _NARROW else multiply_add(x, weight, total)
                store(sums, at + i, total)
        for half in (8, 4, 2, 1):
            for i in range(0, half * _RUN, LANES):
                store(sums, i, load(sums, i) + load(sums, i + half * _RUN))
        for i in range(count):
            scores[start + i] = sums[0, i] + intercept
            check += sums[0, i] * 0
    return check == 0


@step
def _partial_sum(j: int, d: int) -> int:
    """Which of `dot`'s lanes column j of d is added to, counting those of `second` from 8."""
    if d <= _NARROW:
        return 0
    is_turned = j >= d - d % (2 * LANES) and d % (2 * LANES) >= LANES
    return (j + LANES * is_turned) % (2 * LANES)
