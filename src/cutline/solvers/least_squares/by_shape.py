"""Least squares of an array, by whichever method suits its shape."""

from dataclasses import replace
from functools import partial

from cutline import limits
from cutline.blocks.blas import serial_blas
from cutline.solvers.least_squares.by_passes import LeastSquaresFit, least_squares
from cutline.solvers.least_squares.iterative import by_conjugate_gradients
from cutline.solvers.least_squares.wide import of_wide_rows
from cutline.solvers.matrices import sparse_of
from cutline.solvers.rows import Rows, as_signs

_NARROW = 200
_WIDEST_SPARSE_GRAM = 1000


@serial_blas()
def least_squares_of(
    rows: Rows, ridge: float, fit_intercept: bool, classes: int = 0
) -> LeastSquaresFit:
    """The fit of rows held in memory. With over two `classes`, y holds their indices."""
    signed = partial(as_signs, classes=classes) if classes > 2 else replace
    if (csr := sparse_of(rows.X)) is not None and rows.n_numeric > _WIDEST_SPARSE_GRAM:
        return by_conjugate_gradients(signed(replace(rows, X=csr)), ridge, fit_intercept)
    if rows.n_numeric >= max(len(rows), _NARROW):
        return of_wide_rows(signed(rows), ridge, fit_intercept)
    limits.GRAM_COLUMNS.check(rows.n_numeric, "X")
    blocks = rows.sparse_if_faster().blocks()
    return least_squares(blocks.map(signed) if classes > 2 else blocks, ridge, fit_intercept)
