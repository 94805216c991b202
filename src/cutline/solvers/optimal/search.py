"""Look for a hyperplane with few mistakes: anneal a smooth count of them, then walk on vertices."""

from dataclasses import dataclass

import numpy as np

from cutline.blocks import Blocks
from cutline.kernels.losses import logistic_loss, sigmoid_loss
from cutline.kernels.vertex_walk import ROW_PADDING, walk
from cutline.solvers.newton import Loss, newton, ridge_penalty
from cutline.solvers.optimal.geometry import Geometry
from cutline.solvers.rows import Rows

_ANNEALED_CELLS = 400_000
_PASSES_PER_STAGE = 5
_WALKED_ROWS = 600
_HOT, _COLD = 0.8, 0.3


@dataclass(frozen=True)
class Found:
    w: np.ndarray
    cost: float
    work: float


def anneal(geometry: Geometry, stages: int, rng: np.random.Generator, reweighted: bool) -> Found:
    """Sharpen a sigmoid stage by stage. Random weights at the start lead to other valleys."""
    Z, costs, _ = geometry.problem
    n, d = Z.shape
    most = max(_ANNEALED_CELLS // (d + 50), 10 * d)
    some = slice(None) if n <= most else rng.choice(n, most, replace=False)
    X, costs = Z[some] * np.sqrt(d), costs[some] / costs.mean()
    rows, shaken = (
        Blocks[Rows]([Rows(X, np.ones(len(X)), c)])
        for c in (costs, costs * rng.exponential(size=len(X)))
    )

    def fit(blocks: Blocks[Rows], loss: Loss, ridge: float, w: np.ndarray) -> np.ndarray:
        penalty = ridge_penalty(d + 1, ridge, fit_intercept=False)
        return newton(blocks, loss, penalty, w, max_passes=_PASSES_PER_STAGE).w

    path = [fit(shaken if reweighted else rows, logistic_loss, 1.0, np.zeros(d + 1))]
    if reweighted:
        path.append(fit(shaken, sigmoid_loss, 1.0, path[-1]))
    for stage in range(stages):
        path.append(fit(rows, sigmoid_loss, 0.5 / 4**stage, 1.3 * path[-1]))
    cost, w = min(
        ((geometry.cost(w[:-1]), w[:-1]) for w in reversed(path)), key=lambda pair: pair[0]
    )
    work = len(path) * (_PASSES_PER_STAGE * (len(X) * (60 + d * d / 12) + 200_000) + n * d)
    return Found(w, cost, work)


def wander(geometry: Geometry, start: np.ndarray, work: float, rng: np.random.Generator) -> Found:
    """A cooling walk from `start`, among the rows nearest to its hyperplane."""
    Z, costs, _ = geometry.problem
    n, d = Z.shape
    margins = Z @ start
    most = max(_WALKED_ROWS, 12 * d) * rng.choice([1, 1, 2])
    near = np.argpartition(np.abs(margins), most)[:most] if n > most else np.arange(n)
    padding = -len(near) % ROW_PADDING
    rows = np.vstack([Z[near], np.zeros((padding, d))])
    prices = np.append(costs[near] / np.median(costs[near]), np.zeros(padding))

    # Scaled so that only about d rows lie between 0 and their targets.
    distances = np.sort(np.abs(margins[near]))
    w = start * 4 / max(distances[min(d, len(near) - 1)], 1e-6 * distances.mean(), 1e-100)
    work_per_step = len(rows) * (d / 4 + 3) + 2 * d * d + 4000
    steps = int(work / work_per_step) + 2 * d
    temperatures = np.geomspace(rng.uniform(_COLD, _HOT), _COLD, steps)
    gaps, best_w = rows @ w - rng.uniform(1, 1.1, len(rows)), w.copy()
    chances, before = rng.random((steps, 2)), float(prices @ (rows @ w <= 0))
    walk(rows, rows.T.copy(), prices, gaps, w[None], temperatures, chances, best_w, before + 1e-9)
    return Found(best_w, geometry.cost(best_w), steps * work_per_step + n * (2 * d + 20))
