"""Scores and mistakes of hyperplanes on arrays and matrices."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.kernels.gram import PANEL_ROWS, aligned_zeros
from cutline.kernels.scores import add_mistake_costs, score_columns, score_rows
from cutline.kernels.simd import LANES
from cutline.kernels.sparse import score_sparse_rows
from cutline.solvers.matrices import csr_rows, entries_per_row, sparse_of
from cutline.solvers.rows import Rows

NOT_FINITE = "The input holds NaN, infinity or values too large to multiply."

_SERIAL_CELLS = 2**19
_SCORES_AT_ONCE = 2**20


def _block_scores(X: Any, rows: slice, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    csr = sparse_of(X)
    if len(coef) == 1:
        block = X[rows] if csr is None else csr_rows(csr, rows)
        scores = np.empty((rows.stop - rows.start, 1))
        finite = _fill_one_score(block, coef, intercept[0], scores.ravel())
    else:
        with np.errstate(invalid="ignore", over="ignore"):
            scores = (X if csr is None else csr)[rows] @ coef.T
            scores += intercept
        finite = bool(np.isfinite(scores).all())
    if not finite:
        raise CutlineError(NOT_FINITE)
    return scores


def _fill_one_score(X: Any, coef: np.ndarray, intercept: float, scores: np.ndarray) -> bool:
    """A dense row's score is the same to the bit however the rows are stored."""
    if isinstance(X, tuple):
        return score_sparse_rows(X, coef[0], intercept, scores)
    if X.flags.c_contiguous:
        return score_rows(X, coef, intercept, scores)
    return score_columns(X, coef, intercept, np.empty((PANEL_ROWS, X.shape[1])), scores)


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
    is_view = len(coef) == 1 and (isinstance(X, np.ndarray) or sparse_of(X) is not None)
    cells = _SERIAL_CELLS * (4 if is_view and len(X) * width > 4 * _SERIAL_CELLS else 1)
    with nullcontext() if len(coef) == 1 else serial_blas():
        Blocks[slice](row_ranges(len(X), width, cells)).total(fill)
    return results


def check_finite(X: Any) -> None:
    score_blocks(X, np.zeros((1, X.shape[1])), np.zeros(1), chosen_class)


def chosen_class(scores: np.ndarray) -> np.ndarray:
    """The index of each row's class. A tie goes to the first."""
    return (scores[:, 0] > 0).view(np.uint8) if scores.shape[1] == 1 else scores.argmax(axis=1)


def mistake_cost(rows: Rows, W: np.ndarray) -> float:
    """The total weight of the rows that W gets wrong, exactly as prediction decides."""
    given = score_blocks(rows.X, W[:, :-1], W[:, -1], chosen_class)
    wrong = given != (rows.y > 0 if len(W) == 1 else rows.y)
    return float(np.count_nonzero(wrong) if rows.weights is None else rows.weights[wrong].sum())


def mistake_costs(rows: Rows, candidates: np.ndarray) -> np.ndarray:
    """`mistake_cost` of each of many candidates, in one pass."""
    sparse = sparse_of(rows.X)
    if candidates.shape[1] == 1 and sparse is None:
        columns = aligned_zeros(rows.size, len(candidates))
        columns[:, : len(candidates)] = candidates[:, 0].T
        blocks = Blocks(row_ranges(len(rows), rows.size, 2**17), rows.take)
        return blocks.total(partial(_costs_by_tiles, columns=columns))[: len(candidates)]
    flat = np.ascontiguousarray(candidates.reshape(-1, rows.size).T)
    X, step = (
        rows.X if sparse is None else sparse,
        max(_SCORES_AT_ONCE // max(flat.shape[1], 256), 16),
    )
    mass = rows.mass

    def costs(start: int) -> np.ndarray:
        run = slice(start, start + step)
        given = chosen_class((X[run] @ flat[:-1] + flat[-1]).reshape(-1, candidates.shape[1]))
        truth = rows.y[run] > 0 if candidates.shape[1] == 1 else rows.y[run]
        return mass[run] @ (given.reshape(len(truth), -1) != truth[:, None])

    with serial_blas():
        return Blocks[int](range(0, len(rows), step)).total(costs)


def _costs_by_tiles(rows: Rows, columns: np.ndarray) -> np.ndarray:
    panel, totals = (
        aligned_zeros(rows.dense + 3, PANEL_ROWS),
        aligned_zeros(columns.shape[1], LANES),
    )
    add_mistake_costs(rows.X, rows.y, rows.mass, columns, panel, totals)
    return totals.sum(axis=1)
