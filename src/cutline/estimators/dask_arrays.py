"""Dask arrays as blocks of rows for least squares."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from cutline import limits
from cutline.arguments import whole
from cutline.blocks import Blocks
from cutline.blocks.cluster import runner_for
from cutline.blocks.held import Held, hold
from cutline.errors import CutlineError
from cutline.estimators import inputs
from cutline.estimators.parameters import class_costs, row_weights
from cutline.estimators.targets import class_indices, classes_and_codes, codes_of
from cutline.solvers.matrices import polynomial
from cutline.solvers.rows import Rows, as_signs


def _whole_rows(X: Any) -> Any:
    if X.ndim != 2:
        raise CutlineError(f"X must have two dimensions, not {X.ndim}.")
    return X.rechunk({1: -1})


def _sized(array: Any) -> Any:
    return array.compute_chunk_sizes() if np.isnan(array.shape).any() else array


def _aligned(X: Any, given: Any) -> Any:
    """Targets or weights in the chunks of X."""
    import dask.array

    array = dask.array.asarray(given)
    # Learning sizes takes a computation of its own, which need not give the same rows.
    if not (np.isnan(X.shape[0] + sum(array.shape)) and array.numblocks[:1] == X.numblocks[:1]):
        if _sized(array).shape[:1] != _sized(X).shape[:1]:
            raise CutlineError(
                f"X has {len(X)} rows, but y or sample_weight has the shape {array.shape}."
            )
        array = array.rechunk({0: X.chunks[0]})
    return array.rechunk(dict.fromkeys(range(1, array.ndim), -1))


def chunk_blocks(estimator: Any, X: Any, y: Any, weights: Any) -> Blocks[Rows]:
    """A block per chunk of rows, with the estimator's polynomial terms."""
    X, degree = _whole_rows(X), whole(estimator.degree, "degree", 1)
    terms = polynomial(inputs.matrix(estimator, np.zeros((1, X.shape[1])), reset=True), degree)
    limits.GRAM_COLUMNS.check(terms.shape[1], "X")
    arrays = [X, _aligned(X, y), *([] if weights is None else [_aligned(X, weights)])]
    runner, count = runner_for(arrays), X.numblocks[0]
    held = hold(runner, partial(_chunks, arrays), np.asarray)
    parts = [held[at::count] for at in range(count)]
    if any(chunk.rows != part[0].rows for part in parts for chunk in part):
        raise CutlineError(
            "The chunks of X and of y or sample_weight hold different numbers of rows. "
            "Persist them, and call compute_chunk_sizes on each."
        )
    return Blocks([part for part in parts if part[0].rows], partial(_read, degree=degree), runner)


def _chunks(arrays: list[Any]) -> list[Any]:
    # Optimised apart, each array would get its own copy of the steps that they share.
    return [chunk for array in arrays for chunk in array.to_delayed(optimize_graph=False).flat]


def _read(part: list[Held], degree: int) -> Rows:
    X, y, weights = part[0].load(), part[1].load(), part[2].load() if part[2:] else None
    if weights is not None and np.any(weights):
        weights = row_weights(weights, len(X))
    X = np.asarray(X, dtype=np.float32 if X.dtype == np.float32 else np.float64)
    return Rows(polynomial(X, degree)[:], np.asarray(y), weights)


def class_blocks(estimator: Any, X: Any, y: Any, weights: Any) -> Blocks[Rows]:
    """`chunk_blocks` with targets of -1 and +1, weighted by costs. Sets `classes_`."""
    blocks = chunk_blocks(estimator, X, y, weights)
    totals = blocks.total(_weight_by_label, add=_merged)
    labels = np.array(list(totals))
    estimator.classes_, codes = classes_and_codes(labels, len(labels), estimator)
    costs = class_costs(
        estimator.class_weight, estimator.classes_, codes, np.array(list(totals.values()))
    )
    return blocks.map(partial(_as_targets, classes=estimator.classes_, costs=costs))


def _weight_by_label(rows: Rows) -> dict[Any, float]:
    labels, index = np.unique(rows.y, return_inverse=True)
    return dict(zip(labels, np.bincount(index, rows.mass), strict=True))


def _merged(first: dict[Any, float], second: dict[Any, float]) -> dict[Any, float]:
    return {label: first.get(label, 0) + second.get(label, 0) for label in first | second}


def _as_targets(rows: Rows, classes: np.ndarray, costs: np.ndarray) -> Rows:
    codes = codes_of(rows.y, classes)
    costed = Rows(rows.X, codes, rows.mass * costs[class_indices(codes)])
    return as_signs(costed, len(classes)) if len(classes) > 2 else costed


def lazily(method: Callable[[np.ndarray], np.ndarray], X: Any) -> Any:
    """A Dask array of the method's results, chunk by chunk."""
    X = _whole_rows(X)
    pattern = method(np.zeros((1, X.shape[1])))
    chunks, dropped = (X.chunks[0], *pattern.shape[1:]), [1] if pattern.ndim == 1 else []
    return X.map_blocks(method, chunks=chunks, drop_axis=dropped, meta=pattern[:0])
