"""Rows summed up on round grids, so that no plot shows where any one row lies."""

import numpy as np
from matplotlib.ticker import MaxNLocator

FEWEST = 5
"""No mark on a plot stands for fewer rows."""

_ROUND_STEPS = (1, 2, 5, 10)
_CELLS_ACROSS = (20, 16, 12, 10, 8, 6, 5, 4, 3, 2)
_SHARE_SHOWN = 0.7


def round_grid(values: np.ndarray, steps: int, whole: bool = False) -> np.ndarray:
    """Up to about `steps` even, round steps that span all but the few outermost values."""
    ordered = np.sort(values[np.isfinite(values)])
    ordered = ordered if len(ordered) else np.zeros(1)
    outside = min(FEWEST, len(ordered) // 2)
    low, high = sorted(ordered[[outside, -1 - outside]])
    if low == high:
        low, high = low - max(abs(low), 1), high + max(abs(high), 1)
    # However fine the steps, the ends are coarse: they would otherwise give away those two values.
    ends = MaxNLocator(20, steps=_ROUND_STEPS).tick_values(low, high)
    locator = MaxNLocator(steps, steps=_ROUND_STEPS, integer=whole)
    return np.asarray(locator.tick_values(ends[0], ends[-1]))


def thinned(grid: np.ndarray, values: np.ndarray, counts: np.ndarray, fewest: int) -> np.ndarray:
    """The points of a grid that leave no rows or at least `fewest` between them, and beyond."""
    total, kept, last = counts.sum(), [], 0
    for point, below in zip(grid, counts_up_to(grid, values, counts), strict=True):
        if not (0 < below - last < fewest or 0 < total - below < fewest):
            kept.append(point)
            last = below
    return np.array(kept)


def counts_up_to(grid: np.ndarray, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many rows lie at or below each point."""
    return np.bincount(np.searchsorted(grid, values), counts, len(grid) + 1).cumsum()[:-1]


def quantile_bands(
    x: np.ndarray, y: np.ndarray, percents: list[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Edges along x, and per percentile (first axis) its rounded y between each two of them."""
    fewest, grid = max(FEWEST * 100 // min(percents), len(x) // 25), round_grid(x, 50)
    inner = thinned(grid[1:-1], x, ones := np.ones(len(x)), fewest)
    below = counts_up_to(inner, x, ones)
    inner = inner[(np.diff(below, prepend=0) > 0) & (below < len(x))]  # No band is empty.
    edges, band = np.array([grid[0], *inner, grid[-1]]), np.searchsorted(inner, x)
    found = np.full((len(percents), len(edges) - 1), np.nan)
    for at in np.flatnonzero(np.bincount(band) >= fewest):
        found[:, at] = np.percentile(y[band == at], percents)
    step = np.diff(round_grid(y, 200))[0]
    return edges, np.round(found / step) * step


def crowded_cells(
    x: np.ndarray, y: np.ndarray, frame: list[np.ndarray], turn: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where the cells with enough rows are, and their counts, between the ends of two grids.

    The cells are the finest that show most of the rows, so that a rare class is seen too. Each
    place is a little off its cell's centre, by `turn` of a circle, so that classes lie apart.
    """
    for cells in _CELLS_ACROSS:
        counts, across, up = np.histogram2d(x, y, cells, [grid[[0, -1]] for grid in frame])
        if counts[counts >= FEWEST].sum() >= _SHARE_SHOWN * counts.sum():
            break
    i, j = np.nonzero(counts >= FEWEST)
    place = 0.5 + 0.5j - 0.17 * np.exp(2j * np.pi * turn)
    return (
        across[i] + place.real * (across[1] - across[0]),
        up[j] + place.imag * (up[1] - up[0]),
        counts[i, j],
    )
