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
from cutline.solvers.least_squares.cholesky import NormalEquations, seemingly_independent
from cutline.solvers.least_squares.exact import ExactGram, rounding_of, shortest, solve_exactly
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_SHIFT_ROWS = 256
_WORST_TO_CORRECT, _WORST_WITH_DEPENDENTS = 1e-9, 1e-7
_NOISE_IN_DEPENDENCIES = 1e-12
_TRIFLING_WORK, _CHEAP_WORK = 10**4, 10**6
"""Rows times squared columns at which double-double is used always, and when in any doubt."""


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
    if work < _TRIFLING_WORK:
        return problem.in_double_double()
    if work < _CHEAP_WORK:
        return problem.in_float64(problem.free, problem.enough) or problem.in_double_double()
    return (
        problem.in_float64(problem.free, _WORST_TO_CORRECT)
        or problem.with_dependent_columns()
        or problem.in_double_double()
    )


@serial_blas()
def continued(
    earlier: ExactGram | None, blocks: Blocks[Rows], columns: int, ridge: float, fit_intercept: bool
) -> LeastSquaresFit:
    """Add dense rows to the sums of earlier ones, which cannot be seen again."""
    sums = blocks.total(ExactGram.of)
    if not np.isfinite(sums.high).all():
        raise CutlineError(NOT_FINITE)
    if earlier is not None and earlier.high.shape != sums.high.shape:
        raise CutlineError("These rows have other terms or targets than the earlier ones.")
    sums = sums if earlier is None else earlier + sums
    return LeastSquaresFit(*solve_exactly(sums, columns, ridge, fit_intercept), sums.itself)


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
        """All inputs but the levels that are empty or that the intercept makes redundant."""
        free, start = np.ones(self.ones, dtype=bool), self.layout.n_numeric
        for width in self.layout.widths if self.ridge == 0 else ():
            counts = self.products.diagonal()[start : start + width]
            free[start : start + width] = counts > 0
            free[start + np.argmax(counts)] = False
            start += width
        return free.nonzero()[0]

    @cached_property
    def offsets(self) -> np.ndarray:
        """The shift of every column."""
        if not self.layout.widths:
            return self.shift
        dense, levels = self.layout.n_numeric, np.zeros(self.layout.levels)
        return np.concatenate([self.shift[:dense], levels, self.shift[dense:]])

    @cached_property
    def squares(self) -> np.ndarray:
        """Each column's sum of squares before the shift."""
        sums = self.products[self.ones]
        return self.products.diagonal() + self.offsets * (2 * sums + self.offsets * sums[self.ones])

    def in_double_double(self) -> LeastSquaresFit:
        sums = self.blocks.total(partial(_exact_gram, free=self.free))
        solved, rank = solve_exactly(sums, len(self.free), self.ridge, self.fit_intercept)
        w = np.zeros((len(solved), self.layout.n_weights))
        w[:, np.append(self.free, self.ones)] = solved
        return LeastSquaresFit(w, rank, sums.itself)

    def with_dependent_columns(self) -> LeastSquaresFit | None:
        if self.ridge:
            return None
        independent = seemingly_independent(self._among(self.free), self.fit_intercept)
        return self.in_float64(self.free[independent], _WORST_WITH_DEPENDENTS)

    def in_float64(self, basis: np.ndarray, worst: float) -> LeastSquaresFit | None:
        """Fit y and the other free columns on `basis`. None unless those leave no residual."""
        equations = NormalEquations.of(self._among(basis), self.ridge, self.fit_intercept)
        if equations is None:
            return None
        condition = equations.condition(self.products.diagonal()[basis] + self.ridge)
        rounding = rounding_of(self.layout.X)
        if condition < worst or equations.condition(self.squares[basis]) < 100 * rounding**2:
            return None
        dependent = basis[:0] if basis is self.free else np.setdiff1d(self.free, basis)
        fitted = np.concatenate([dependent, np.arange(self.ones + 1, len(self.products))])
        inputs, W = np.concatenate([basis, [self.ones]]), np.zeros((len(fitted), self.ones + 1))
        W[:, inputs] = equations.solve(self.products[inputs[:, None], fitted])
        if len(dependent) or condition < self.enough:
            unexplained = self._correct(W, fitted, inputs, equations)[: len(dependent)]
            if (unexplained > rounding**2 * self.squares[dependent]).any():
                return None
        return self._unshifted(W, fitted, dependent, len(basis))

    def _among(self, columns: np.ndarray) -> np.ndarray:
        """The products of these inputs and the ones."""
        if len(columns) == self.ones:
            return self.products[: self.ones + 1, : self.ones + 1]
        with_ones = np.append(columns, self.ones)
        return self.products[with_ones[:, None], with_ones]

    def _correct(
        self, W: np.ndarray, fitted: np.ndarray, inputs: np.ndarray, equations: NormalEquations
    ) -> np.ndarray:
        """Improve W by a pass over its residuals. Returns the sums of squares that are left."""
        mixes = np.zeros((len(W), len(self.products)))
        mixes[:, : W.shape[1]], mixes[range(len(W)), fitted] = -W, 1
        sums = self.blocks.total(partial(_residual_products, mixes=mixes, shift=self.shift))
        sums[:, : self.ones] -= self.ridge * W[:, :-1]
        change = equations.solve(sums[:, inputs].T)
        W[:, inputs] += change
        return sums[:, -1] - (change * sums[:, inputs]).sum(axis=1)

    def _unshifted(
        self, W: np.ndarray, fitted: np.ndarray, dependent: np.ndarray, rank: int
    ) -> LeastSquaresFit:
        count, shifted = len(dependent), W.copy()
        W[:, -1] += self.offsets[fitted] - W @ self.offsets[: W.shape[1]]
        w = W[count:]
        if count:
            noise = max(rounding_of(self.layout.X), _NOISE_IN_DEPENDENCIES)
            w = shortest(w.T, W[:count].T, dependent, self.squares[: self.ones], noise).T
        sums = partial(ExactGram.rebuilt, self.products, self.offsets, dependent, shifted[:count])
        return LeastSquaresFit(w, rank, sums)


def _outline(rows: Rows) -> tuple[Rows, int, np.ndarray]:
    """A block's layout without its rows, their number, and their rough mean."""
    return rows.take(np.arange(0)), len(rows), _rough_mean(rows)


def _rough_mean(rows: Rows) -> np.ndarray:
    """A shift near the mean of [X, 1, y], which keeps large offsets out of the products."""
    every = slice(None, None, len(rows) // _SHIFT_ROWS + 1)
    y = targets(rows)[every]
    inputs = np.zeros(rows.n_numeric) if rows.is_sparse else rows.X[every].sum(0, dtype=np.float64)
    return np.concatenate([inputs, [0.0], y.sum(axis=0)]) / max(len(y), 1)


def _exact_gram(rows: Rows, free: np.ndarray) -> ExactGram:
    if rows.codes is None and not rows.is_sparse:
        return ExactGram.of(rows)
    return rows.dense_blocks().total(lambda few: ExactGram.of(replace(few, X=few.X[:, free])))


def _residual_products(rows: Rows, mixes: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """Each mix of the shifted columns is a residual: its products with the inputs and itself."""
    shifted = rows if rows.is_sparse else replace(rows, X=rows.X - shift[: rows.n_numeric])
    residuals = shifted.scores(mixes[:, : rows.n_weights])
    residuals += mixes[:, rows.n_weights :] @ (targets(rows) - shift[rows.n_numeric + 1 :]).T
    weighted = residuals if rows.weights is None else residuals * rows.weights
    return np.column_stack([shifted.products(weighted), np.vecdot(weighted, residuals)])
