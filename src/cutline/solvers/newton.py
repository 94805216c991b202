"""Damped Newton's method, for one score and up to several hundred weights.

Each step is one pass, which gives the loss and its gradient. The Hessian takes most of the time,
so after a short step the last one is used again.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from cutline.blocks import Blocks
from cutline.solvers.gram import gram
from cutline.solvers.losses import Loss
from cutline.solvers.rows import Rows

Bounds = tuple[np.ndarray, np.ndarray]
"""The least and the largest that each weight may be."""

_SUFFICIENT_GAIN = 0.1
_SHORTEST_STEP = 1e-3
_SHORT_STEP = 0.02
"""As its decrement's share of the loss."""
_FAST_PROGRESS = 0.1


@dataclass(frozen=True)
class Minimum:
    w: np.ndarray
    hessian: np.ndarray
    """Of the loss alone, near `w`."""


def _expansion(rows: Rows, loss: Loss, w: np.ndarray, with_hessian: bool) -> np.ndarray:
    """Minus the gradient and then the loss, in a last row, below the Hessian if asked."""
    found = loss(rows.scores(w[None]), rows.y, rows.mass)
    if not with_hessian:
        return np.append(rows.products(found.slope), found.loss)[None]
    working_residuals = found.slope[0] / np.maximum(found.curvature[0], 1e-300)
    products = gram(replace(rows, y=working_residuals, weights=found.curvature[0]))
    products[-1, -1] = found.loss
    return products


def newton(
    blocks: Blocks[Rows],
    loss: Loss,
    penalty: np.ndarray,
    start: np.ndarray,
    tolerance: float,
    bounds: Bounds | None,
    hessian: np.ndarray | None,
    max_passes: int,
    reuse: bool,
) -> Minimum:
    """Minimise the penalised loss, as `minimise` describes. The start must be within bounds."""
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
        if bounds and not ((bounds[0] <= w + step) & (w + step <= bounds[1])).all():
            step = _step_within(hessian + penalty, descent, (bounds[0] - w, bounds[1] - w))
        earlier, decrement = decrement or np.inf, descent @ step
        if decrement < tolerance:
            return Minimum(w + step, hessian)
        is_slow = not is_stale and decrement > _FAST_PROGRESS * earlier
        is_stale = not reuse or is_slow or decrement > _SHORT_STEP * value
    return Minimum(w, hessian)


def _step_within(hessian: np.ndarray, descent: np.ndarray, bounds: Bounds) -> np.ndarray:
    """The Newton step under bounds, which is a bounded least-squares problem."""
    from scipy.optimize import lsq_linear

    root = np.linalg.cholesky(hessian)
    return lsq_linear(root.T, np.linalg.solve(root, descent), bounds, method="bvls").x.clip(*bounds)


def inverse_of(hessian: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function that divides by the matrix, which is factored once."""
    try:
        root = np.linalg.cholesky(hessian).T  # NumPy's lets other threads run meanwhile.
    except np.linalg.LinAlgError:
        return lambda descent: np.linalg.lstsq(hessian, descent)[0]
    return lambda descent: lapack.dpotrs(root, descent)[0]
