"""What any weight vector in a cone must cost.

A row z is right where z.w > 0. That is linear in w, so the row's values at the cone's corners
tell whether it is right throughout the cone, wrong throughout, or still open.
"""

from typing import NamedTuple

import numpy as np

from cutline.kernels.jit import step
from cutline.kernels.scores import dot
from cutline.kernels.simd import (
    LANES,
    bits_above,
    lane_max,
    larger,
    load,
    multiply_add,
    splat,
    store,
)


class Problem(NamedTuple):
    Z: np.ndarray
    """Unit rows, each multiplied by its label."""
    costs: np.ndarray
    tolerance: float
    """Values this near 0 count as 0."""


class OpenRows(NamedTuple):
    """What is known of the first open rows of the cone in hand. The last slot is a spare."""

    values: np.ndarray
    """At each corner, flat, with a row's padded count of corners as the stride."""
    right: np.ndarray
    """Bits: at which of the first 64 corners the row is right. Likewise `wrong`."""
    wrong: np.ndarray
    costs: np.ndarray


@step
def slots(known: OpenRows, padded: int) -> int:
    """How many open rows can be described."""
    return min(len(known.right), len(known.values) // padded) - 1


@step
def spread_corners(corners: np.ndarray, by_axis: np.ndarray, centre: np.ndarray) -> int:
    """Transpose the corners, padded to whole vectors with the last; and find their mean."""
    count, dimension = corners.shape
    padded = (count + LANES - 1) // LANES * LANES
    for k in range(dimension):
        total = 0.0
        for corner in range(count):
            by_axis[k * padded + corner] = corners[corner, k]
            total += corners[corner, k]
        for corner in range(count, padded):
            by_axis[k * padded + corner] = corners[count - 1, k]
        centre[0, k] = total / count
    return padded


@step
def _row_at_corners(
    problem: Problem, i: int, by_axis: np.ndarray, padded: int, values: np.ndarray, offset: int
) -> tuple[float, float, int, int]:
    """Store row i's values. Returns the largest, minus the least, and where they have each sign."""
    zero, tolerance = splat(0.0), splat(problem.tolerance)
    highest, deepest, right, wrong = zero, zero, 0, 0
    for first in range(0, padded, LANES):
        value = zero
        for k in range(problem.Z.shape[1]):
            factor = splat(problem.Z[np.uint64(i), np.uint64(k)])
            value = multiply_add(factor, load(by_axis, k * padded + first), value)
        store(values, offset + first, value)
        highest, deepest = larger(value, highest), larger(zero - value, deepest)
        if first < 64:
            right |= bits_above(value, tolerance) << first
            wrong |= bits_above(zero - value, tolerance) << first
    return lane_max(highest), lane_max(deepest), right, wrong


@step
def settle_rows(
    problem: Problem,
    rows: np.ndarray,
    by_axis: np.ndarray,
    padded: int,
    centre: np.ndarray,
    allowance: float,
    still_open: np.ndarray,
    known: OpenRows,
) -> tuple[float, float, int, int]:
    """Sort `rows` into right, wrong and still open, giving up once `allowance` is spent.

    Returns the cost of the wrong ones, the cost of the open ones at the cone's centre, how many
    are open, and the one whose hyperplane cuts deepest.
    """
    spare = slots(known, padded)
    lost, lost_at_centre, count, cutter, deepest_cut = 0.0, 0.0, 0, -1, 0.0
    for i in rows:
        slot, cost = min(count, spare), problem.costs[i]
        high, deep, right, wrong = _row_at_corners(
            problem, i, by_axis, padded, known.values, slot * padded
        )
        lost += cost * (high <= problem.tolerance)
        if lost >= allowance:
            break
        cut, at_centre = min(high, deep), dot(problem.Z, i, centre, 0)
        is_open = cut > problem.tolerance
        still_open[count], known.right[slot], known.wrong[slot] = i, right, wrong
        known.costs[slot] = cost
        lost_at_centre += cost * (is_open & (at_centre <= 0))
        count += is_open
        if cut > deepest_cut:
            cutter, deepest_cut = i, cut
    return lost, lost_at_centre, count, cutter


@step
def full_cost(Z: np.ndarray, costs: np.ndarray, w: np.ndarray, margin: float) -> float:
    """The cost of the one row of `w`, where a row is right only by more than `margin`."""
    total = 0.0
    for i in range(len(Z)):
        total += costs[i] * (dot(Z, i, w, 0) <= margin)
    return total
