"""The pocket algorithm: perceptron updates on random wrong rows, keeping the best weights seen.

The updates do not depend on how good the weights are. So a batch of them is made first, and the
whole batch is then costed in one pass, which drops each as soon as it cannot be the best.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cutline.solvers.epochs import readable_if_small
from cutline.solvers.mistakes import mistake_costs
from cutline.solvers.perceptron import Run, Walk, check_history
from cutline.solvers.rows import Rows, as_signs
from cutline.solvers.scoring import score_blocks

_DRAWS = 32_768
_DRAWN_CELLS = 2**18
_BATCH_CELLS = 2**16
_BATCH_WORK = 2**33
"""Multiplications in costing one batch."""


def pocket(
    rows: Rows,
    start: np.ndarray,
    max_updates: int,
    rng: np.random.Generator,
    fit_intercept: bool = True,
    trace: bool = False,
) -> Run:
    """The cheapest weights seen. Rows are drawn in proportion to `rows.weights`, their costs."""
    if trace:
        check_history(max_updates, start)
    walk, rows = Walk(start, fit_intercept, recorded=True), readable_if_small(rows)
    size = max(min(_BATCH_CELLS // start.size, _BATCH_WORK // (start.size * len(rows))), 16)
    best, least, history = start, mistake_costs(rows, start[None])[0], []
    for batch in _batches(walk, rows, max_updates, size, rng):
        costs = mistake_costs(rows, batch, to_beat=least)
        if costs.min() < least:
            best, least = batch[costs.argmin()].copy(), costs.min()
        if trace:
            history.append(batch)
        if least == 0:
            break
    return Run(best, walk.updates, least == 0, history=np.concatenate(history) if trace else None)


def _batches(
    walk: Walk, rows: Rows, max_updates: int, size: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The start and the weights after each update, about `size` at a time."""
    shares = None if rows.weights is None or not np.ptp(rows.weights) else np.cumsum(rows.weights)
    count = max(min(_DRAWS, _DRAWN_CELLS // rows.n_weights, 20 * len(rows)), 64)
    misses = batched = 0
    unweighted = replace(rows, weights=None)
    while walk.updates < max_updates:
        before, all_missed = walk.updates, misses > 3 * len(rows)
        # The first wrong row among random ones is a random wrong row, found without a full scan.
        if all_missed:
            order = _one_wrong_row(rows, walk.W, rng)
        else:
            order = _draw(len(rows), shares, count, rng)
        walk.visit(unweighted, order, max_updates - walk.updates)
        misses = misses + count if walk.updates == before else 0
        if all_missed and misses:
            break
        if walk.updates - batched >= size:
            yield np.concatenate(walk.history)
            walk.history, batched = [], walk.updates
    if walk.history:
        yield np.concatenate(walk.history)


def _draw(rows: int, shares: np.ndarray | None, count: int, rng: np.random.Generator) -> np.ndarray:
    if shares is None:
        return rng.integers(rows, size=count)
    return np.searchsorted(shares, rng.random(count) * shares[-1], side="right")


def _one_wrong_row(rows: Rows, W: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The index of a random wrong row, as an array that is empty if no row is wrong."""
    signs = rows.y[:, None] if len(W) == 1 else as_signs(rows, len(W)).y
    margins = signs * score_blocks(rows.X, W[:, :-1], W[:, -1], np.asarray)
    shares = np.cumsum(rows.mass * (margins <= 0).any(axis=1))
    return _draw(len(rows), shares, int(shares[-1] > 0), rng)
