"""The Gram matrix and its elimination in double-double: about 32 digits from pairs of floats.

A number is a high part plus a low part. Nothing here may be compiled with fast maths, which
would cancel the very rounding errors that these sums keep.
"""

from typing import Any

import numpy as np

from cutline.kernels.gram import fill_panel
from cutline.kernels.jit import kernel, step
from cutline.kernels.panels import PANEL_ROWS
from cutline.kernels.simd import LANES, fma, load, splat, store


@step
def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """a + b and its exact rounding error, for numbers or vectors."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@step
def _add(a: Any, a_low: Any, b: Any, b_low: Any) -> tuple[Any, Any]:
    total, error = _two_sum(a, b)
    return _two_sum(total, error + (a_low + b_low))


@step
def _multiply(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    product = a * b
    return product, fma(a, b, -product) + (a * b_low + a_low * b)


@step
def _divide(a: float, a_low: float, b: float, b_low: float) -> tuple[float, float]:
    guess = a / b
    product, product_low = _multiply(guess, 0.0, b, b_low)
    remainder, _ = _add(a, a_low, -product, -product_low)
    return _two_sum(guess, remainder / b)


@kernel
def add_exact_gram(
    X: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    shift: np.ndarray,
    panel: np.ndarray,
    high: np.ndarray,
    low: np.ndarray,
) -> None:
    """The twin of `add_gram` that keeps the rounding errors in `low`."""
    n, d = X.shape
    size, width = d + 1 + Y.shape[1], panel.shape[1]
    for start in range(0, n, PANEL_ROWS):
        count = min(PANEL_ROWS, n - start)
        fill_panel(X, Y, shift, start, count, panel)
        for i in range(size):
            for j in range(i // LANES * LANES, size, LANES):
                total, error = _column_products(panel, weights, start, count, i, j)
                offset = i * width + j
                total, error = _add(load(high, offset), load(low, offset), total, error)
                store(high, offset, total)
                store(low, offset, error)


@step
def _column_products(
    panel: np.ndarray, weights: np.ndarray, start: int, count: int, i: int, j: int
) -> tuple[Any, Any]:
    """The weighted products of column i with the eight columns from j."""
    total = error = zero = splat(0.0)
    for r in range(count):
        factor = panel[np.uint64(r), np.uint64(i)]
        lanes = load(panel, r * panel.shape[1] + j)
        if len(weights):
            factor, factor_low = _multiply(factor, 0.0, weights[start + r], 0.0)
            error = fma(splat(factor_low), lanes, error)
        product = splat(factor) * lanes
        total, lost = _two_sum(total, product)
        error = error + (lost + fma(splat(factor), lanes, zero - product))
    return total, error


@kernel
def add_pairs(high: np.ndarray, low: np.ndarray, other: np.ndarray, other_low: np.ndarray) -> None:
    """Add one double-double matrix to another, in place."""
    for i in range(high.shape[0]):
        for j in range(high.shape[1]):
            high[i, j], low[i, j] = _add(high[i, j], low[i, j], other[i, j], other_low[i, j])


@kernel
def eliminate(high: np.ndarray, low: np.ndarray, pivot: int) -> None:
    """One Gauss-Jordan step: scale the pivot's row to 1 and clear the rest of its column."""
    scale, scale_low = high[pivot, pivot], low[pivot, pivot]
    top, top_low = high[pivot], low[pivot]
    for j in range(len(top)):
        top[j], top_low[j] = _divide(top[j], top_low[j], scale, scale_low)
    for i in range(len(high)):
        if i != pivot:
            _add_row(high, low, i, pivot, -high[i, pivot], -low[i, pivot])


@kernel
def add_multiples(high: np.ndarray, low: np.ndarray, source: int, factors: np.ndarray) -> None:
    """Add factors[i] times the source row to every row i."""
    for i in range(len(high)):
        _add_row(high, low, i, source, factors[i], 0.0)


@step
def _add_row(
    high: np.ndarray, low: np.ndarray, i: int, source: int, factor: float, factor_low: float
) -> None:
    if factor != 0:
        row, row_low, other, other_low = high[i], low[i], high[source], low[source]
        for j in range(len(row)):
            change, change_low = _multiply(factor, factor_low, other[j], other_low[j])
            row[j], row_low[j] = _add(row[j], row_low[j], change, change_low)
