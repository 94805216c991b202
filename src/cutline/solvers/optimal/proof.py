"""Rule out every better hyperplane, a round of branch and bound at a time.

The frontier holds the cones that may still hide one, lowest bound first. A round deals them to a
fixed number of lanes, which work apart. So the outcome does not depend on the number of threads.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from cutline.blocks.threads import map_in_threads
from cutline.kernels.branch_and_bound import Scratch, Stack, explore
from cutline.kernels.cone_bounds import OpenRows, Problem
from cutline.kernels.simd import LANES
from cutline.solvers.optimal.search import Found

MOST_DIMENSIONS = 10
"""A cone has about 2^d corners, and past this no proof would end."""

_CONES_PER_LANE = 32
_DEEPEST = 400
_PAIRED_ROWS = 2048
_WORK_PER_VALUE = 2.5


@dataclass(order=True)
class Cone:
    bound: float
    corners: np.ndarray = field(compare=False)
    facets: np.ndarray = field(compare=False)


def _orthants(dimension: int) -> Iterator[Cone]:
    """Corner k of an orthant lies on every facet but the k-th."""
    facets = (2**dimension - 1) ^ (1 << np.arange(dimension))
    return (Cone(0.0, np.diag(signs), facets) for signs in product((1.0, -1.0), repeat=dimension))


class _Lane:
    """The memory that one run of the kernel works in."""

    def __init__(self, rows: int, d: int) -> None:
        most, paired = 2 ** (d + 4), _PAIRED_ROWS + 1
        pool = (_CONES_PER_LANE + 40) * most
        self.stack = Stack(
            corners=np.empty((pool, d)),
            facets=np.empty(pool, np.int64),
            ends=np.zeros(_DEEPEST + 1, np.int64),
            rows=np.empty(20 * rows + 10_000, np.uint32),
            spans=np.empty((_DEEPEST, 2), np.int64),
            lost=np.empty(_DEEPEST),
            bounds=np.empty(_DEEPEST),
        )
        self.stack.rows[:rows] = np.arange(rows)
        self.scratch = Scratch(
            corners=np.empty((most, d)),
            facets=np.empty(most, np.int64),
            by_axis=np.empty((most + LANES) * d),
            centre=np.empty((1, d)),
            heights=np.empty(most),
            below=np.empty(most + 1, np.int64),
            rim=np.empty((most, d)),
            rim_facets=np.empty(most, np.int64),
        )
        right, wrong, partners, partner_right = np.empty((4, paired), np.int64)
        values = np.empty(paired * min(most, 256))
        self.known = OpenRows(
            values, right, wrong, np.empty(paired), np.empty(paired), partners, partner_right
        )

    def run(
        self, problem: Problem, cones: list[Cone], best: Found, slack: float, work: float
    ) -> tuple[list[Cone], Found, float]:
        """Returns the cones left, the best hyperplane, and the least bound of any cone given up."""
        stack, count, w = self.stack, len(cones), best.w.copy()
        ends = np.cumsum([0, *(len(cone.facets) for cone in cones)])
        stack.corners[: ends[-1]] = np.concatenate([cone.corners for cone in cones])
        stack.facets[: ends[-1]] = np.concatenate([cone.facets for cone in cones])
        stack.ends[: count + 1], stack.bounds[:count] = ends, [cone.bound for cone in cones]
        stack.spans[:count], stack.lost[:count] = (0, len(problem.Z)), 0
        count, cost, abandoned, done = explore(
            problem,
            stack,
            count,
            self.scratch,
            self.known,
            w,
            best.cost,
            slack,
            work / _WORK_PER_VALUE,
        )
        spans = zip(
            stack.bounds[:count].tolist(),
            stack.ends.tolist(),
            stack.ends[1:].tolist(),
            strict=False,
        )
        left = [
            Cone(bound, stack.corners[a:b].copy(), stack.facets[a:b].copy())
            for bound, a, b in spans
        ]
        return left, Found(w, cost, done * _WORK_PER_VALUE), abandoned


class Proof:
    def __init__(self, problem: Problem, slack: float) -> None:
        self._problem, self._slack = problem, slack
        self._frontier = list(_orthants(problem.Z.shape[1]))
        self._abandoned = np.inf
        self._lanes: list[_Lane] = []

    @property
    def has_work(self) -> bool:
        return bool(self._frontier)

    @property
    def bound(self) -> float:
        """No hyperplane costs less than both this and the best one known."""
        return min(self._frontier[0].bound if self._frontier else np.inf, self._abandoned)

    def advance(self, best: Found, lanes: int, work_per_lane: float) -> list[Found]:
        taken = min(lanes * _CONES_PER_LANE, len(self._frontier))
        cones = [heapq.heappop(self._frontier) for _ in range(taken)]
        lanes = min(lanes, taken)
        self._lanes += [_Lane(*self._problem.Z.shape) for _ in range(len(self._lanes), lanes)]

        def run(at: int) -> tuple[list[Cone], Found, float]:
            lowest_on_top = cones[at::lanes][::-1]
            return self._lanes[at].run(
                self._problem, lowest_on_top, best, self._slack, work_per_lane
            )

        results = list(map_in_threads(run, range(lanes)))
        for left, _, abandoned in results:
            self._abandoned = min(self._abandoned, abandoned)
            for cone in left:
                heapq.heappush(self._frontier, cone)
        return [found for _, found, _ in results]
