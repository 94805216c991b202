"""Scores of hyperplanes on arrays and matrices."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.kernels.scores import score_columns, score_rows
from cutline.kernels.sparse import score_sparse_rows
from cutline.solvers.matrices import (
    Columns,
    Matrix,
    as_stored,
    csr_rows,
    entries_per_row,
    sparse_of,
)

NOT_FINITE = "The input holds NaN, infinity or values too large to multiply."

_SERIAL_CELLS = 2**19


def _block_scores(X: Any, rows: slice, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    if len(coef) == 1:
        scores = np.empty((rows.stop - rows.start, 1))
        finite = _fill_one_score(X, rows, coef, intercept[0], scores.ravel())
    else:
        with np.errstate(invalid="ignore", over="ignore"):
            scores = as_stored(X)[rows] @ coef.T
            scores += intercept
        finite = bool(np.isfinite(scores).all())
    if not finite:
        raise CutlineError(NOT_FINITE)
    return scores


def _fill_one_score(
    X: Any, rows: slice, coef: np.ndarray, intercept: float, scores: np.ndarray
) -> bool:
    """Fill in the scores, and say if all are finite. A dense layout changes no bit of them."""
    if (csr := sparse_of(X)) is not None:
        return score_sparse_rows(csr_rows(csr, rows), coef[0], intercept, scores)
    if isinstance(X, Matrix) and not X.columns:
        X, rows = X[rows], slice(0, len(scores))
    if columns := Columns.of(X):
        first, starts = columns.arrays[0], columns.starts + rows.start
        return score_columns(first, starts, coef, intercept, scores)
    return score_rows(np.ascontiguousarray(X[rows]), coef, intercept, scores)


def score_blocks(
    X: Any, coef: np.ndarray, intercept: np.ndarray, finish: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`finish` of the scores, a column per hyperplane, applied while they are in cache."""
    coef = np.asarray(coef, np.float64, order="C" if len(coef) == 1 else "F")
    width = entries_per_row(X) + 4 * len(coef)
    if len(X) * width <= _SERIAL_CELLS:
        return finish(_block_scores(X, slice(0, len(X)), coef, intercept))
    pattern = finish(np.zeros((1, len(coef))))
    results = np.empty((len(X), *pattern.shape[1:]), pattern.dtype)

    def fill(rows: slice) -> int:
        results[rows] = finish(_block_scores(X, rows, coef, intercept))
        return 0

    # Blocks that are not copied need not fit in cache, and fewer of them take less handing out.
    is_view = len(coef) == 1 and (not isinstance(X, Matrix) or X.sparse is not None or X.columns)
    cells = _SERIAL_CELLS * (4 if is_view and len(X) * width > 4 * _SERIAL_CELLS else 1)
    with nullcontext() if len(coef) == 1 else serial_blas():
        Blocks[slice](row_ranges(len(X), width, cells)).total(fill)
    return results


def check_finite(X: Any) -> None:
    score_blocks(X, np.zeros((1, X.shape[1])), np.zeros(1), chosen_class)


def chosen_class(scores: np.ndarray) -> np.ndarray:
    """The index of each row's class. A tie goes to the first."""
    return (scores[:, 0] > 0).view(np.uint8) if scores.shape[1] == 1 else scores.argmax(axis=1)
