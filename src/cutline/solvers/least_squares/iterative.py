"""Least squares of wide, sparse rows, by conjugate gradients. The rank is not found.

From zero they end at the shortest minimiser, but can stop early on columns of small units. Scaled
columns converge alike, but to another minimiser if there are many. So scaled steps come last,
where there are usually none to take, unless a ridge leaves only one minimiser.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from cutline.blocks import Blocks, row_ranges
from cutline.errors import CutlineError
from cutline.kernels.sparse import add_gram_times, add_sparse_squares
from cutline.solvers.gram import targets
from cutline.solvers.least_squares.by_passes import LeastSquaresFit
from cutline.solvers.matrices import csr_rows, entries_per_row
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_TOLERANCE, _LAST_TOLERANCE = 1e-9, 1e-7
_MOST_STEPS = 10_000
_MOST_BLOCKS = 8


class _NormalEquations:
    """Those of the centred columns, which are never formed."""

    def __init__(self, rows: Rows, ridge: float, fit_intercept: bool) -> None:
        self.X, self.mass, self.ridge = rows.X, rows.mass, ridge
        # Each block gives a number per column, so it should hold many times as many entries.
        cells = max(rows.X.nnz // _MOST_BLOCKS, 4 * rows.dense, 2**17)
        self.runs = Blocks[slice](row_ranges(len(rows), entries_per_row(rows.X), cells))
        self.shares = self.mass / self.mass.sum() * fit_intercept
        self.means, squares = self.shares @ self.X, np.zeros(rows.dense)
        add_sparse_squares(csr_rows(self.X), self.mass, squares)
        if not np.isfinite(squares).all():
            raise CutlineError(NOT_FINITE)
        spreads = np.maximum(squares - self.means**2 * self.mass.sum(), 1e-8 * squares) + ridge
        self.scale = np.where(spreads > 0, spreads, np.inf) ** -0.5

    def times(self, w: np.ndarray) -> np.ndarray:
        with_intercept = np.append(w, -self.means @ w)

        def of_run(run: slice) -> np.ndarray:
            product = np.zeros_like(with_intercept)
            add_gram_times(csr_rows(self.X, run), self.mass[run], with_intercept, product)
            return product

        product = self.runs.total(of_run)
        return product[:-1] - self.means * product[-1] + self.ridge * w

    def solve(self, y: np.ndarray) -> np.ndarray:
        """The weights, then the intercept."""
        mean = self.shares @ y
        if not np.isfinite(mean):
            raise CutlineError(NOT_FINITE)
        sums, w = (self.mass * (y - mean)) @ self.X, np.zeros(len(self.means))
        if not (self.ridge and len(y) > len(w)):
            w, _ = self._steps(sums, w, np.ones_like(w), _TOLERANCE)
        w, unfinished = self._steps(sums, w, self.scale, _LAST_TOLERANCE if w.any() else _TOLERANCE)
        if unfinished:
            raise CutlineError(
                f"Least squares did not settle in {_MOST_STEPS:,} steps on these sparse columns, "
                "which nearly depend on each other. Raise alpha, or pass a dense array."
            )
        return np.append(w, mean - self.means @ w)

    def _steps(
        self, sums: np.ndarray, start: np.ndarray, scale: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, int]:
        scaled = LinearOperator(
            (len(start),) * 2, lambda v: scale * self.times(scale * v), dtype=np.float64
        )
        left = sums - self.times(start) if start.any() else sums
        close = tolerance * np.linalg.norm(scale * sums)
        change, unfinished = cg(scaled, scale * left, rtol=0, atol=close, maxiter=_MOST_STEPS)
        return start + scale * change, unfinished


def by_conjugate_gradients(rows: Rows, ridge: float, fit_intercept: bool) -> LeastSquaresFit:
    equations = _NormalEquations(rows, ridge, fit_intercept)
    return LeastSquaresFit(np.array(list(Blocks(list(targets(rows).T), equations.solve))), None)
