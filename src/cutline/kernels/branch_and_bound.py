"""Depth-first branch and bound over cones of weight vectors.

Take the top cone; bound what its members cost; drop it if that is no better than the best
hyperplane known; else cut it along an open row, which settles that row in both halves.
"""

from typing import NamedTuple

import numpy as np

from cutline.kernels.cone_bounds import (
    OpenRows,
    Problem,
    full_cost,
    settle_rows,
    slots,
    spread_corners,
)
from cutline.kernels.cone_cliques import Cliques, clique_cost
from cutline.kernels.cones import find_rim, free_facet_bit, write_half
from cutline.kernels.jit import borrowed, kernel, step
from cutline.kernels.scores import dot

_CLIQUE_ROWS_PER_CORNER = 100
"""With more open rows than this, few corners tell too little for cliques to repay their time."""

_WORK_PER_CONE = 60
"""In rows: cutting a cone takes about as long as settling this many."""


class Stack(NamedTuple):
    """Cone c has the corners from ends[c] to ends[c + 1], and the open `rows` in spans[c]."""

    corners: np.ndarray
    facets: np.ndarray
    ends: np.ndarray
    rows: np.ndarray
    spans: np.ndarray
    lost: np.ndarray
    """The cost of the rows that are wrong throughout a cone and no longer in its span."""
    bounds: np.ndarray


class Scratch(NamedTuple):
    """Room for the cone in hand. Its length sets the most corners that a cone may have."""

    corners: np.ndarray
    facets: np.ndarray
    by_axis: np.ndarray
    centre: np.ndarray
    heights: np.ndarray
    below: np.ndarray
    rim: np.ndarray
    rim_facets: np.ndarray


@kernel
def explore(
    problem: Problem,
    stack: Stack,
    cones: int,
    scratch: Scratch,
    known: OpenRows,
    cliques: Cliques,
    best_w: np.ndarray,
    best: float,
    slack: float,
    budget: float,
) -> tuple[int, float, float, float]:
    """Work on the stack until it is empty or full, or `budget` is spent.

    Costs within `slack` are equal. Returns the cones left, the best cost (its weights are in
    `best_w`), the least bound of any cone too intricate to cut, and the work done.
    """
    problem, stack, scratch, known, cliques = borrowed((problem, stack, scratch, known, cliques))
    abandoned, work = np.inf, 0.0
    while cones and work < budget and _has_room(stack, cones, scratch):
        cones -= 1
        if stack.bounds[cones] >= best - slack:
            continue
        corners = stack.corners[stack.ends[cones] : stack.ends[cones + 1]]
        first, last = stack.spans[cones, 0], stack.spans[cones, 1]
        padded = spread_corners(corners, scratch.by_axis, scratch.centre)
        work += (last - first + _WORK_PER_CONE) * (padded + 16)
        lost, at_centre, open_rows, cutter = settle_rows(
            problem,
            stack.rows[first:last],
            scratch.by_axis,
            padded,
            scratch.centre,
            best - slack - stack.lost[cones],
            stack.rows[last:],
            known,
        )
        lost += stack.lost[cones]
        if lost + at_centre < best - slack:
            best = _try_centre(problem, scratch.centre, best_w, best)
        needed = best - slack - lost
        if needed <= 0 or not open_rows:
            continue
        excluded = 0.0
        if open_rows <= min(slots(known, padded), _CLIQUE_ROWS_PER_CORNER * len(corners)):
            excluded = clique_cost(known, open_rows, padded, problem.tolerance, cliques, needed)
        if excluded >= needed:
            continue
        bound = max(lost + excluded, stack.bounds[cones])
        if _cut(problem, cutter, stack, cones, scratch):
            for half in range(cones, cones + 2):
                stack.spans[half, 0], stack.spans[half, 1] = last, last + open_rows
                stack.lost[half], stack.bounds[half] = lost, bound
            cones += 2
        else:
            abandoned = min(abandoned, bound)
    return cones, best, abandoned, work


@step
def _has_room(stack: Stack, cones: int, scratch: Scratch) -> bool:
    first, last = stack.spans[cones - 1, 0], stack.spans[cones - 1, 1]
    return (
        cones < len(stack.lost)
        and stack.ends[cones] + 2 * len(scratch.corners) < len(stack.corners)
        and last + (last - first) < len(stack.rows)
    )


@step
def _try_centre(problem: Problem, centre: np.ndarray, best_w: np.ndarray, best: float) -> float:
    """The best cost once the centre is tried on all rows. One on the boundary counts as wrong."""
    cost = full_cost(problem.Z, problem.costs, centre, problem.tolerance / 1000)
    if cost < best:
        for k in range(len(best_w)):
            best_w[k] = centre[0, k]
    return min(cost, best)


@step
def _cut(problem: Problem, row: int, stack: Stack, cone: int, scratch: Scratch) -> bool:
    """Replace a cone's corners by those of its halves, with the one where `row` is right on top."""
    start = stack.ends[cone]
    count = stack.ends[cone + 1] - start
    corners, facets, heights = scratch.corners[:count], scratch.facets[:count], scratch.heights
    for a in range(count):
        for k in range(corners.shape[1]):
            corners[a, k] = stack.corners[start + a, k]
        facets[a], height = stack.facets[start + a], dot(problem.Z, row, corners, a)
        # Half the tolerance, so that the row is sure to be settled in both halves.
        heights[a] = height if abs(height) > problem.tolerance / 2 else 0.0
    new_facet = free_facet_bit(facets)
    rim = find_rim(
        corners, facets, heights, new_facet, scratch.rim, scratch.rim_facets, scratch.below
    )
    if not new_facet or rim < 0 or count + rim > len(scratch.corners):
        return False
    for half in range(2):
        at = stack.ends[cone + half]
        stack.ends[cone + half + 1] = at + write_half(
            corners,
            facets,
            heights,
            2.0 * half - 1,
            scratch.rim[:rim],
            scratch.rim_facets[:rim],
            stack.corners[at:],
            stack.facets[at:],
        )
    return True
