"""Least squares from normal equations held in double-double.

Use it when float64 would lose digits, or when the rows can be seen only once. Squaring
the condition number is harmless with 32 digits to spend.
"""

from dataclasses import dataclass

import numpy as np

from cutline.kernels.double_double import add_exact_gram, add_multiples, add_pairs, eliminate
from cutline.kernels.panels import PANEL_ROWS, aligned_zeros
from cutline.solvers.gram import NO_WEIGHTS, mirrored, targets
from cutline.solvers.rows import Rows


def rounding_of(X: np.ndarray) -> float:
    """A column is dependent when the others explain all but this share of its length."""
    return 2e-7 if X.dtype == np.float32 else 2e-14


@dataclass(frozen=True)
class ExactGram:
    """The Gram matrix of [X, 1, y] as a high and a low part. These add across blocks."""

    high: np.ndarray
    low: np.ndarray
    rounding: float

    @classmethod
    def of(cls, rows: Rows) -> "ExactGram":
        size = rows.n_numeric + 1 + targets(rows).shape[1]
        no_shift, panel, high, low = (aligned_zeros(n, size) for n in (1, PANEL_ROWS, size, size))
        weights = NO_WEIGHTS if rows.weights is None else rows.weights
        add_exact_gram(rows.X, targets(rows), weights, no_shift, panel, high, low)
        return cls(mirrored(high, size), mirrored(low, size), rounding_of(rows.X))

    @classmethod
    def rebuilt(
        cls,
        products: np.ndarray,
        shift: np.ndarray,
        dependent: np.ndarray,
        dependencies: np.ndarray,
    ) -> "ExactGram":
        """From the float64 Gram matrix of [X, 1, y] - shift.

        The `dependent` columns are made again from their recipes, so that they stay dependent.
        """
        high, low, ones = products, np.zeros_like(products), dependencies.shape[1] - 1
        factors = np.zeros(len(products))
        for _side in range(2):
            high, low = high.T.copy(), low.T.copy()
            high[dependent] = low[dependent] = 0
            for source in np.flatnonzero(dependencies.any(axis=0)).tolist():
                factors[dependent] = dependencies[:, source]
                add_multiples(high, low, source, factors)
            add_multiples(high, low, ones, shift)
        return cls(high, low, rounding_of(products))

    def itself(self) -> "ExactGram":
        return self

    def __add__(self, other: "ExactGram") -> "ExactGram":
        high, low = self.high.copy(), self.low.copy()
        add_pairs(high, low, other.high, other.low)
        return ExactGram(high, low, max(self.rounding, other.rounding))


def solve_exactly(
    gram: ExactGram, columns: int, ridge: float, fit_intercept: bool
) -> tuple[np.ndarray, int]:
    """The shortest minimiser, one row of weights per target, and the rank of the columns."""
    high, low = gram.high[: columns + 1].copy(), gram.low[: columns + 1].copy()
    lengths = high.diagonal()[:columns].copy()
    penalty = np.zeros_like(high)
    penalty[range(columns), range(columns)] = ridge
    add_pairs(high, low, penalty, np.zeros_like(high))
    if fit_intercept:
        eliminate(high, low, columns)
    independent = _eliminate_independent(high, low, lengths, gram.rounding)

    solved = np.append(independent, fit_intercept)[:, None]
    w = np.where(solved, high[:, columns + 1 :], 0.0)
    if len(dependent := np.flatnonzero(~independent)):
        dependencies = np.where(solved, high[:, dependent], 0.0)
        w = shortest(w, dependencies, dependent, lengths, gram.rounding)
    return w.T, int(independent.sum())


def _eliminate_independent(
    high: np.ndarray, low: np.ndarray, lengths: np.ndarray, rounding: float
) -> np.ndarray:
    """Pivot on the column least explained so far, until only rounding error is left."""
    independent = np.zeros(len(lengths), dtype=bool)
    scale = np.where(lengths > 0, lengths, np.inf)
    for _ in lengths:
        unexplained = np.where(independent, 0.0, high.diagonal()[: len(lengths)] / scale)
        pivot = int(np.argmax(unexplained))
        if unexplained[pivot] <= rounding**2:
            break
        eliminate(high, low, pivot)
        independent[pivot] = True
    return independent


def shortest(
    w: np.ndarray,
    dependencies: np.ndarray,
    dependent: np.ndarray,
    lengths: np.ndarray,
    rounding: float,
) -> np.ndarray:
    """The shortest weights that fit as `w` does, given how each dependent column is made."""
    null = -dependencies
    # A share at rounding level is no real dependence, but tiny units would magnify it.
    shares = np.abs(null[:-1]) * np.sqrt(lengths)[:, None]
    null[:-1][shares <= rounding * np.sqrt(lengths[dependent])] = 0.0
    null[dependent, range(len(dependent))] = 1.0
    return w - null @ np.linalg.lstsq(null[:-1], w[:-1], rcond=0)[0]
