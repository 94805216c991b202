"""The default regression: least squares, with a ridge only for a clear gain in validation."""

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.solvers.gram import gram
from cutline.solvers.least_squares.by_passes import least_squares
from cutline.solvers.newton import inverse_of, ridge_penalty
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.validation import Choice, clear_winner, cross_validate, mean_losses

_RIDGES = (0, 0.1, 1, 10, 100, 1000, 10_000)
_AS_GOOD_AS_NONE = 1e-7
_STANDARD_ERRORS = 1.0
_DIGITS = 10
_NARROW = 200


@serial_blas()
def choose_regression(sample: Rows, folds: np.ndarray) -> Choice:
    scaling = Scaling.learn(sample)
    rows = _no_wider_than_long(scaling.applied(sample))

    def squared_errors(kept: Rows, left_out: Rows) -> np.ndarray:
        products = gram(kept)
        penalties = (ridge_penalty(rows.n_weights, ridge or _AS_GOOD_AS_NONE) for ridge in _RIDGES)
        fits = [inverse_of(products[:-1, :-1] + P)(products[:-1, -1]) for P in penalties]
        return (left_out.scores(np.array(fits)) - left_out.y) ** 2

    losses = cross_validate(rows, folds, squared_errors) * rows.mass
    best = clear_winner(losses, _STANDARD_ERRORS)

    def refit(blocks: Blocks[Rows], inverse_rate: float) -> np.ndarray:
        if not _RIDGES[best]:
            return least_squares(blocks, digits=_DIGITS).w[0]
        fit = least_squares(blocks.map(scaling.applied), _RIDGES[best], digits=_DIGITS)
        return scaling.in_original_units(fit.w[0])

    names = [f"least squares, ridge {ridge:g}" if ridge else "least squares" for ridge in _RIDGES]
    w, compared = refit(sample.blocks(), 1.0), mean_losses(names, losses, rows)
    return Choice(names[best], w, losses[best], losses[best], compared, refit)


def _no_wider_than_long(rows: Rows) -> Rows:
    """A ridge predicts from the rows' products with each other alone, which fewer columns give."""
    if rows.n_weights <= max(len(rows), _NARROW):
        return rows
    X = rows.densified().X
    products = X @ X.T
    products.flat[:: len(rows) + 1] += 1e-10 * products.diagonal().max() + 1e-100
    return Rows(np.linalg.cholesky(products), rows.y, rows.weights)
