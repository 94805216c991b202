"""Least squares from normal equations held in double-double.

Use it when float64 would lose digits, or when the rows can be seen only once. Squaring
the condition number is harmless with 32 digits to spend.
"""

from dataclasses import dataclass

import numpy as np

from cutline.kernels.double_double import add_exact_gram, add_multiples, add_pairs, eliminate
from cutline.kernels.panels import PANEL_ROWS, aligned_zeros
from cutline.solvers.gram import NO_WEIGHTS, mirrored, targets
from cutline.solvers.least_squares.cholesky import SEEMS_DEPENDENT
from cutline.solvers.rows import Rows

NOISE_IN_DEPENDENCIES = 1e-12
"""The relative error in how one column is made of others, if that comes from float64 sums."""


def rounding_of(X: np.ndarray) -> float:
    """The share of a column's length that others may leave unexplained, and it still depend."""
    return 2e-7 if X.dtype == np.float32 else 2e-14


@dataclass(frozen=True)
class ExactGram:
    """The Gram matrix of [X, 1, y] as a high and a low part. These add across blocks."""

    high: np.ndarray
    low: np.ndarray
    rounding: float
    noise: np.ndarray
    """How much of each column's square is in doubt, from rows that were summed in float64."""

    @classmethod
    def of(cls, rows: Rows) -> "ExactGram":
        size = rows.n_numeric + 1 + targets(rows).shape[1]
        no_shift, panel, high, low = (aligned_zeros(n, size) for n in (1, PANEL_ROWS, size, size))
        weights = NO_WEIGHTS if rows.weights is None else rows.weights
        add_exact_gram(rows.X, targets(rows), weights, no_shift, panel, high, low)
        return cls(mirrored(high, size), mirrored(low, size), rounding_of(rows.X), np.zeros(size))

    @classmethod
    def unshifted(cls, products: np.ndarray, shift: np.ndarray, ones: int) -> "ExactGram":
        """From the float64 Gram matrix of [X, 1, y] - shift, whose 1 is column `ones`."""
        high, low = products, np.zeros_like(products)
        for _side in range(2):
            high, low = high.T.copy(), low.T.copy()
            add_multiples(high, low, ones, shift)
        return cls(high, low, rounding_of(products), SEEMS_DEPENDENT * products.diagonal())

    def itself(self) -> "ExactGram":
        return self

    def __add__(self, other: "ExactGram") -> "ExactGram":
        high, low = self.high.copy(), self.low.copy()
        add_pairs(high, low, other.high, other.low)
        return ExactGram(high, low, max(self.rounding, other.rounding), self.noise + other.noise)


def solve_exactly(
    gram: ExactGram, free: np.ndarray, ridge: float, fit_intercept: bool
) -> tuple[np.ndarray, int]:
    """The shortest minimiser over the `free` columns, a row per target, and their rank."""
    columns = len(free)
    high, low = gram.high[: columns + 1].copy(), gram.low[: columns + 1].copy()
    squares, noise = high.diagonal()[:columns] * free, gram.noise[:columns]
    penalty = np.zeros_like(high)
    penalty[range(columns), range(columns)] = ridge
    add_pairs(high, low, penalty, np.zeros_like(high))
    if fit_intercept:
        eliminate(high, low, columns)
    independent = _eliminate_independent(high, low, gram.rounding**2 * squares + noise)
    dependent = np.flatnonzero(free & ~independent)
    fitted = np.hstack([high[:, dependent], high[:, columns + 1 :]]).T
    W = np.where(np.append(independent, fit_intercept), fitted, 0.0)
    rounding = max(gram.rounding, NOISE_IN_DEPENDENCIES * noise.any())
    return shortest(W, dependent, squares, rounding), int(independent.sum())


def _eliminate_independent(high: np.ndarray, low: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Pivot on the column least explained so far, until all are at their floors. Returns which."""
    independent = np.zeros(len(floors), dtype=bool)
    floors = np.where(floors > 0, floors, np.inf)
    for _ in floors:
        unexplained = np.where(independent, 0.0, high.diagonal()[: len(floors)] / floors)
        pivot = int(np.argmax(unexplained))
        if unexplained[pivot] <= 1:
            break
        eliminate(high, low, pivot)
        independent[pivot] = True
    return independent


def shortest(
    W: np.ndarray, dependent: np.ndarray, squares: np.ndarray, rounding: float
) -> np.ndarray:
    """Each target's shortest weights. W's rows fit the `dependent` columns, then the targets."""
    null, w = -W[: len(dependent)].T, W[len(dependent) :]
    if not len(dependent):
        return w
    # A share at rounding level is no real dependence, but tiny units would magnify it.
    shares = np.abs(null[:-1]) * np.sqrt(squares)[:, None]
    null[:-1][shares <= rounding * np.sqrt(squares[dependent])] = 0.0
    null[dependent, range(len(dependent))] = 1.0
    return w - (null @ np.linalg.lstsq(null[:-1], w.T[:-1], rcond=0)[0]).T
