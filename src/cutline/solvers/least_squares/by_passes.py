"""Least squares in one pass over blocks of rows, or in two where the columns call for it.

The first pass gives the Gram matrix. A second corrects poorly conditioned weights by their
residuals, and checks that columns which seemed to depend on others do. What float64 cannot settle
is done again in double-double.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.solvers.gram import gram, targets
from cutline.solvers.least_squares.cholesky import Factored
from cutline.solvers.least_squares.exact import (
    NOISE_IN_DEPENDENCIES,
    ExactGram,
    rounding_of,
    shortest,
    solve_exactly,
)
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_SHIFT_ROWS = 256
_WORST_TO_CORRECT, _WORST_WITH_DEPENDENTS = 1e-9, 1e-7
_TRIFLING_WORK, _CHEAP_WORK = 10**4, 10**6
"""Rows times squared columns below which double-double is used always, and when in any doubt."""


@dataclass(frozen=True)
class LeastSquaresFit:
    w: np.ndarray
    """One row of weights per target, each ending in its intercept."""
    rank: int | None
    gram: Callable[[], ExactGram] | None = None
    """Gives the sums to which further rows can be added."""


@serial_blas()
def least_squares(
    blocks: Blocks[Rows], ridge: float = 0.0, fit_intercept: bool = True, digits: int = 13
) -> LeastSquaresFit:
    """Solve to about `digits` correct digits. A coded column's commonest level gets weight 0."""
    layout, rows, mean = blocks.map(_outline).first()
    shift = mean * fit_intercept
    products = blocks.total(partial(gram, shift=shift))
    if not np.isfinite(products.diagonal()).all():
        raise CutlineError(NOT_FINITE)
    problem = _Problem(blocks, layout, shift, products, ridge, fit_intercept, 10.0 ** (digits - 16))
    work = rows * layout.n_weights**2 if len(blocks.parts) == 1 else np.inf
    fit = problem.in_float64(may_correct=work >= _CHEAP_WORK) if work >= _TRIFLING_WORK else None
    return fit or problem.in_double_double()


@serial_blas()
def continued(
    earlier: ExactGram | None, rows: Rows, ridge: float, fit_intercept: bool
) -> LeastSquaresFit:
    """Add dense rows to the sums of earlier ones, which cannot be seen again."""
    sums = rows.blocks().total(ExactGram.of)
    if not np.isfinite(sums.high).all():
        raise CutlineError(NOT_FINITE)
    if earlier is not None and earlier.high.shape != sums.high.shape:
        raise CutlineError("These rows have other terms or targets than the earlier ones.")
    sums = sums if earlier is None else earlier + sums
    free = np.ones(rows.n_numeric, dtype=bool)
    return LeastSquaresFit(*solve_exactly(sums, free, ridge, fit_intercept), sums.itself)


@dataclass(frozen=True)
class _Problem:
    """Columns are numbered as in the Gram matrix of [X, levels, 1, y]."""

    blocks: Blocks[Rows]
    layout: Rows
    shift: np.ndarray
    """What was taken from the columns [X, 1, y]."""
    products: np.ndarray
    ridge: float
    fit_intercept: bool
    enough: float
    """The reciprocal condition at which the first pass gives all the digits asked for."""

    @cached_property
    def ones(self) -> int:
        return self.layout.n_weights - 1

    @cached_property
    def free(self) -> np.ndarray:
        """A mask of the inputs, less levels that are empty or that the intercept stands for."""
        free, start = np.ones(self.ones, dtype=bool), self.layout.n_numeric
        if self.ridge:
            return free
        for width in self.layout.widths:
            counts = self.products.diagonal()[start : start + width]
            free[start : start + width] = counts > 0
            free[start + np.argmax(counts)] = False
            start += width
        return free

    @cached_property
    def offsets(self) -> np.ndarray:
        """The shift of every column."""
        dense, levels = self.layout.n_numeric, np.zeros(self.layout.levels)
        return np.concatenate([self.shift[:dense], levels, self.shift[dense:]])

    @cached_property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares before the shift."""
        sums = self.products[self.ones]
        return self.products.diagonal() + self.offsets * (2 * sums + self.offsets * sums[self.ones])

    def in_double_double(self) -> LeastSquaresFit:
        sums = self.blocks.total(_exact_gram)
        w, rank = solve_exactly(sums, self.free, self.ridge, self.fit_intercept)
        return LeastSquaresFit(w, rank, sums.itself)

    def in_float64(self, may_correct: bool) -> LeastSquaresFit | None:
        """Fit y and any dependent columns on a basis. None if float64 cannot vouch for that."""
        # With the ones first, Cholesky's first step centres the other columns.
        inputs = np.concatenate(
            [np.full(int(self.fit_intercept), self.ones), self.free.nonzero()[0]]
        )
        matrix = self.products.take(inputs, 0).take(inputs, 1)
        matrix.flat[:: len(inputs) + 1] += self.ridge * (inputs != self.ones)
        factored = Factored.of(matrix)
        dependent = np.delete(inputs, factored.basis)
        in_doubt = len(dependent) > 0 or factored.condition < self.enough
        if (in_doubt and not may_correct) or not self._is_sound(factored, inputs):
            return None
        fitted = np.concatenate([dependent, np.arange(self.ones + 1, len(self.products))])
        W = np.zeros((len(fitted), self.ones + 1))
        W[:, inputs] = factored.solve(self.products[inputs[:, None], fitted]).T
        if in_doubt:
            unexplained = self._correct(W, fitted, inputs, factored)[: len(dependent)]
            if (unexplained > rounding_of(self.layout.X) ** 2 * self.squares[dependent]).any():
                return None
        W[:, -1] += self.offsets[fitted] - W @ self.offsets[: self.ones + 1]
        noise = max(rounding_of(self.layout.X), NOISE_IN_DEPENDENCIES)
        w = shortest(W, dependent, self.squares[: self.ones], noise)
        sums = partial(ExactGram.unshifted, self.products, self.offsets, self.ones)
        return LeastSquaresFit(w, int(self.free.sum()) - len(dependent), sums)

    def _is_sound(self, factored: Factored, inputs: np.ndarray) -> bool:
        """Whether one correction will do, and the basis stands clear of rounding in the data."""
        is_whole = len(factored.basis) == len(inputs)
        if not is_whole and self.ridge:
            return False
        worst = _WORST_TO_CORRECT if is_whole else _WORST_WITH_DEPENDENTS
        growth = (self.squares[inputs[factored.basis], None] * factored.scale**2).max(initial=1.0)
        return factored.condition >= max(worst, 100 * rounding_of(self.layout.X) ** 2 * growth)

    def _correct(
        self, W: np.ndarray, fitted: np.ndarray, inputs: np.ndarray, factored: Factored
    ) -> np.ndarray:
        """Improve W by a pass over its residuals. Returns the sums of squares that are left."""
        mixes = np.zeros((len(W), len(self.products)))
        mixes[:, : W.shape[1]], mixes[range(len(W)), fitted] = -W, 1
        sums = self.blocks.total(partial(_residual_products, mixes=mixes, shift=self.shift))
        sums[:, : self.ones] -= self.ridge * W[:, :-1]
        change = factored.solve(sums[:, inputs].T).T
        W[:, inputs] += change
        return sums[:, -1] - (change * sums[:, inputs]).sum(axis=1)


def _outline(rows: Rows) -> tuple[Rows, int, np.ndarray]:
    """A block's layout without its rows, their number, and their rough mean."""
    return rows.take(np.arange(0)), len(rows), _rough_mean(rows)


def _rough_mean(rows: Rows) -> np.ndarray:
    """A shift near the mean of [X, 1, y], which keeps large offsets out of the products."""
    every = slice(None, None, len(rows) // _SHIFT_ROWS + 1)
    y = targets(rows)[every]
    inputs = np.zeros(rows.n_numeric) if rows.is_sparse else rows.X[every].sum(0, dtype=np.float64)
    return np.concatenate([inputs, [0.0], y.sum(axis=0)]) / max(len(y), 1)


def _exact_gram(rows: Rows) -> ExactGram:
    return rows.dense_blocks().total(ExactGram.of)


def _residual_products(rows: Rows, mixes: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Each residual's products with the inputs and itself. `mixes` make them of shifted columns."""
    shifted = rows if rows.is_sparse else replace(rows, X=rows.X - shift[: rows.n_numeric])
    residuals = shifted.scores(mixes[:, : rows.n_weights])
    residuals += mixes[:, rows.n_weights :] @ (targets(rows) - shift[rows.n_numeric + 1 :]).T
    weighted = residuals if rows.weights is None else residuals * rows.weights
    return np.column_stack([shifted.products(weighted), np.vecdot(weighted, residuals)])
