"""Standardise the dense columns, so that one ridge means the same for each."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.solvers.rows import Rows


@dataclass(frozen=True)
class Scaling:
    centre: np.ndarray
    factor: np.ndarray

    @classmethod
    def learn(cls, rows: Rows, centred: bool = True) -> "Scaling":
        share = rows.mass / rows.mass.sum()
        if rows.is_sparse:  # Centring would fill it in, and a free intercept does as well.
            X = rows.X.astype(np.float64)
            squares = share @ X.multiply(X)
            variance = squares - (share @ X) ** 2 * centred
            return cls(np.zeros(rows.dense), _inverse_root(variance * (variance > 1e-12 * squares)))
        # Measured from a real row, a constant column is exactly 0.
        anchor = rows.X[np.argmax(share)].astype(np.float64) * centred
        unit = rows.X - anchor
        reach = np.maximum(unit.max(axis=0, initial=np.finfo(float).tiny), -unit.min(axis=0))
        unit /= reach  # Squares of these neither overflow nor vanish.
        mean = share @ unit * centred
        unit -= mean
        return cls(anchor + mean * reach, _inverse_root(share @ np.square(unit, out=unit)) / reach)

    def applied(self, rows: Rows) -> Rows:
        if rows.is_sparse:
            X = rows.X.astype(np.float64)
            X.data *= self.factor.take(X.indices)
            return replace(rows, X=X)
        X = rows.X - self.centre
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
    """0 for a constant column."""
    return np.where(variance > 0, variance, np.inf) ** -0.5
