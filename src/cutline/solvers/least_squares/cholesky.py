"""The normal equations in float64: their factor, and which columns seem to depend on others."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

_SEEMS_DEPENDENT = 1e-11
"""The share of a column's square below which what the others leave of it may be rounding."""


@dataclass(frozen=True)
class Factored:
    """A positive definite matrix, scaled to a unit diagonal and factored."""

    root: np.ndarray
    scale: np.ndarray
    condition: float
    """The reciprocal condition number: its zeros after the point are the digits lost."""

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Factored | None":
        """None where it is singular to working precision. Overwrites the matrix."""
        if not len(matrix):
            return cls(matrix, np.empty(0), 1.0)
        if not matrix.diagonal().min() > 0:
            return None
        scale = matrix.diagonal() ** -0.5
        matrix *= scale
        matrix *= scale[:, None]
        norm = lapack.dlange("1", matrix.T)
        root, failed = lapack.dpotrf(matrix.T, overwrite_a=True, clean=False)
        if failed:
            return None
        # The estimate is in the 1-norm, which overstates the loss by about the root of the width.
        return cls(root, scale, lapack.dpocon(root, norm)[0] * len(root) ** 0.5)

    def solve(self, columns: np.ndarray) -> np.ndarray:
        scale = self.scale[:, None]
        return lapack.dpotrs(self.root, columns * scale)[0] * scale if len(columns) else columns


@dataclass(frozen=True)
class NormalEquations:
    """Those of some columns and a last one of ones, which centring takes out."""

    centred: Factored
    means: np.ndarray
    total_weight: float
    """Infinite without an intercept."""

    @classmethod
    def of(
        cls, products: np.ndarray, ridge: float, fit_intercept: bool
    ) -> "NormalEquations | None":
        matrix, means, total_weight = _centred(products, fit_intercept)
        matrix.flat[:: len(matrix) + 1] += ridge
        factored = Factored.of(matrix)
        return None if factored is None else cls(factored, means, total_weight)

    def condition(self, squares: np.ndarray) -> float:
        """The reciprocal condition, less what centring cancels of these sums of squares."""
        return self.centred.condition / (squares * self.centred.scale**2).max(initial=1.0)

    def solve(self, sums: np.ndarray) -> np.ndarray:
        """A row of weights per target, given the products of [X, 1] with each."""
        w = self.centred.solve(sums[:-1] - self.means[:, None] * sums[-1]).T
        intercepts = sums[-1] / self.total_weight - w @ self.means
        return np.concatenate([w, intercepts[:, None]], axis=1)


def _centred(products: np.ndarray, fit_intercept: bool) -> tuple[np.ndarray, np.ndarray, float]:
    total_weight = products[-1, -1] if fit_intercept else np.inf
    means = products[-1, :-1] / total_weight
    matrix = products[-1, :-1, None] * -means
    matrix += products[:-1, :-1]
    return matrix, means, total_weight


def seemingly_independent(products: np.ndarray, fit_intercept: bool) -> np.ndarray:
    """A mask of columns from which all the others can be made, as far as float64 can tell."""
    squares = products.diagonal()[:-1]
    scale = np.where(squares > 0, squares, np.inf) ** -0.5
    matrix = _centred(products, fit_intercept)[0] * scale * scale[:, None]
    independent = np.zeros(len(matrix), bool)
    if matrix.diagonal().max(initial=0) > _SEEMS_DEPENDENT:
        _, pivots, rank, _ = lapack.dpstrf(matrix.T, _SEEMS_DEPENDENT, overwrite_a=True)
        independent[pivots[:rank] - 1] = True
    return independent
