"""Least squares with more columns than rows, where the weights are a mix of the rows."""

import numpy as np
from scipy.linalg import qr, solve_triangular

from cutline.blocks import Blocks
from cutline.errors import CutlineError
from cutline.solvers.gram import targets
from cutline.solvers.least_squares.by_passes import LeastSquaresFit
from cutline.solvers.least_squares.cholesky import Factored
from cutline.solvers.least_squares.exact import rounding_of
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import NOT_FINITE, check_finite

_COLUMNS_AT_ONCE = 512
_WORST_TO_CORRECT = 1e-8


def of_wide_rows(rows: Rows, ridge: float, fit_intercept: bool) -> LeastSquaresFit:
    """The fit by Cholesky's method on the rows' products, or else by singular values."""
    if not rows.mass.all():  # Such rows would pass for dependent ones.
        check_finite(rows.X)
        rows = rows.take(np.flatnonzero(rows.mass))
    X, roots = rows.X[:], np.sqrt(rows.mass)
    shares = rows.mass / rows.mass.sum() * fit_intercept
    target_means = shares @ targets(rows)
    Y = (targets(rows) - target_means) * roots[:, None]

    def centred(columns: slice) -> np.ndarray:
        block = X[:, columns] - shares @ X[:, columns]
        return block if rows.weights is None else block * roots[:, None]

    runs = [slice(at, at + _COLUMNS_AT_ONCE) for at in range(0, rows.n_numeric, _COLUMNS_AT_ONCE)]
    blocks = Blocks(runs, centred)
    products = blocks.total(lambda block: block @ block.T)
    if not (np.isfinite(products.diagonal()).all() and np.isfinite(Y).all()):
        raise CutlineError(NOT_FINITE)
    if fit_intercept:  # Centred rows add up to zero. Y has no part along that mix of them.
        products += np.outer(roots, roots * (products.diagonal().mean() / rows.mass.sum()))
    w, rank = _as_a_mix_of_rows(blocks, products, Y, ridge), len(rows) - fit_intercept
    if w is None:
        lengths = np.sqrt(np.einsum("i,ij,ij->j", rows.mass, X, X))
        w, rank = _by_singular_values(centred(slice(None)), Y, ridge, lengths, rounding_of(X))
    return LeastSquaresFit(np.column_stack([w.T, target_means - shares @ X @ w]), rank)


def _as_a_mix_of_rows(
    blocks: Blocks[np.ndarray], products: np.ndarray, Y: np.ndarray, ridge: float
) -> np.ndarray | None:
    """The weights, from the rows' products. None where the rows are nearly dependent."""
    products.flat[:: len(Y) + 1] += ridge
    factored = Factored.of(products)
    if len(factored.basis) < len(Y) or factored.condition < _WORST_TO_CORRECT:
        return None
    mix = factored.solve(Y)
    if factored.condition < 1e-3:
        mix += factored.solve(Y - blocks.total(lambda block: block @ (block.T @ mix)) - ridge * mix)
    return np.vstack(list(blocks.map(lambda block: block.T @ mix)))


def _by_singular_values(
    X: np.ndarray, Y: np.ndarray, ridge: float, lengths: np.ndarray, rounding: float
) -> tuple[np.ndarray, int]:
    """The weights and the rank. Without a ridge, columns count alike whatever their `lengths`."""
    units = np.ones_like(lengths) if ridge else np.where(lengths > 0, lengths, 1.0)
    U, S, Vt = np.linalg.svd(X / units, full_matrices=False)
    kept = rounding * max(S[0], 0.0 if ridge else 1.0) < S
    fitted = (S[kept] / (S[kept] ** 2 + ridge))[:, None] * (U[:, kept].T @ Y)
    w = Vt[kept].T @ fitted if ridge else _shortest(Vt[kept] * units, fitted, units)
    return w, int(kept.sum())


def _shortest(A: np.ndarray, B: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The shortest w with A w = B. QR stays accurate if the largest units come first."""
    order, w = np.argsort(-units, kind="stable"), np.zeros((A.shape[1], B.shape[1]))
    if len(A):
        Q, R, pivots = qr(A.T[order], mode="economic", pivoting=True)
        w[order] = Q @ solve_triangular(R, B[pivots], trans="T")
    return w
