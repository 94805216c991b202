"""Cholesky's method in float64, on the columns that do not seem to depend on others."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

SEEMS_DEPENDENT = 1e-11
"""The share of a column's square below which what the others leave of it may be rounding."""


@dataclass(frozen=True)
class Factored:
    """The factor of a Gram matrix that was scaled to a unit diagonal."""

    basis: np.ndarray
    """Columns from which all the others can be made, as far as float64 can tell."""
    root: np.ndarray
    scale: np.ndarray
    condition: float
    """The reciprocal condition number: its zeros after the point are the digits lost."""

    @classmethod
    def of(cls, matrix: np.ndarray) -> "Factored":
        """Overwrites the matrix. Its first column joins the basis first, unless it is zero."""
        scale = np.where(matrix.diagonal() > 0, matrix.diagonal(), np.inf) ** -0.5
        scale[:1] *= 1.01
        matrix *= scale
        matrix *= scale[:, None]
        norm = lapack.dlange("1", matrix.T)
        root, pivots, rank, _ = lapack.dpstrf(matrix.T, SEEMS_DEPENDENT, overwrite_a=True)
        basis, root = pivots[:rank] - 1, root[:rank, :rank]
        # The estimate is in the 1-norm, which overstates the loss by about the root of the width.
        condition = lapack.dpocon(root, norm)[0] * rank**0.5 if rank else 0.0
        return cls(basis, root, scale[basis, None], condition)

    def solve(self, columns: np.ndarray) -> np.ndarray:
        """The matrix's inverse times these columns, with zeros outside the basis."""
        solved = np.zeros_like(columns)
        scaled, _ = lapack.dpotrs(self.root, columns[self.basis] * self.scale)
        solved[self.basis] = scaled * self.scale
        return solved
