"""Look for a hyperplane with few mistakes: anneal a smooth count of them, then walk on vertices."""

from dataclasses import dataclass

import numpy as np

from cutline.blocks import Blocks
from cutline.kernels.vertex_walk import ROW_PADDING, walk
from cutline.solvers.losses import Loss, logistic, sigmoid
from cutline.solvers.minimise import minimise
from cutline.solvers.optimal.geometry import Geometry
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_ANNEALED_CELLS = 400_000
_PASSES_PER_STAGE, _TOLERANCE = 5, 1e-2
_BAND = 14
"""Rows further from the hyperplane than this add only a constant to the smooth count."""

_SOFTENED_MARGIN = 5
_WALKED_ROWS = 600
_COLDEST = 0.08


@dataclass(frozen=True)
class Found:
    w: np.ndarray
    cost: float
    work: float


class _SmoothFits:
    """A few Newton steps at a time, on a sample if there are many rows."""

    def __init__(self, geometry: Geometry, rng: np.random.Generator) -> None:
        Z, costs, _ = geometry.problem
        most = max(_ANNEALED_CELLS // (Z.shape[1] + 30), 10 * Z.shape[1])
        some = slice(None) if len(Z) <= most else rng.choice(len(Z), most, replace=False)
        self.X, self.costs = Z[some] * np.sqrt(Z.shape[1]), costs[some] / costs.mean()
        self.geometry, self.work = geometry, 0.0

    def fit(self, loss: Loss, weights: np.ndarray, ridge: float, w: np.ndarray) -> np.ndarray:
        near, d = np.abs(self.X @ w) < _BAND, len(w)
        blocks = Blocks[Rows]([Rows(self.X[near], np.ones(near.sum()), weights[near])])
        self.work += _PASSES_PER_STAGE * (near.sum() * (60 + d * d / 12) + 200_000)
        penalty = Penalty(ridge, fit_intercept=False)
        start, passes = np.append(w, 0), _PASSES_PER_STAGE
        fit = minimise(blocks, loss, penalty, start, _TOLERANCE, max_passes=passes, reuse=False)
        return fit.w[:-1]

    def logistic(self, weights: np.ndarray) -> np.ndarray:
        return self.fit(logistic, weights, 1.0, np.zeros(self.X.shape[1]))

    def anneal(self, w: np.ndarray, stages: int) -> Found:
        """Sharpen the sigmoid stage by stage, and keep the stage with the fewest real mistakes."""
        path = [w]
        for stage in range(stages):
            path.append(self.fit(sigmoid, self.costs, 0.5 / 4**stage, 1.3 * path[-1]))
        costs = [self.geometry.cost(w) for w in path]
        work = self.work + 3 * len(path) * self.geometry.problem.Z.size
        return Found(path[int(np.argmin(costs))], min(costs), work)


def first_guess(geometry: Geometry, rng: np.random.Generator) -> Found:
    fits = _SmoothFits(geometry, rng)
    return fits.anneal(fits.logistic(fits.costs), stages=2 if fits.X.shape[1] <= 4 else 6)


def restart(geometry: Geometry, best: np.ndarray, rng: np.random.Generator) -> Found:
    """A hyperplane from another valley, found by weighing the rows at random."""
    fits = _SmoothFits(geometry, rng)
    shaken = fits.costs * rng.exponential(size=len(fits.costs))
    margin = np.median(np.abs(fits.X @ best))
    w = best * _SOFTENED_MARGIN / margin if margin and rng.random() < 0.5 else fits.logistic(shaken)
    annealed = fits.anneal(fits.fit(sigmoid, shaken, 1.0, w), stages=6)
    walked = wander(geometry, annealed.w, annealed.work, rng)
    better = min(walked, annealed, key=lambda found: found.cost)
    return Found(better.w, better.cost, annealed.work + walked.work)


def wander(geometry: Geometry, start: np.ndarray, work: float, rng: np.random.Generator) -> Found:
    """A cooling walk from `start`, among the rows nearest to its hyperplane."""
    Z, costs, _ = geometry.problem
    n, d = Z.shape
    distances = np.abs(Z @ start)
    most = max(_WALKED_ROWS, 12 * d) * rng.choice([1, 1, 2])
    near = np.argpartition(distances, most)[:most] if n > most else np.arange(n)
    padding = -len(near) % ROW_PADDING
    rows = np.vstack([Z[near], np.zeros((padding, d))])
    prices = np.append(costs[near] / np.median(costs[near]), np.zeros(padding))

    # Scaled so that only about d rows lie between 0 and their targets.
    distances = np.sort(distances[near])
    w = start * 4 / max(distances[min(d, len(near) - 1)], 1e-6 * distances.mean(), 1e-100)
    gaps, cost = rows @ w - rng.lognormal(0, 0.5, len(rows)), float(prices @ (rows @ w <= 0))

    work_per_step = len(rows) * (d / 4 + 3) + 2 * d * d + 4000
    steps = int(work / work_per_step) + 2 * d
    cold = _COLDEST * max(cost, 1) ** 0.3  # More mistakes make a rougher landscape.
    temperatures = np.geomspace(cold * rng.uniform(1.5, 3.5), cold, steps)
    best_w, chances = w.copy(), rng.random((steps, 2))
    walk(rows, rows.T.copy(), prices, gaps, w[None], temperatures, chances, best_w, cost + 1e-9)
    return Found(best_w, geometry.cost(best_w), steps * work_per_step + n * (2 * d + 20))
