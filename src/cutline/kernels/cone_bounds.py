"""What any weight vector in a cone must cost.

A row z is right where z.w > 0. That is linear in w, so the row's values at the cone's corners
tell whether it is right throughout the cone, wrong throughout, or still open.
"""

from typing import Any, NamedTuple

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
    where_positive,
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
    at_centre: np.ndarray
    unspent: np.ndarray
    """The part of its cost that no pair has claimed."""
    partners: np.ndarray
    partner_right: np.ndarray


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
    spare = min(len(known.right), len(known.values) // padded) - 1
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
        known.at_centre[slot], known.unspent[slot] = at_centre, cost
        lost_at_centre += cost * (is_open & (at_centre <= 0))
        count += is_open
        if cut > deepest_cut:
            cutter, deepest_cut = i, cut
    return lost, lost_at_centre, count, cutter


@step
def _cannot_both_be_right(values: np.ndarray, a: int, b: int, padded: int, tolerance: Any) -> bool:
    """Whether a + t b <= 0 at every corner for some t > 0."""
    zero, tiny = splat(0.0), splat(1e-300)
    least_t = least_inverse = zero
    for first in range(0, padded, LANES):
        u, v = load(values, a * padded + first), load(values, b * padded + first)
        least_t = larger(where_positive(u - tolerance, u / larger(zero - v, tiny), zero), least_t)
        inverse = where_positive(v - tolerance, v / larger(zero - u, tiny), zero)
        least_inverse = larger(inverse, least_inverse)
    return lane_max(least_t) * lane_max(least_inverse) <= 1 + 1e-12


@step
def paired_cost(
    known: OpenRows, count: int, padded: int, tolerance: float, possible: float, needed: float
) -> float:
    """Pair rows that are wrong at the centre with rows that they exclude; each pair costs.

    Stops once the total is `needed`, or can no longer be: `possible` is the most that it can be.
    """
    count = min(count, len(known.right) - 1, len(known.values) // padded - 1)
    partners, total = 0, 0.0
    for b in range(count):
        known.partners[partners], known.partner_right[partners] = b, known.right[b]
        partners += known.at_centre[b] > 0
    for a in range(count):
        if known.at_centre[a] > 0:
            continue
        unspent, not_wrong, at = known.unspent[a], ~known.wrong[a], 0
        while at < partners and unspent > 0:
            b = known.partners[np.uint64(at)]
            if (
                known.partner_right[np.uint64(at)] & not_wrong == 0
                and known.right[a] & ~known.wrong[b] == 0
                and _cannot_both_be_right(known.values, a, b, padded, splat(tolerance))
            ):
                share = min(unspent, known.unspent[b])
                total, unspent = total + share, unspent - share
                known.unspent[b] -= share
                if known.unspent[b] <= 0:
                    partners -= 1
                    known.partners[at] = known.partners[partners]
                    known.partner_right[at] = known.partner_right[partners]
            at += 1
        possible -= unspent
        if total >= needed or possible < needed:
            break
    return total


@step
def full_cost(Z: np.ndarray, costs: np.ndarray, w: np.ndarray, margin: float) -> float:
    """The cost of the one row of `w`, where a row is right only by more than `margin`."""
    total = 0.0
    for i in range(len(Z)):
        total += costs[i] * (dot(Z, i, w, 0) <= margin)
    return total
