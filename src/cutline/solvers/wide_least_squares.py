"""Least squares where a Gram matrix would be too large: very wide or wide and sparse input."""

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.sparse.linalg import LinearOperator, lsqr

from cutline import limits
from cutline.blocks import Blocks
from cutline.errors import CutlineError
from cutline.solvers.exact_least_squares import rounding_of
from cutline.solvers.gram import targets
from cutline.solvers.least_squares import LeastSquaresFit, least_squares
from cutline.solvers.matrices import sparse_of
from cutline.solvers.rows import Rows, as_signs
from cutline.solvers.scoring import NOT_FINITE

_NARROW = 200
_WIDEST_DENSIFIED = 1000


def least_squares_of(
    rows: Rows, ridge: float, fit_intercept: bool, classes: int = 0
) -> LeastSquaresFit:
    """By whichever method suits the shape. With over two `classes`, y holds their indices."""
    is_sparse = sparse_of(rows.X) is not None and rows.dense > _WIDEST_DENSIFIED
    if is_sparse or rows.dense > max(len(rows), _NARROW):
        method = _iteratively if is_sparse else _by_singular_values
        return method(as_signs(rows, classes) if classes > 2 else rows, ridge, fit_intercept)
    limits.GRAM_COLUMNS.check(rows.dense, "X")
    blocks: Blocks[Rows] = rows.blocks()
    if classes > 2:
        blocks = blocks.map(lambda block: as_signs(block, classes))
    return least_squares(blocks, ridge, fit_intercept)


def _centred_targets(rows: Rows, fit_intercept: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's share in a mean, the targets' means, and the centred, weighted targets."""
    shares = rows.mass / rows.mass.sum() * fit_intercept
    means = shares @ targets(rows)
    if not np.isfinite(means).all():
        raise CutlineError(NOT_FINITE)
    return shares, means, (targets(rows) - means) * np.sqrt(rows.mass)[:, None]


def _by_singular_values(rows: Rows, ridge: float, fit_intercept: bool) -> LeastSquaresFit:
    given = rows.X[:]
    shares, target_means, Y = _centred_targets(rows, fit_intercept)
    X = np.array(given, dtype=np.float64)
    lengths, means = np.sqrt(rows.mass @ X**2), shares @ X
    if not np.isfinite(lengths).all():
        raise CutlineError(NOT_FINITE)
    X -= means
    X *= np.sqrt(rows.mass)[:, None]
    units = np.ones_like(lengths) if ridge else np.where(lengths > 0, lengths, 1.0)
    U, S, Vt = np.linalg.svd(X / units, full_matrices=False)
    kept = rounding_of(given) * max(S[0], 0.0 if ridge else 1.0) < S
    fitted = (S[kept] / (S[kept] ** 2 + ridge))[:, None] * (U[:, kept].T @ Y)
    w = Vt[kept].T @ fitted if ridge else _shortest(Vt[kept] * units, fitted, units)
    return LeastSquaresFit(np.column_stack([w.T, target_means - means @ w]), int(kept.sum()))


def _shortest(A: np.ndarray, B: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The shortest w with A w = B. QR stays accurate if the largest units come first."""
    order, w = np.argsort(-units, kind="stable"), np.zeros((A.shape[1], B.shape[1]))
    if len(A):
        Q, R, pivots = qr(A.T[order], mode="economic", pivoting=True)
        w[order] = Q @ solve_triangular(R, B[pivots], trans="T")
    return w


def _iteratively(rows: Rows, ridge: float, fit_intercept: bool) -> LeastSquaresFit:
    """LSQR from zero also ends at the shortest minimiser, but does not find the rank."""
    X, roots = sparse_of(rows.X), np.sqrt(rows.mass)
    shares, target_means, Y = _centred_targets(rows, fit_intercept)
    means = X.T @ shares
    centred = LinearOperator(
        X.shape,
        matvec=lambda w: roots * (X @ w - means @ w),
        rmatvec=lambda r: X.T @ (roots * r) - means * (roots @ r),
        dtype=np.float64,
    )
    w = np.array([lsqr(centred, y, np.sqrt(ridge), 1e-10, 1e-10, conlim=1e12)[0] for y in Y.T])
    return LeastSquaresFit(np.column_stack([w, target_means - w @ means]), None)
