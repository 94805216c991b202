"""The weighted Gram matrix of a block, in the order [X, levels, 1, y]."""

import numpy as np

from cutline.kernels.gram import add_gram
from cutline.kernels.levels import add_level_pairs
from cutline.kernels.panels import PANEL_ROWS, aligned_zeros
from cutline.kernels.sparse import add_sparse_pairs
from cutline.solvers.matrices import csr_rows
from cutline.solvers.rows import Rows

NO_WEIGHTS = np.empty(0)


def targets(rows: Rows) -> np.ndarray:
    """y with one column per target."""
    return rows.y[:, None] if rows.y.ndim == 1 else rows.y


def mirrored(upper: np.ndarray, size: int) -> np.ndarray:
    """The symmetric matrix whose upper triangle a kernel filled."""
    square = upper[:size, :size]
    return np.where(np.tri(size, dtype=bool), square.T, square)


def gram(rows: Rows, shift: np.ndarray | None = None) -> np.ndarray:
    """The Gram matrix, with `shift` first taken from the columns [X, 1, y]."""
    size = rows.n_numeric + 1 + targets(rows).shape[1]
    shift = np.zeros(size) if shift is None else shift
    if rows.is_sparse:
        return _of_sparse_rows(rows, shift[rows.n_numeric :])
    dense = _of_dense_rows(rows, shift)
    return dense if rows.codes is None else _with_levels(dense, rows, rows.codes, shift)


def _of_dense_rows(rows: Rows, shift: np.ndarray) -> np.ndarray:
    size = len(shift)
    memory = aligned_zeros(1 + PANEL_ROWS + size + 8, size)
    padded_shift, panel, sums = memory[:1], memory[1 : 1 + PANEL_ROWS], memory[1 + PANEL_ROWS :]
    padded_shift[0, :size] = shift
    weights = NO_WEIGHTS if rows.weights is None else rows.weights
    add_gram(rows.X, targets(rows), weights, padded_shift, panel, sums)
    return mirrored(sums, size)


def _of_sparse_rows(rows: Rows, shift: np.ndarray) -> np.ndarray:
    """The Gram matrix with only [1, y] shifted, since X would not stay sparse."""
    d, mass = rows.n_numeric, rows.mass
    others = np.vstack([np.ones(len(rows)), targets(rows).T]) - shift[:, None]
    half = np.zeros((d + len(others),) * 2)
    add_sparse_pairs(csr_rows(rows.X), mass, half)
    half[d:, :d], half[d:, d:] = (others * mass) @ rows.X, (others * mass) @ others.T / 2
    return half + half.T


def _with_levels(dense: np.ndarray, rows: Rows, codes: np.ndarray, shift: np.ndarray) -> np.ndarray:
    d, levels, mass = rows.n_numeric, rows.levels, rows.mass
    pairs = np.zeros((levels, levels))
    add_level_pairs(codes, mass, pairs)
    columns = np.vstack([rows.X.T, targets(rows).T])
    columns -= np.delete(shift, d)[:, None]
    columns *= mass
    sums = rows.level_sums(columns)
    crossed = np.vstack([sums[:d], pairs.diagonal(), sums[d:]])

    whole = np.empty((len(dense) + levels,) * 2)
    coded, plain = slice(d, d + levels), np.r_[:d, d + levels : len(whole)]
    whole[plain[:, None], plain] = dense
    whole[plain, coded], whole[coded, plain] = crossed, crossed.T
    whole[coded, coded] = mirrored(pairs, levels)
    return whole
