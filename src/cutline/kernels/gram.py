"""The weighted Gram matrix of [X, 1, Y], under both least squares and Newton's method.

Rows are copied a few at a time into a padded panel that stays in the first-level cache, and
the panel is multiplied by itself in register tiles. X is never copied as a whole.
"""

import numpy as np

from cutline.kernels.jit import borrowed, kernel, step
from cutline.kernels.panels import PANEL_ROWS
from cutline.kernels.simd import (
    LANES,
    TILE_ROWS,
    add_outer,
    load,
    prefetch,
    splat,
    store,
    zero_tile,
)


@kernel
def add_gram(
    X: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    shift: np.ndarray,
    panel: np.ndarray,
    gram: np.ndarray,
) -> None:
    """Add to the upper triangle of `gram` the products of the rows of [X, 1, Y] - shift.

    Empty `weights` mean equal ones. `shift`, `panel` and `gram` come from `aligned_zeros`.
    """
    X, Y, weights, shift, panel, gram = borrowed((X, Y, weights, shift, panel, gram))
    n, d = X.shape
    for start in range(0, n, PANEL_ROWS):
        count = min(PANEL_ROWS, n - start)
        fill_panel(X, Y, shift, start, count, panel)
        if len(weights):
            _weigh_panel(weights, start, count, panel)
        _multiply_panel(panel, count, d + 1 + Y.shape[1], gram, X, start + count)


@step
def _is_by_rows(X: np.ndarray) -> bool:
    return X.strides[1] == X.itemsize and X.strides[0] == X.shape[1] * X.itemsize


@step
def fill_panel(
    X: np.ndarray, Y: np.ndarray, shift: np.ndarray, start: int, count: int, panel: np.ndarray
) -> None:
    """Copy `count` rows of [X, 1, Y] - shift, from row `start`, into the panel."""
    n, d = X.shape
    first = np.uint64(start)  # Unsigned indices spare Numba its check for negative ones.
    # Whole vectors overshoot a row. The surplus is overwritten or lands in the padding.
    if _is_by_rows(X) and (n - start - count) * d >= LANES:
        for r in range(count):
            for j in range(0, d, LANES):
                store(panel, r * panel.shape[1] + j, load(X, (start + r) * d + j) - load(shift, j))
    else:
        for j in range(d):
            centre = shift[0, j]
            for row in range(np.uint64(count)):
                panel[row, j] = X[first + row, j] - centre
    for row in range(np.uint64(count)):
        panel[row, d] = 1.0
    for j in range(Y.shape[1]):
        centre = shift[0, d + 1 + j]
        for row in range(np.uint64(count)):
            panel[row, d + 1 + j] = Y[first + row, j] - centre


@step
def _weigh_panel(weights: np.ndarray, start: int, count: int, panel: np.ndarray) -> None:
    width = panel.shape[1]
    for r in range(count):
        root = splat(np.sqrt(weights[start + r]))
        for offset in range(r * width, (r + 1) * width, LANES):
            store(panel, offset, load(panel, offset) * root)


@step
def _multiply_panel(
    panel: np.ndarray, count: int, size: int, gram: np.ndarray, X: np.ndarray, next_row: int
) -> None:
    """Add the panel's products to `gram`, while the next rows of X arrive from memory."""
    width = panel.shape[1]
    ahead = next_row * X.shape[1]
    last = ahead + (PANEL_ROWS * X.shape[1] if _is_by_rows(X) else 0)
    # Spread over all tiles, the requests overlap with the arithmetic.
    share = (last - ahead) * TILE_ROWS * LANES * 2 // (width * width) + LANES
    for i in range(0, size, TILE_ROWS):
        for j in range(i // LANES * LANES, size, LANES):
            stop = min(ahead + share, last)
            while ahead < stop:
                prefetch(X, ahead)
                ahead += LANES
            tile = zero_tile()
            for r in range(count):
                tile = add_outer(tile, panel, r * width + i, load(panel, r * width + j))
            offset = i * width + j
            for sums in tile:
                store(gram, offset, load(gram, offset) + sums)
                offset += width
