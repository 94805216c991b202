"""Share the effort between search and proof, and widen the winner's margin."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.blocks.blas import serial_blas
from cutline.blocks.threads import map_in_threads
from cutline.kernels.jit import working_clock
from cutline.solvers.mistakes import mistake_cost
from cutline.solvers.optimal.geometry import Geometry, restate
from cutline.solvers.optimal.proof import MOST_DIMENSIONS, Proof
from cutline.solvers.optimal.search import Found, first_guess, restart, wander
from cutline.solvers.optimal.separation import conflict_costs, separate
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.scoring import check_finite

_WORK_PER_EFFORT = 3.5e9
"""Work is counted in rough processor cycles, so this is about a second on two cores."""

_LANES = 4
_FIRST_WORK, _MOST_WORK_PER_LANE = 4e6, 4e7
_RESTART_SHARE = 0.35
_CONFLICT_SHARE = 0.05
_FEW_DIMENSIONS = 7
_FREE_INTERCEPT = 30.0
"""A large constant input, so that the intercept hardly counts in the length of the weights."""


@dataclass(frozen=True)
class Optimum:
    w: np.ndarray
    cost: float
    lower_bound: float

    @property
    def is_proven(self) -> bool:
        return self.lower_bound == self.cost


class Budget:
    """Counted work, which repeats exactly, or seconds if a time limit is given."""

    def __init__(self, effort: float, time_limit: float | None) -> None:
        self._work, self._seconds = effort * _WORK_PER_EFFORT, time_limit
        self._started, self.spent = working_clock(), 0.0

    @property
    def share_left(self) -> float:
        if self._seconds is None:
            return 1 - self.spent / self._work if self._work else 0.0
        return 1 - (working_clock() - self._started) / self._seconds if self._seconds else 0.0

    def work_per_lane(self) -> float:
        """A lane's work in the next round. It starts small, since easy problems end at once."""
        whole = self._work if self._seconds is None else self._seconds * _WORK_PER_EFFORT
        return min(
            max(self.spent / _LANES / 2, _FIRST_WORK), _MOST_WORK_PER_LANE, whole / _LANES / 20
        )


class _Contest:
    """The best hyperplane so far, and the bound that closes in on it from below."""

    def __init__(self, geometry: Geometry, budget: Budget, rng: np.random.Generator) -> None:
        self.geometry, self.budget, self.rng = geometry, budget, rng
        self.slack = 1e-13 * geometry.problem.costs.sum()
        self.dimension = geometry.problem.Z.shape[1]
        self.best = first_guess(geometry, rng)
        can_prove = self.dimension <= MOST_DIMENSIONS
        self.proof = Proof(geometry.problem, self.slack) if can_prove else None
        self.conflicts: Iterator[float] | None = conflict_costs(geometry.problem)
        self.conflict_bound = self.conflict_work = self.search_work = self.proof_work = 0.0

    @property
    def bound(self) -> float:
        bound = max(self.conflict_bound, self.proof.bound if self.proof else 0.0)
        return self.best.cost if bound >= self.best.cost - self.slack else bound

    def run(self) -> None:
        while self.bound < self.best.cost and self.budget.share_left > 0:
            for_conflicts = _CONFLICT_SHARE * (self.budget.spent - 10 * _FIRST_WORK)
            if self.conflicts and self.conflict_work < for_conflicts:
                self._find_conflict(self.conflicts)
            elif self.proof and self.proof.has_work and self._is_proofs_turn():
                lanes = _LANES if self.proof_work else 1
                self.proof_work += self._enter(
                    self.proof.advance(self.best, lanes, self.budget.work_per_lane())
                )
            else:
                self.search_work += self._enter(self._search())

    def _is_proofs_turn(self) -> bool:
        """Whether the proof is behind its share, which is large in few dimensions or mistakes."""
        mistakes = self.best.cost / self.geometry.problem.costs.mean()
        is_likely = self.dimension <= _FEW_DIMENSIONS or mistakes < 5
        return self.proof_work <= self.search_work * (10 if is_likely else 0.1)

    def _search(self) -> Iterable[Found]:
        is_early = self.budget.share_left > 1 - _RESTART_SHARE
        if is_early and self.dimension > _FEW_DIMENSIONS:
            attempt = partial(restart, self.geometry, self.best.w)
        else:
            attempt = partial(wander, self.geometry, self.best.w, self.budget.work_per_lane())
        return list(map_in_threads(attempt, self.rng.spawn(_LANES // 2)))

    def _find_conflict(self, conflicts: Iterator[float]) -> None:
        cost = next(conflicts, None)
        self.conflicts = None if cost is None else conflicts
        self.conflict_bound += cost or 0.0
        work = 1e6 + 20 * self.geometry.problem.Z.size + 3000 * self.dimension**2
        self.conflict_work += work
        self.budget.spent += work

    def _enter(self, results: Iterable[Found]) -> float:
        """Keep the best of a round, the newest on a tie, and return the round's work."""
        work = 0.0
        for found in results:
            self.best = found if found.cost <= self.best.cost else self.best
            work += found.work
        self.budget.spent += work
        return work


@serial_blas()
def fewest_mistakes(
    rows: Rows, budget: Budget, rng: np.random.Generator, fit_intercept: bool = True
) -> Optimum:
    """The cheapest hyperplane found, and a lower bound. `rows.weights` are mistakes' costs."""
    check_finite(rows.X)
    geometry, reject_all = restate(rows, fit_intercept), np.zeros(rows.n_weights)
    reject_all[-1] = -fit_intercept
    candidates, bound = [reject_all], 0.0
    if len(geometry.y):
        w, bound = _best_and_bound(geometry, budget, rng)
        candidates = [
            *_widened(geometry, w, fit_intercept),
            geometry.in_original_units(w),
            reject_all,
        ]
    costs = [mistake_cost(rows, w[None]) for w in candidates]
    cost, bound = min(costs), bound + geometry.unavoidable
    is_proven = bound >= cost - 1e-12 * rows.mass.sum()
    return Optimum(candidates[costs.index(cost)], cost, cost if is_proven else float(bound))


def _best_and_bound(
    geometry: Geometry, budget: Budget, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    separation = separate(geometry.problem.Z, geometry.problem.tolerance)
    if separation.w is not None:
        return separation.w, 0.0
    contest = _Contest(geometry, budget, rng)
    contest.run()
    return contest.best.w, contest.bound


def _widened(geometry: Geometry, w: np.ndarray, fit_intercept: bool) -> Iterator[np.ndarray]:
    """The widest margin, in standard deviations, that keeps the right rows right, if found."""
    right = geometry.problem.Z @ w > geometry.problem.tolerance / 1000 * np.linalg.norm(w)
    X, y = geometry.X[right], geometry.y[right]
    if fit_intercept and not np.ptp(y):
        yield np.append(np.zeros(X.shape[1]), y[0])
    elif len(y):
        scaling = Scaling.learn(Rows(geometry.X, geometry.y), centred=fit_intercept)
        constant = np.full(len(y), _FREE_INTERCEPT * fit_intercept)
        Z = np.column_stack([scaling.applied(Rows(X, y)).X, constant]) * y[:, None]
        wide = separate(Z, 0.0).w
        if wide is not None:
            yield scaling.in_original_units(np.append(wide[:-1], wide[-1] * constant[0]))
