"""Scores and mistakes of hyperplanes on arrays and matrices."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.blocks.blas import serial_blas
from cutline.errors import CutlineError
from cutline.kernels.gram import PANEL_ROWS, aligned_zeros
from cutline.kernels.scores import add_mistake_costs, score_rows
from cutline.kernels.simd import LANES
from cutline.solvers.matrices import sparse_of
from cutline.solvers.rows import Rows

NOT_FINITE = "The input holds NaN, infinity or values too large to multiply."

_SERIAL_CELLS = 2**19
_SCORES_AT_ONCE = 2**20


def _block_scores(X: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    """With one hyperplane, a row's score is the same to the bit however the rows are stored."""
    scores = np.empty((len(X), len(coef)))
    if len(coef) == 1:
        finite = score_rows(np.ascontiguousarray(X), coef, intercept[0], scores.ravel())
    else:
        with np.errstate(invalid="ignore", over="ignore"):
            finite = bool(np.isfinite(np.add(X @ coef.T, intercept, out=scores)).all())
    if not finite:
        raise CutlineError(NOT_FINITE)
    return scores


def score_blocks(
    X: Any, coef: np.ndarray, intercept: np.ndarray, finish: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`finish` of the scores, a column per hyperplane, applied while they are in cache."""
    coef = np.ascontiguousarray(coef, dtype=np.float64)
    if (sparse := sparse_of(X)) is not None:
        return finish(sparse @ coef.T + intercept)
    if X.shape[0] * X.shape[1] <= _SERIAL_CELLS:
        return finish(_block_scores(X[:], coef, intercept))
    pattern = finish(_block_scores(X[:1], coef, intercept))
    results = np.empty((X.shape[0], *pattern.shape[1:]), pattern.dtype)

    def fill(rows: slice) -> int:
        results[rows] = finish(_block_scores(X[rows], coef, intercept))
        return 0

    is_view = isinstance(X, np.ndarray) and X.flags.c_contiguous
    with serial_blas():
        Blocks[slice](row_ranges(len(X), X.shape[1], _SERIAL_CELLS * (4 if is_view else 1))).total(
            fill
        )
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
