"""Fit candidates by Newton's method, whose steps cost the square of the width."""

from dataclasses import dataclass, field, replace

import numpy as np

from cutline.blocks import Blocks
from cutline.kernels.losses import logistic_loss, sigmoid_loss
from cutline.solvers.cost.candidates import INCUMBENT, ROBUST, Candidate, sigmoid_candidates
from cutline.solvers.newton import TOLERANCE, Minimum, final_tolerance, newton, ridge_penalty
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.validation import cross_validate, rough_tolerance

_SIGMOID_PASSES, _SIGMOID_PASSES_ON_ALL_ROWS = 10, 4
_AMPLE_ROWS_PER_WEIGHT = 200
_WIDEST_FOR_SIGMOID = 200
"""Wide tables gain least from those fits, which take the most passes."""

Fits = dict[Candidate, np.ndarray]


@dataclass(frozen=True)
class NarrowFitter:
    rows: Rows
    costs: Costs
    folds: np.ndarray
    fit_intercept: bool
    slow_ridges: tuple[float, ...] = ()
    _convex: Fits = field(default_factory=dict)
    """On all of `rows`. Such a fit ends in the same place from any start, so folds start here."""

    @property
    def other_ridges(self) -> tuple[float, ...]:
        ridge_matters = len(self.rows) < _AMPLE_ROWS_PER_WEIGHT * self.rows.n_weights
        return (0.1, 0.01, 10, 30) if ridge_matters else ()

    @property
    def sigmoids(self) -> list[Candidate]:
        is_cheap = self.rows.n_weights <= _WIDEST_FOR_SIGMOID
        return sigmoid_candidates(self.rows.n_numeric > 0) if is_cheap else []

    def validate(self, candidates: list[Candidate]) -> np.ndarray:
        """Each candidate's deciding score for each row, when that row was left out."""
        unfitted = [c for c in candidates if c.is_convex and c not in self._convex]
        self._convex.update(self._fit_each(self.rows, unfitted, TOLERANCE))

        def scores(kept: Rows, left_out: Rows) -> np.ndarray:
            in_order = list(dict.fromkeys([INCUMBENT, *candidates]))
            fits = self._fit_each(kept, in_order, rough_tolerance(kept))
            return left_out.scores(np.array([c.deciding(fits[c], self.costs) for c in candidates]))

        return cross_validate(self.rows, self.folds, scores)

    def fit(self, winner: Candidate) -> np.ndarray:
        if winner.is_convex:
            return self._convex[winner]
        path = [c for c in self.sigmoids if c.family == winner.family and c.ridge >= winner.ridge]
        return self._fit_each(self.rows, [INCUMBENT, *path], TOLERANCE)[winner]

    def refit(
        self, winner: Candidate, start: np.ndarray, blocks: Blocks[Rows], inverse_rate: float
    ) -> np.ndarray:
        # A sigmoid's ridge sets its sharpness, which was chosen per row of the sample.
        same = winner if winner.is_convex else replace(winner, ridge=winner.ridge * inverse_rate)
        costed = blocks.map(winner.row_costs(self.costs).applied)
        tolerance = final_tolerance(len(self.rows) * inverse_rate)
        return self._fit(costed, same, start, tolerance, None, _SIGMOID_PASSES_ON_ALL_ROWS).w

    def _fit_each(self, rows: Rows, candidates: list[Candidate], tolerance: float) -> Fits:
        """Fit in order, each candidate starting from the last of its family."""
        fits, latest = Fits(), dict[str, Minimum]()
        for candidate in candidates:
            blocks = Blocks[Rows]([candidate.row_costs(self.costs).applied(rows)])
            last = latest.get(candidate.family)
            if candidate in self._convex:
                start = self._convex[candidate]
            elif last:
                start = last.w
            elif candidate.family == ROBUST:
                start = self._robust_start(rows, tolerance)
            else:
                start = fits.get(INCUMBENT, np.zeros(rows.n_weights))
            hessian = last.hessian if last and candidate.is_convex else None
            latest[candidate.family] = self._fit(blocks, candidate, start, tolerance, hessian)
            fits[candidate] = latest[candidate.family].w
        return fits

    def _fit(
        self,
        blocks: Blocks[Rows],
        candidate: Candidate,
        start: np.ndarray,
        tolerance: float,
        hessian: np.ndarray | None = None,
        sigmoid_passes: int = _SIGMOID_PASSES,
    ) -> Minimum:
        penalty = ridge_penalty(len(start), candidate.ridge, self.fit_intercept)
        if candidate.is_convex:
            return newton(blocks, logistic_loss, penalty, start, tolerance, hessian=hessian)
        return newton(blocks, sigmoid_loss, penalty, start, tolerance, sigmoid_passes)

    def _robust_start(self, rows: Rows, tolerance: float) -> np.ndarray:
        """Logistic regression with little say for rows far from the centre."""
        distance = np.einsum("ij,ij->i", rows.X, rows.X)
        say = np.minimum(1, (np.median(distance) + 1e-9) / (distance + 1e-9)) ** 2
        damped = Blocks[Rows]([self.costs.applied(replace(rows, weights=rows.mass * say))])
        return self._fit(damped, INCUMBENT, np.zeros(rows.n_weights), tolerance).w
