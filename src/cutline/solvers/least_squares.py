"""Least squares: minimise sum(weight * (w.x + b - y)^2) + ridge * |w|^2.

Without a ridge the answer is the pseudo-inverse solution: of all minimisers, the shortest.
One pass and a Cholesky factor serve well-conditioned columns. Poorly conditioned ones take a
second pass, which corrects the weights by their residuals or starts again in double-double.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.solvers.exact_least_squares import ExactGram, rounding_of, solve_exactly
from cutline.solvers.gram import gram, targets
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE

_SHIFT_ROWS = 256
_WORST_TO_CORRECT = 1e-9
_TRIFLING_WORK, _CHEAP_WORK = 10**4, 10**7
"""Rows times squared columns at which double-double is used always, and when in any doubt."""


@dataclass(frozen=True)
class LeastSquaresFit:
    w: np.ndarray
    """One row of weights per target, each ending in its intercept."""
    rank: int | None
    gram: Callable[[], ExactGram] | None = None
    """Gives the sums to which further rows can be added."""


@dataclass(frozen=True)
class _Factored:
    """The normal equations, centred, scaled to a unit diagonal and factored by Cholesky."""

    root: np.ndarray
    scale: np.ndarray
    means: np.ndarray
    total_weight: float
    """Infinite without an intercept."""
    condition: float
    """The reciprocal condition number: its zeros after the point are the digits lost."""

    def solve(self, sums: np.ndarray) -> np.ndarray:
        """Weights, given the products of [X, 1] with each target."""
        centred = (sums[:-1] - np.outer(self.means, sums[-1])) * self.scale[:, None]
        w = (lapack.dpotrs(self.root, centred)[0] if len(centred) else centred).T * self.scale
        return np.column_stack([w, sums[-1] / self.total_weight - w @ self.means])


@serial_blas()
def least_squares(
    blocks: Blocks[Rows], ridge: float = 0.0, fit_intercept: bool = True, digits: int = 13
) -> LeastSquaresFit:
    """Solve to about `digits` correct digits. A coded column's commonest level gets weight 0."""
    first, rows, shift = blocks.map(_outline).first()
    shift = shift * fit_intercept
    products = blocks.total(partial(gram, shift=shift))
    if not np.isfinite(products.diagonal()).all():
        raise CutlineError(NOT_FINITE)

    free = np.append(_free_columns(products, first, ridge), first.size - 1)
    kept = products[np.ix_(free, free)] if first.levels else products[: first.size, : first.size]
    factored = _factor(kept, ridge, fit_intercept)
    w, enough = np.zeros((targets(first).shape[1], first.size)), 10.0 ** (digits - 16)
    work = rows * kept.size if len(blocks.parts) == 1 else np.inf
    if factored is None or factored.condition < _worst_for_float64(work, enough, first):
        exact = blocks.total(partial(_exact_gram, free=free[:-1]))
        w[:, free], rank = solve_exactly(exact, len(free) - 1, ridge, fit_intercept)
        return LeastSquaresFit(w, rank, exact.itself)

    w[:, free] = factored.solve(products[free, first.size :])
    if factored.condition < enough:
        sums = blocks.total(partial(_residual_products, w=w, shift=shift))
        sums[:-1] -= ridge * w.T[:-1]
        w[:, free] += factored.solve(sums[free])
    w[:, -1] += shift[first.dense + 1 :] - w[:, : first.dense] @ shift[: first.dense]
    return LeastSquaresFit(
        w, len(free) - 1, partial(ExactGram.unshifted, products, shift, first.dense)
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


def _worst_for_float64(work: float, enough: float, rows: Rows) -> float:
    """The condition below which double-double is needed, or is too cheap to do without."""
    if work < _CHEAP_WORK:
        return np.inf if work < _TRIFLING_WORK else enough
    return min(enough, max(_WORST_TO_CORRECT, 100 * rounding_of(rows.X)))


def _outline(rows: Rows) -> tuple[Rows, int, np.ndarray]:
    """A block's layout without its rows, their number, and their rough mean."""
    return rows.take(np.arange(0)), len(rows), _rough_mean(rows)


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


def _factor(products: np.ndarray, ridge: float, fit_intercept: bool) -> _Factored | None:
    """None where the columns are dependent to working precision."""
    d, total_weight = len(products) - 1, products[-1, -1] if fit_intercept else np.inf
    means = products[d, :d] / total_weight
    unit = np.outer(products[d, :d], -means)
    unit += products[:d, :d]
    unit.flat[:: d + 1] += ridge
    spreads = unit.diagonal().copy()
    if not (spreads > 0).all():
        return None
    scale = spreads**-0.5
    unit *= scale
    unit *= scale[:, None]
    if d == 0:
        return _Factored(unit, scale, means, total_weight, 1.0)
    norm = lapack.dlange("1", unit.T)
    root, failed = lapack.dpotrf(unit.T, overwrite_a=True, clean=False)
    if failed:
        return None
    # The estimate is in the 1-norm, which overstates the loss by about the root of the width.
    condition = lapack.dpocon(root, norm)[0] * np.sqrt(d)
    kept_by_centring = (spreads / (products.diagonal()[:d] + ridge)).min()
    return _Factored(root, scale, means, total_weight, condition * kept_by_centring)


def _residual_products(rows: Rows, w: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """The products of the shifted [X, levels, 1] with the residuals of `w`."""
    shifted = replace(rows, X=rows.X - shift[: rows.dense])
    residuals = (targets(rows) - shift[rows.dense + 1 :]).T - shifted.scores(w)
    return shifted.products(residuals * rows.mass).T
