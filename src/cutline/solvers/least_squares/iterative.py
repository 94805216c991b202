"""Least squares of wide, sparse rows, by conjugate gradients. The rank is not found.

From zero they end at the shortest minimiser, but can stop early on columns of small units. Scaled
columns converge alike, but to another minimiser if there are many. So scaled steps come last,
where there are usually none to take, unless a ridge leaves only one minimiser.
"""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from cutline.blocks import Blocks, row_ranges
from cutline.errors import CutlineError
from cutline.kernels.sparse import add_gram_times
from cutline.solvers.gram import targets
from cutline.solvers.least_squares.by_passes import LeastSquaresFit
from cutline.solvers.matrices import csr_rows, entries_per_row
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.scoring import NOT_FINITE

_TOLERANCE, _LAST_TOLERANCE = 1e-9, 1e-7
_MOST_STEPS = 10_000
_MOST_BLOCKS = 8
_LARGEST = np.float64(1e150)


class _NormalEquations:
    """The normal equations of the centred columns, which are applied but never formed."""

    def __init__(self, rows: Rows, ridge: float, fit_intercept: bool) -> None:
        scaling = Scaling.learn(rows, centred=fit_intercept)
        self.X, self.centre = scaling.centred(rows).X, scaling.centre
        self.mass, self.ridge = rows.mass, ridge
        # Each block gives a number per column, so it should hold many times as many entries.
        cells = max(self.X.nnz // _MOST_BLOCKS, 4 * rows.n_numeric, 2**17)
        self.runs = Blocks[slice](row_ranges(len(rows), entries_per_row(self.X), cells))
        self.shares = self.mass / self.mass.sum() * fit_intercept
        self.means = self.shares @ self.X
        self.scale = scaling.factor / np.sqrt(self.mass.sum() + ridge * scaling.factor**2)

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
            alike = (self.scale > 0) * self.scale.mean()
            w, _ = self._steps(sums, w, alike, _TOLERANCE)
        w, unfinished = self._steps(sums, w, self.scale, _LAST_TOLERANCE if w.any() else _TOLERANCE)
        if unfinished:
            raise CutlineError(
                f"Least squares did not settle in {_MOST_STEPS:,} steps on these sparse columns, "
                "which nearly depend on each other. Raise alpha, or pass a dense array."
            )
        return np.append(w, mean - (self.centre + self.means) @ w)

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
    if not -_LARGEST < rows.X.data.min(initial=0) <= rows.X.data.max(initial=0) < _LARGEST:
        raise CutlineError(NOT_FINITE)
    equations = _NormalEquations(rows, ridge, fit_intercept)
    return LeastSquaresFit(np.array(list(Blocks(list(targets(rows).T), equations.solve))), None)
