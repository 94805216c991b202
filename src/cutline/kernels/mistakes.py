"""The cost of many candidate hyperplanes, in one pass."""

import numpy as np

from cutline.kernels.jit import kernel, step
from cutline.kernels.panels import PANEL_ROWS
from cutline.kernels.simd import (
    LANES,
    TILE_ROWS,
    add_outer,
    load,
    store,
    where_positive,
    zero_tile,
)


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
                    lost = where_positive(scores, if_accepted, if_rejected)
                    store(totals, at, load(totals, at) + lost)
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
