"""The order in which an epoch visits the rows, a run of them at a time.

Rows read in a wholly random order each wait on memory, and a table stored by columns waits once
per cell. So a large table is shuffled in two steps: stripes of neighbouring rows are dealt to
runs at random, and each run's rows are shuffled. The order is the same however rows are stored.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.blocks import row_ranges
from cutline.blocks.threads import map_in_threads
from cutline.kernels.perceptron import permute
from cutline.solvers.matrices import sparse_of
from cutline.solvers.rows import Rows

_STRIPE = 8
_RUN_CELLS = 2**18
_SMALL_CELLS = 2**21
"""A table this small is copied once if it is not stored by rows, and is shuffled as one run."""


def is_readable(rows: Rows) -> bool:
    """Whether the perceptron's kernels can read X as it is."""
    is_by_rows = isinstance(rows.X, np.ndarray) and rows.X.flags.c_contiguous
    return is_by_rows or sparse_of(rows.X) is not None


def copied(rows: Rows, which: Any) -> Rows:
    taken = rows.take(which)
    return replace(taken, X=np.ascontiguousarray(taken.X))


def _is_small(rows: Rows) -> bool:
    return len(rows) * rows.n_numeric <= _SMALL_CELLS


def readable_if_small(rows: Rows) -> Rows:
    return copied(rows, slice(None)) if _is_small(rows) and not is_readable(rows) else rows


def visits(rows: Rows, rng: np.random.Generator | None) -> Iterator[tuple[Rows, np.ndarray]]:
    """One epoch, as readable rows and the order to take them in. No `rng` keeps their own."""
    if _is_small(rows):
        yield rows, _order(len(rows), rng)
        return
    runs = len(row_ranges(len(rows), min(rows.n_numeric, 64), _RUN_CELLS))
    dealt = np.array_split(_order(-(-len(rows) // _STRIPE), rng), runs)

    def prepared(run: tuple[np.ndarray, Any]) -> tuple[Rows, np.ndarray]:
        stripes, own_rng = run
        members = (np.sort(stripes)[:, None] * _STRIPE + np.arange(_STRIPE)).ravel()
        members = members[: np.searchsorted(members, len(rows))]
        order = _order(len(members), own_rng)
        return (rows, members.take(order)) if is_readable(rows) else (copied(rows, members), order)

    rngs = rng.spawn(runs) if rng else [None] * runs
    each = map if is_readable(rows) else map_in_threads  # Only copying repays the threads.
    yield from each(prepared, list(zip(dealt, rngs, strict=True)))


def _order(count: int, rng: np.random.Generator | None) -> np.ndarray:
    order = np.arange(count)
    if rng is not None:
        permute(rng.random(count), order)
    return order
