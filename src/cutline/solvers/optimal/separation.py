"""Separate rows by the widest margin, or find a few that no hyperplane gets all right.

Both come from the point nearest the origin in the rows' convex hull. If it is not the origin, it
points along the widest margin. If it is, the rows that mix to make it are in conflict.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from cutline.kernels.cone_bounds import Problem

_ROWS_AT_A_TIME = 300


@dataclass(frozen=True)
class Separation:
    w: np.ndarray | None = None
    conflict: np.ndarray | None = None
    """With neither, the margin is too thin to tell."""


def separate(Z: np.ndarray, tolerance: float) -> Separation:
    """The widest margin or a conflict, from a few rows and then those that are served worst."""
    batch = _ROWS_AT_A_TIME + 4 * Z.shape[1]
    working = np.arange(0, len(Z), len(Z) // batch + 1)
    while True:
        system = np.vstack([Z[working].T, np.ones(len(working))])
        try:
            mix, distance = nnls(system, np.append(np.zeros(Z.shape[1]), 1), maxiter=50 * batch)
        except RuntimeError:
            return Separation()
        support = working[mix > 0]
        if distance < tolerance / 100:
            return Separation(conflict=support)
        # The same direction as the nearest point's, without its cancellation.
        w = np.linalg.lstsq(Z[support], np.ones(len(support)))[0]
        margins = Z @ w
        short = np.setdiff1d(np.flatnonzero(margins < 0.999), working, assume_unique=True)
        if not len(short):
            return Separation(w if margins.min() > 0 else None)
        working = np.union1d(working, short[np.argsort(margins[short])[:batch]])


def conflict_costs(problem: Problem) -> Iterator[float]:
    """Costs that every hyperplane must pay, one per conflict. No row's cost is claimed twice."""
    unclaimed = problem.costs.copy()
    while len(rows := np.flatnonzero(unclaimed > 0)):
        conflict = separate(problem.Z[rows], problem.tolerance).conflict
        if conflict is None:
            return
        cost = unclaimed[rows[conflict]].min()
        unclaimed[rows[conflict]] -= cost
        yield float(cost)
