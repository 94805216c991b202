"""Rule out every better hyperplane, a round of branch and bound at a time.

The frontier holds the cones that may still hide one. A round deals them to a
fixed number of lanes, which work apart. So the outcome does not depend on the number of threads.
"""

from itertools import product, zip_longest
from typing import NamedTuple

import numpy as np

from cutline.blocks.threads import map_in_threads
from cutline.kernels.branch_and_bound import Scratch, Stack, explore
from cutline.kernels.cone_bounds import OpenRows, Problem
from cutline.kernels.cone_cliques import BITS, Cliques
from cutline.kernels.simd import LANES
from cutline.solvers.optimal.search import Found

MOST_DIMENSIONS = 10
"""A cone has about 2^d corners, and past this no proof would end."""

_CONES_PER_LANE = 32
_FRONTIER_BYTES = 2**23
_DEEPEST = 400
_ROWS_IN_CLIQUES = 4096
_WORK_PER_VALUE = 2.5


class Cone(NamedTuple):
    bound: float
    corners: np.ndarray
    facets: np.ndarray
    rows: np.ndarray
    """Those that may still be open."""
    lost: float
    """The cost of the other rows."""


def _orthants(rows: int, dimension: int) -> list[Cone]:
    """The cones that a proof starts from. Corner k of each lies on every facet but the k-th."""
    facets = (2**dimension - 1) ^ (1 << np.arange(dimension))
    every_row = np.arange(rows, dtype=np.uint32)
    return [
        Cone(0.0, np.diag(signs), facets, every_row, 0.0)
        for signs in product((1.0, -1.0), repeat=dimension)
    ]


class _Lane:
    """The memory that one run of the kernel works in."""

    def __init__(self, rows: int, d: int) -> None:
        most, slots = 2 ** (d + 4), min(rows, _ROWS_IN_CLIQUES) + 1
        pool = (_CONES_PER_LANE + 40) * most
        self.stack = Stack(
            corners=np.empty((pool, d)),
            facets=np.empty(pool, np.int64),
            ends=np.zeros(_DEEPEST + 1, np.int64),
            rows=np.empty((_CONES_PER_LANE + 20) * rows + 10_000, np.uint32),
            spans=np.empty((_DEEPEST, 2), np.int64),
            lost=np.empty(_DEEPEST),
            bounds=np.empty(_DEEPEST),
        )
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
        self.known = OpenRows(
            values=np.empty(slots * min(most, 256)),
            right=np.empty(slots, np.int64),
            wrong=np.empty(slots, np.int64),
            costs=np.empty(slots),
        )
        self.cliques = Cliques(
            order=np.empty(slots, np.uint32),
            starts=np.empty(BITS + 1, np.int64),
            right=np.empty(slots + LANES, np.int64),
            wrong=np.empty(slots, np.int64),
            stake=np.empty(slots),
            newest=np.empty(slots, np.int64),
            members=np.empty((4 * slots, 2), np.int64),
        )

    def run(
        self, problem: Problem, cones: list[Cone], best: Found, slack: float, work: float
    ) -> tuple[list[Cone], Found, float]:
        """Returns the cones left, the best hyperplane, and the least bound of any cone given up."""
        self._push(cones)
        w, memory = best.w.copy(), (self.scratch, self.known, self.cliques)
        count, cost, abandoned, done = explore(
            problem, self.stack, len(cones), *memory, w, best.cost, slack, work / _WORK_PER_VALUE
        )
        return (
            list(map(self._cone, range(count))),
            Found(w, cost, done * _WORK_PER_VALUE),
            abandoned,
        )

    def _push(self, cones: list[Cone]) -> None:
        stack, last = self.stack, 0
        for at, cone in enumerate(cones):
            stack.ends[at + 1] = stack.ends[at] + len(cone.facets)
            own = slice(stack.ends[at], stack.ends[at + 1])
            stack.corners[own], stack.facets[own] = cone.corners, cone.facets
            first, last = last, last + len(cone.rows)
            stack.rows[first:last], stack.spans[at] = cone.rows, (first, last)
            stack.bounds[at], stack.lost[at] = cone.bound, cone.lost

    def _cone(self, at: int) -> Cone:
        stack = self.stack
        own, rows = slice(*stack.ends[at : at + 2]), stack.rows[slice(*stack.spans[at])]
        return Cone(
            stack.bounds[at],
            stack.corners[own].copy(),
            stack.facets[own].copy(),
            rows.copy(),
            stack.lost[at],
        )


class Proof:
    def __init__(self, problem: Problem, slack: float) -> None:
        self._problem, self._slack = problem, slack
        self._frontier = _orthants(*problem.Z.shape)
        self._abandoned = np.inf
        self._lanes: list[_Lane] = []
        self.bound = 0.0
        """No hyperplane costs less than both this and the best one known."""

    @property
    def has_work(self) -> bool:
        return bool(self._frontier)

    def advance(self, best: Found, lanes: int, work_per_lane: float) -> list[Found]:
        # Taking the weakest bounds first narrows the gap, but only depth first bounds the memory.
        size = sum(cone.corners.nbytes + cone.rows.nbytes + 500 for cone in self._frontier)
        if size < _FRONTIER_BYTES:
            self._frontier.sort(key=lambda cone: -cone.bound)
        cones = self._frontier[-lanes * _CONES_PER_LANE :]
        del self._frontier[-len(cones) :]
        lanes = min(lanes, len(cones))
        self._lanes += [_Lane(*self._problem.Z.shape) for _ in range(len(self._lanes), lanes)]

        def run(at: int) -> tuple[list[Cone], Found, float]:
            return self._lanes[at].run(
                self._problem, cones[at::lanes], best, self._slack, work_per_lane
            )

        left, found, abandoned = zip(*map_in_threads(run, range(lanes)), strict=True)
        self._frontier += [cone for level in zip_longest(*left) for cone in level if cone]
        self._abandoned = min(self._abandoned, *abandoned)
        self.bound = float(min([self._abandoned, *(cone.bound for cone in self._frontier)]))
        return list(found)
