"""The one way to minimise a smooth loss over blocks of rows."""

import numpy as np

from cutline.blocks import Blocks
from cutline.solvers.losses import Loss
from cutline.solvers.newton import Bounds, Minimum, newton
from cutline.solvers.penalty import Penalty
from cutline.solvers.quasi_newton import QuasiNewton, Spectrum
from cutline.solvers.rows import Rows

TOLERANCE = 1e-4


def minimise(
    blocks: Blocks[Rows],
    loss: Loss,
    penalty: Penalty,
    start: np.ndarray,
    tolerance: float = TOLERANCE,
    *,
    bounds: Bounds | None = None,
    hessian: np.ndarray | Spectrum | None = None,
    max_passes: int = 40,
    reuse: bool = True,
) -> Minimum:
    """Step until the Newton decrement is below `tolerance`. That last step is taken unchecked.

    By Newton's method, which keeps to `bounds`, may start from the loss's `hessian` near `start`,
    and may `reuse` a Hessian after a short step. Given a `Spectrum` to stand in for the Hessian, by
    L-BFGS, which suits wide rows and several scores. Numeric columns must be standardised, and the
    caller must hold `serial_blas`.
    """
    if not isinstance(hessian, Spectrum):
        matrix = penalty.matrix(len(start))
        return newton(blocks, loss, matrix, start, tolerance, bounds, hessian, max_passes, reuse)
    if bounds is not None:
        raise ValueError("only Newton's method keeps to bounds")
    w = QuasiNewton(blocks, loss, penalty, hessian).minimise(start, tolerance)
    return Minimum(w, np.eye(0))


def rough_tolerance(rows: Rows, scores: int = 1) -> float:
    """A tolerance for validation, where a fit need only be well within sampling noise."""
    return max(min(rows.n_weights * scores, len(rows)) / 100, len(rows) / 20_000)


def final_tolerance(rows: float) -> float:
    """A tolerance for this many rows. A decrement d leaves about d^2 / rows after its step."""
    return 0.05 * rows**0.5 if rows > 1e6 else TOLERANCE
