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
from cutline.kernels.random import new_seed, permute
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
        yield rows, np.arange(len(rows)) if rng is None else _permutation(len(rows), new_seed(rng))
        return
    count = -(-len(rows) // _STRIPE)
    stripes = np.arange(count) if rng is None else _permutation(count, new_seed(rng))
    runs = row_ranges(len(rows), min(rows.n_numeric, 64), _RUN_CELLS)
    dealt = [(own, rng and new_seed(rng)) for own in np.array_split(stripes, len(runs))]
    in_place = is_readable(rows)

    def prepared(run: tuple[np.ndarray, Any]) -> tuple[Rows, np.ndarray]:
        own, seed = run
        members = (np.sort(own)[:, None] * _STRIPE + np.arange(_STRIPE)).ravel()
        members = members[: np.searchsorted(members, len(rows))]
        order = np.arange(len(members)) if seed is None else _permutation(len(members), seed)
        return (rows, members.take(order)) if in_place else (copied(rows, members), order)

    yield from (map if in_place else map_in_threads)(prepared, dealt)


def _permutation(count: int, seed: np.uint64) -> np.ndarray:
    order = np.zeros(count, np.int64)
    permute(seed, order)
    return order
