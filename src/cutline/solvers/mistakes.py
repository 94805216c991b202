"""What the mistakes of hyperplanes cost."""

from collections.abc import Callable

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.blocks.blas import serial_blas
from cutline.kernels.mistakes import add_mistake_costs
from cutline.kernels.panels import PANEL_ROWS, aligned_zeros
from cutline.kernels.simd import LANES
from cutline.solvers.matrices import as_stored, sparse_of
from cutline.solvers.rows import Rows
from cutline.solvers.scoring import chosen_class, score_blocks

_SCORES_AT_ONCE = 2**20
_TILED_CELLS = 2**17
_STAGES = 16


def mistake_cost(rows: Rows, W: np.ndarray) -> float:
    """The total weight of the rows that W gets wrong, exactly as prediction decides."""
    given = score_blocks(rows.X, W[:, :-1], W[:, -1], chosen_class)
    wrong = given != (rows.y > 0 if len(W) == 1 else rows.y)
    return float(np.count_nonzero(wrong) if rows.weights is None else rows.weights[wrong].sum())


@serial_blas()
def mistake_costs(rows: Rows, candidates: np.ndarray, to_beat: float = np.inf) -> np.ndarray:
    """`mistake_cost` of many candidates in one pass, each counted only until it is `to_beat`."""
    is_tiled = candidates.shape[1] == 1 and sparse_of(rows.X) is None
    if is_tiled:
        runs = row_ranges(len(rows), rows.n_weights, _TILED_CELLS)
    else:
        step = max(_SCORES_AT_ONCE // max(candidates[..., 0].size, 256), 16)
        runs = [slice(start, start + step) for start in range(0, len(rows), step)]
    costs, stage = np.zeros(len(candidates)), 2 * max(len(runs) // _STAGES // 2, 2)
    for first in range(0, len(runs), stage):
        if not len(hopeful := np.flatnonzero(costs < to_beat)):
            break
        measure = (_by_tiles if is_tiled else _by_products)(rows, candidates[hopeful])
        costs[hopeful] += Blocks[slice](runs[first : first + stage]).total(measure)
    return costs


def _by_products(rows: Rows, candidates: np.ndarray) -> Callable[[slice], np.ndarray]:
    flat, hyperplanes = candidates.reshape(-1, rows.n_weights).T.copy(), candidates.shape[1]
    X = as_stored(rows.X)

    def costs(run: slice) -> np.ndarray:
        given = chosen_class((X[run] @ flat[:-1] + flat[-1]).reshape(-1, hyperplanes))
        truth = rows.y[run] > 0 if hyperplanes == 1 else rows.y[run]
        wrong = given.reshape(len(truth), -1) != truth[:, None]
        return wrong.sum(axis=0) if rows.weights is None else rows.weights[run] @ wrong

    return costs


def _by_tiles(rows: Rows, candidates: np.ndarray) -> Callable[[slice], np.ndarray]:
    columns = aligned_zeros(rows.n_weights, len(candidates))
    columns[:, : len(candidates)] = candidates[:, 0].T

    def costs(run: slice) -> np.ndarray:
        block, panel = rows.take(run), aligned_zeros(rows.n_numeric + 3, PANEL_ROWS)
        totals = aligned_zeros(columns.shape[1], LANES)
        add_mistake_costs(block.X, block.y, block.mass, columns, panel, totals)
        return totals.sum(axis=1)[: len(candidates)]

    return costs
