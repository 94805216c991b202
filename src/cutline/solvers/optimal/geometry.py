"""Restate the rows as unit vectors z, such that a row is right just when z.w > 0."""

from dataclasses import dataclass

import numpy as np

from cutline.kernels.cone_bounds import Problem
from cutline.solvers.rows import Rows

_FINEST_TOLERANCE, _COARSEST_TOLERANCE = 1e-9, 1e-6
_FAR = 100.0


@dataclass(frozen=True)
class Geometry:
    problem: Problem
    unavoidable: float
    """The cost of opposite labels on one point, which every hyperplane pays."""
    X: np.ndarray
    y: np.ndarray
    """The distinct points and the labels that prevail there, in the order of the problem's rows."""
    centre: np.ndarray
    scale: np.ndarray
    whitening: np.ndarray

    def cost(self, w: np.ndarray) -> float:
        Z, costs, tolerance = self.problem
        return float(costs @ (Z @ w <= tolerance / 1000 * np.linalg.norm(w)))

    def in_original_units(self, w: np.ndarray) -> np.ndarray:
        scaled = self.whitening @ w
        coef = scaled[:-1] / self.scale
        return np.append(coef, scaled[-1] - coef @ self.centre)


def restate(rows: Rows, fit_intercept: bool) -> Geometry:
    """The rows as unit vectors. They are never jittered, which would invent optima."""
    X, balance, unavoidable = _merge_duplicates(rows)
    if not fit_intercept:  # The origin scores 0, so it is always rejected.
        at_origin = ~X.any(axis=1)
        unavoidable += np.maximum(balance[at_origin], 0).sum()
        X, balance = X[~at_origin], balance[~at_origin]
    y = np.sign(balance)
    centre, scale = _middle_and_spread(X, fit_intercept)
    Z = np.column_stack([(X - centre) / scale, np.full(len(X), float(fit_intercept))])
    # Rounding in the data itself decides how nearly rows must line up to count as in line.
    noise = 1e-15 * max(1.0, (np.abs(centre) / scale * Z[:, :-1].any(axis=0)).max(initial=0))
    Z, whitening, stretch = _evened_out(Z * y[:, None], noise)
    tolerance = float(np.clip(noise * stretch * 10, _FINEST_TOLERANCE, _COARSEST_TOLERANCE))
    return Geometry(
        Problem(Z, np.abs(balance), tolerance), float(unavoidable), X, y, centre, scale, whitening
    )


def _merge_duplicates(rows: Rows) -> tuple[np.ndarray, np.ndarray, float]:
    """The distinct points, by how much +1 outweighs -1 at each, and the cost that cancels."""
    X = np.asarray(rows.X[:], dtype=np.float64)
    order = np.argsort(X[:, 0]) if rows.n_numeric else np.arange(len(X))
    if rows.n_numeric and not np.diff(X[order, 0]).all():
        order = np.lexsort(X.T[::-1])
    X = X.take(order, axis=0)
    starts = np.flatnonzero(np.append(True, (X[1:] != X[:-1]).any(axis=1)))
    positive, negative = (
        np.add.reduceat((rows.mass * (rows.y == label))[order], starts) for label in (1, -1)
    )
    decided = positive != negative
    return (
        X.take(starts[decided], axis=0),
        (positive - negative)[decided],
        np.minimum(positive, negative).sum(),
    )


def _middle_and_spread(X: np.ndarray, centred: bool) -> tuple[np.ndarray, np.ndarray]:
    """Means and standard deviations, such that one far-out row cannot squeeze the others."""
    if not len(X):
        return np.zeros(X.shape[1]), np.ones(X.shape[1])
    median = np.partition(X, len(X) // 2, axis=0)[len(X) // 2] * centred
    columns = np.ascontiguousarray((X - median).T)
    usual = [np.median(np.abs(column[column != 0])) if column.any() else 1.0 for column in columns]
    tamed = np.clip(columns / np.c_[usual], -_FAR, _FAR)
    mean = tamed.mean(axis=1) * centred
    spread = np.sqrt(((tamed - mean[:, None]) ** 2).mean(axis=1))
    return median + mean * usual, np.where(spread > 0, spread, 1.0) * usual


def _unit_rows(Z: np.ndarray) -> np.ndarray:
    return Z / np.sqrt(np.einsum("ij,ij->i", Z, Z))[:, None]


def _evened_out(Z: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray, float]:
    """Unit rows spread alike in all directions, the map to them, and how much it stretches."""
    if not len(Z):
        return Z[:, :0], np.zeros((Z.shape[1], 0)), 1.0
    Z = _unit_rows(Z)
    _, sizes, directions = np.linalg.svd(np.linalg.qr(Z, mode="r"), full_matrices=False)
    kept = sizes > 30 * noise * sizes[0]
    whitening = directions[kept].T / sizes[kept]
    return _unit_rows(Z @ whitening), whitening, sizes[0] / sizes[kept][-1]
