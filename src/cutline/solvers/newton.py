"""Damped Newton's method: minimise sum(weight * loss(score, y)) + w' P w / 2.

Each step is one pass, which gives the loss and its gradient. The Hessian takes most of the time,
so after a short step the last one is used again. Dense columns must be standardised, and the
caller must hold `serial_blas`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import lapack

from cutline.blocks import Blocks
from cutline.solvers.gram import gram
from cutline.solvers.rows import Rows

Loss = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]
"""See `kernels.losses`."""

TOLERANCE = 1e-4

_SUFFICIENT_GAIN = 0.1
_SHORTEST_STEP = 1e-3
_SHORT_STEP = 0.02
"""As the share of the loss that it promises."""
_FAST_PROGRESS = 0.1


@dataclass(frozen=True)
class Minimum:
    w: np.ndarray
    hessian: np.ndarray
    """Of the loss alone, near `w`."""


def squared_loss(
    scores: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    curvature: np.ndarray,
    residual: np.ndarray,
) -> None:
    """(y - score)^2 / 2"""
    np.subtract(y, scores, out=residual)
    curvature[:] = weights
    np.multiply(weights / 2, residual**2, out=scores)


def ridge_penalty(size: int, ridge: float, fit_intercept: bool = True) -> np.ndarray:
    """P for a ridge on every weight. The intercept is free, or else pinned to 0."""
    return np.diag(np.append(np.full(size - 1, float(ridge)), 0.0 if fit_intercept else 1e100))


def final_tolerance(rows: float) -> float:
    """A step that promises p leaves about p^2 / rows, so many rows can spare a last pass."""
    return 0.05 * rows**0.5 if rows > 1e6 else TOLERANCE


def row_terms(rows: Rows, loss: Loss, w: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The total loss, and each row's curvature and pull."""
    losses, curvature, residual = rows.scores(w), np.empty(len(rows)), np.empty(len(rows))
    loss(losses, rows.y, rows.mass, curvature, residual)
    return losses.sum(), curvature, residual


def _expansion(rows: Rows, loss: Loss, w: np.ndarray, with_hessian: bool) -> np.ndarray:
    """Minus the gradient and then the loss, in a last row, below the Hessian if asked."""
    total, curvature, residual = row_terms(rows, loss, w)
    if not with_hessian:
        return np.append(rows.products((curvature * residual)[None]), total)[None]
    products = gram(Rows(rows.X, residual, curvature, rows.codes, rows.widths))
    products[-1, -1] = total
    return products


def newton(
    blocks: Blocks[Rows],
    loss: Loss,
    penalty: np.ndarray,
    start: np.ndarray,
    tolerance: float = TOLERANCE,
    max_passes: int = 40,
    hessian: np.ndarray | None = None,
    always_afresh: bool = False,
) -> Minimum:
    """Stop once a step promises less than `tolerance`; that last step is taken unchecked.

    `hessian` is the loss's own near `start`, if it is known. `always_afresh` reuses none.
    """
    w, step = start, np.zeros_like(start)
    best, decrement, length = np.inf, 0.0, 1.0
    is_stale, solve = hessian is None, None
    hessian = np.zeros_like(penalty) if hessian is None else hessian
    for _ in range(max_passes):
        trial = w + length * step
        sums = blocks.total(partial(_expansion, loss=loss, w=trial, with_hessian=is_stale))
        penalty_gradient = penalty @ trial
        value = sums[-1, -1] + trial @ penalty_gradient / 2
        if not value <= best - _SUFFICIENT_GAIN * length * decrement:
            length, is_stale = length / 3, True
            if length < _SHORTEST_STEP:
                break
            continue
        w, best, length = trial, value, min(1.0, 3 * length)
        if is_stale or solve is None:
            hessian = sums[:-1, :-1] if is_stale else hessian
            solve = inverse_of(hessian + penalty)
        descent = sums[-1, :-1] - penalty_gradient
        step = solve(descent)
        earlier, decrement = decrement or np.inf, descent @ step
        if decrement < tolerance:
            return Minimum(w + step, hessian)
        is_slow = not is_stale and decrement > _FAST_PROGRESS * earlier
        is_stale = always_afresh or is_slow or decrement > _SHORT_STEP * value
    return Minimum(w, hessian)


def inverse_of(hessian: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that divides by the matrix, which is factored once."""
    try:
        root = np.linalg.cholesky(hessian).T  # NumPy's lets other threads run meanwhile.
    except np.linalg.LinAlgError:
        return lambda descent: np.linalg.lstsq(hessian, descent)[0]
    return lambda descent: lapack.dpotrs(root, descent)[0]
