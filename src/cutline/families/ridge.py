"""The default regression: least squares, with a ridge only for a clear gain in validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.families.linear import LinearFamily
from cutline.selection.sample import TrainingFit
from cutline.selection.select import AllRows, Trial
from cutline.solvers.gram import gram
from cutline.solvers.least_squares.by_passes import least_squares
from cutline.solvers.newton import inverse_of
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows
from cutline.terms.kinds import Term

_RIDGES = {"least squares": 0.0} | {
    f"least squares, ridge {ridge:g}": ridge for ridge in (0.1, 1, 10, 100, 1000, 10_000)
}
_AS_GOOD_AS_NONE = 1e-7
_DIGITS = 10
_NARROW = 200


@dataclass(frozen=True)
class RidgeFamily(LinearFamily):
    def training_fit(self) -> TrainingFit:
        if self.rows.n_weights > _NARROW:
            return super().training_fit()
        return self._training_fit(_fits(self.rows)[0])

    def trials(self) -> list[Trial]:
        by_ridge = zip(*self.sample.per_fold(_no_wider_than_long(self.rows), _scores), strict=True)
        return list(map(self._trial, _RIDGES, by_ridge))

    def fit(self, candidate: str, all_rows: AllRows) -> tuple[Sequence[Term], np.ndarray]:
        blocks, ridge = all_rows(self.terms), _RIDGES[candidate]
        if not ridge:
            return self.terms, least_squares(blocks, digits=_DIGITS).w[0]
        fit = least_squares(blocks.map(self.scaling.applied), ridge, digits=_DIGITS)
        return self.terms, self.scaling.in_original_units(fit.w[0])


def _scores(kept: Rows, left_out: Rows) -> np.ndarray:
    """A row of predictions for each ridge."""
    return left_out.scores(_fits(kept))


def _fits(rows: Rows) -> np.ndarray:
    products = gram(rows)
    penalties = (Penalty(r or _AS_GOOD_AS_NONE).matrix(rows.n_weights) for r in _RIDGES.values())
    return np.array([inverse_of(products[:-1, :-1] + P)(products[:-1, -1]) for P in penalties])


def _no_wider_than_long(rows: Rows) -> Rows:
    """Rows with no more columns than rows, on which every ridge predicts the same.

    A ridge predicts from the rows' products with each other alone, which fewer columns give.
    """
    if rows.n_weights <= max(len(rows), _NARROW):
        return rows
    X = rows.densified().X
    products = X @ X.T
    products.flat[:: len(rows) + 1] += 1e-10 * products.diagonal().max() + 1e-100
    return Rows(np.linalg.cholesky(products), rows.y, rows.weights)
