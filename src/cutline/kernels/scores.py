"""Scores of dense rows, the cost of many candidate hyperplanes at once, and polynomial terms."""

import numpy as np

from cutline.kernels.gram import PANEL_ROWS
from cutline.kernels.jit import kernel, step
from cutline.kernels.simd import (
    LANES,
    TILE_ROWS,
    add_outer,
    lane_sum,
    load,
    load_first,
    multiply_add,
    prefetch,
    splat,
    store,
    where_positive,
    zero_tile,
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
        finite &= score_rows(panel[:count], W, intercept, scores[start:])
    return finite


@kernel
def add_mistake_costs(
    X: np.ndarray,
    y: np.ndarray,
    costs: np.ndarray,
    candidates: np.ndarray,
    panel: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add to row c of `totals`, lane by lane, the cost of the rows that candidate c gets wrong.

    Candidates are columns, ending in the intercept and padded to whole vectors. The panel has
    PANEL_ROWS columns and three more rows than X has columns.
    """
    n, d = X.shape
    for start in range(0, n, PANEL_ROWS):
        count = min(PANEL_ROWS, n - start)
        _transpose_rows(X, y, costs, start, count, panel)
        for first in range(0, candidates.shape[1], TILE_ROWS):
            for lane in range(0, count, LANES):
                tile = zero_tile()
                for j in range(d + 1):
                    values = load(panel, j * PANEL_ROWS + lane)
                    tile = add_outer(tile, candidates, j * candidates.shape[1] + first, values)
                if_accepted = load(panel, (d + 1) * PANEL_ROWS + lane)
                if_rejected = load(panel, (d + 2) * PANEL_ROWS + lane)
                at = first * LANES
                for scores in tile:
                    store(
                        totals,
                        at,
                        load(totals, at) + where_positive(scores, if_accepted, if_rejected),
                    )
                    at += LANES


@step
def _transpose_rows(
    X: np.ndarray, y: np.ndarray, costs: np.ndarray, start: int, count: int, panel: np.ndarray
) -> None:
    """A column of the panel gets a row's values, 1, and its cost if accepted and if rejected."""
    d = X.shape[1]
    for r in range(PANEL_ROWS):
        i = start + min(r, count - 1)
        for j in range(d):
            panel[j, r] = X[i, j]
        cost = costs[i] if r < count else 0.0
        panel[d, r] = 1.0
        panel[d + 1, r] = 0.0 if y[i] > 0 else cost
        panel[d + 2, r] = cost if y[i] > 0 else 0.0


@kernel
def expand(X: np.ndarray, earlier: np.ndarray, factor: np.ndarray, terms: np.ndarray) -> None:
    """Fill in each row of `terms`: X's own columns, then runs of earlier terms times one column.

    Run k multiplies terms earlier[k, 0] up to earlier[k, 1] by column factor[k].
    """
    for i in range(len(X)):
        row, at = terms[i], np.uint64(X.shape[1])
        for j in range(X.shape[1]):
            row[j] = X[i, j]
        for k in range(len(factor)):
            value = row[factor[k]]
            for source in range(earlier[k, 0], earlier[k, 1]):
                row[at] = row[source] * value
                at += np.uint64(1)
