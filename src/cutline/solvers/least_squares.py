"""Least squares: minimise sum(weight * (w.x + b - y)^2) + ridge * |w|^2.

Without a ridge the answer is the pseudo-inverse solution: of all minimisers, the shortest.
One pass and a Cholesky factor serve well-conditioned columns. Otherwise a second pass in
double-double takes over.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.solvers.exact_least_squares import ExactGram, solve_exactly
from cutline.solvers.gram import gram, targets
from cutline.solvers.rows import Rows

_SHIFT_ROWS = 256


@dataclass(frozen=True)
class LeastSquaresFit:
    w: np.ndarray
    """One row of weights per target, each ending in its intercept."""
    rank: int


@serial_blas()
def least_squares(
    blocks: Blocks[Rows], ridge: float = 0.0, fit_intercept: bool = True, digits: int = 13
) -> LeastSquaresFit:
    """Solve to about `digits` correct digits. A coded column's commonest level gets weight 0."""
    first = blocks.first()
    shift = _rough_mean(first) * fit_intercept
    products = blocks.total(partial(gram, shift=shift))
    if not np.isfinite(products.diagonal()).all():
        raise CutlineError("The input holds NaN, infinity or values too large to square.")

    free = _free_columns(products, first, ridge)
    if len(free) < first.size - 1:
        kept = np.r_[free, first.size - 1 : len(products)]
        products = products[np.ix_(kept, kept)]
    solved, rank = _by_cholesky(products, len(free), ridge, fit_intercept, digits), len(free)
    if solved is None:
        exact = blocks.total(partial(_exact_gram, free=free))
        solved, rank = solve_exactly(exact, len(free), ridge, fit_intercept)
    else:
        solved[:, -1] += shift[first.dense + 1 :] - solved[:, : first.dense] @ shift[: first.dense]
    w = np.zeros((len(solved), first.size))
    w[:, np.append(free, -1)] = solved
    return LeastSquaresFit(w, rank)


def _rough_mean(rows: Rows) -> np.ndarray:
    """A shift near the mean of [X, 1, y], which keeps large offsets out of the products."""
    few = rows.take(slice(None, None, len(rows) // _SHIFT_ROWS + 1))
    sums = [few.X.sum(axis=0, dtype=np.float64), [0.0], targets(few).sum(axis=0)]
    return np.concatenate(sums) / max(len(few), 1)


def _free_columns(products: np.ndarray, rows: Rows, ridge: float) -> np.ndarray:
    """All columns but the levels that are empty or that the intercept makes redundant."""
    free = np.ones(rows.size - 1, dtype=bool)
    start = rows.dense
    for width in rows.widths if ridge == 0 else ():
        counts = products.diagonal()[start : start + width]
        free[start : start + width] = counts > 0
        free[start + np.argmax(counts)] = False
        start += width
    return np.flatnonzero(free)


def _exact_gram(rows: Rows, free: np.ndarray) -> ExactGram:
    if rows.codes is not None:
        rows = Rows(rows.densified().X[:, free], rows.y, rows.weights)
    return ExactGram.of(rows)


def _by_cholesky(
    products: np.ndarray, d: int, ridge: float, fit_intercept: bool, digits: int
) -> np.ndarray | None:
    """The weights on shifted columns, or None where float64 cannot give enough digits."""
    means = products[d] / products[d, d] * fit_intercept
    if d == 0:
        return means[1:, None]
    centred = products[:d] - np.outer(products[d, :d], means)
    centred[range(d), range(d)] += ridge
    spreads, tolerance = centred.diagonal(), 10.0 ** (digits - 16)
    if not (spreads > tolerance * products.diagonal()[:d]).all():
        return None
    scale = spreads**-0.5
    unit = centred[:, :d] * scale * scale[:, None]
    norm = np.abs(unit).sum(axis=0).max()
    factor, failed = lapack.dpotrf(unit.T, overwrite_a=True, clean=False)
    # The estimate is in the 1-norm, which overstates the loss by about the root of the width.
    if failed or lapack.dpocon(factor, norm)[0] * np.sqrt(d) < tolerance:
        return None
    w = lapack.dpotrs(factor, centred[:, d + 1 :] * scale[:, None])[0].T * scale
    return np.column_stack([w, means[d + 1 :] - w @ means[:d]])
