"""Standardise the dense columns, so that one ridge means the same for each."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.kernels.sparse import add_sparse_squares
from cutline.solvers.matrices import csr_rows
from cutline.solvers.rows import Rows


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray
    factor: np.ndarray
    """0 for a constant column."""

    @classmethod
    def learn(cls, rows: Rows, centred: bool = True) -> "Scaling":
        if rows.is_sparse:
            return cls._of_sparse_rows(rows, centred)
        share = rows.mass / rows.mass.sum()
        # Measured from a real row, a constant column is exactly 0.
        anchor = rows.X[np.argmax(share)].astype(np.float64) * centred
        unit = rows.X - anchor
        reach = np.maximum(unit.max(axis=0, initial=np.finfo(float).tiny), -unit.min(axis=0))
        unit /= reach  # Squares of these neither overflow nor vanish.
        mean = share @ unit * centred
        unit -= mean
        return cls(anchor + mean * reach, _inverse_root(share @ np.square(unit, out=unit)) / reach)

    @classmethod
    def _of_sparse_rows(cls, rows: Rows, centred: bool) -> "Scaling":
        """Centring fills a column in, so it is kept for those that lie far from 0.

        They are over half full already.
        """
        share, squares = rows.mass / rows.mass.sum(), np.zeros(rows.n_numeric)
        add_sparse_squares(csr_rows(rows.X), share, squares)
        offsets = (share @ rows.X) ** 2 * centred
        centre, factor = np.zeros(rows.n_numeric), _inverse_root(squares - offsets)
        if len(far := np.flatnonzero(2 * offsets > squares)):
            own = cls.learn(replace(rows, X=rows.X[:, far].toarray()))
            centre[far], factor[far] = own.centre, own.factor
        return cls(centre, factor)

    def centred(self, rows: Rows) -> Rows:
        if not rows.is_sparse:
            return replace(rows, X=rows.X - self.centre)
        if not self.centre.any():
            return rows
        every_row = type(rows.X)(self.centre[None])[np.zeros(len(rows), np.intp)]
        return replace(rows, X=rows.X - every_row)

    def applied(self, rows: Rows) -> Rows:
        X = self.centred(rows).X
        if rows.is_sparse:
            X = type(X)((X.data * self.factor.take(X.indices), X.indices, X.indptr), X.shape)
        else:
            X *= self.factor
        return replace(rows, X=X)

    def in_standard_units(self, w: np.ndarray) -> np.ndarray:
        w, dense = w.copy(), len(self.centre)
        w[..., -1] += w[..., :dense] @ self.centre
        w[..., :dense] /= np.where(self.factor > 0, self.factor, np.inf)
        return w

    def in_original_units(self, w: np.ndarray) -> np.ndarray:
        w, dense = w.copy(), len(self.centre)
        w[..., :dense] *= self.factor
        w[..., -1] -= w[..., :dense] @ self.centre
        return w


def _inverse_root(variance: np.ndarray) -> np.ndarray:
    return np.where(variance > 0, variance, np.inf) ** -0.5
