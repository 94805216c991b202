"""Two classes and few terms: several stand-ins for the cost, fitted by Newton's method.

Cost-weighted logistic regression is the incumbent. Other ridges, an unweighted fit with the
costs in its intercept, and fits of a smooth count of mistakes (which outliers cannot drag) take
its place only for a clear gain.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cutline.blocks import Blocks
from cutline.families.candidates import ROBUST, SMOOTH, WEIGHTED, Candidate, logistic_methods
from cutline.families.linear import Costing, LinearFamily
from cutline.selection.sample import TrainingFit
from cutline.selection.select import Trial
from cutline.solvers.losses import logistic, sigmoid
from cutline.solvers.minimise import TOLERANCE, final_tolerance, minimise, rough_tolerance
from cutline.solvers.newton import Minimum
from cutline.solvers.penalty import Penalty
from cutline.solvers.rows import Rows

_INCUMBENT = Candidate(WEIGHTED, 1)
_RIDGES, _SIGMOID_RIDGES = (1, 0.1, 0.01, 10, 30), (8, 2, 0.5, 0.125)
_SIGMOID_PASSES, _SIGMOID_PASSES_ON_ALL_ROWS = 10, 4
_AMPLE_ROWS_PER_WEIGHT = 200
_WIDEST_FOR_SIGMOID = 200
"""Wide tables gain least from those fits, which take the most passes."""

Fits = dict[Candidate, np.ndarray]


@dataclass(frozen=True)
class LogisticFamily(LinearFamily):
    _convex: Fits = field(default_factory=dict)
    """On the whole sample. Such a fit ends alike from any start, so folds start here."""

    @cached_property
    def _methods(self) -> dict[str, Costing]:
        return logistic_methods(self.sample, self.fit_intercept)

    def training_fit(self) -> TrainingFit:
        self._convex.update(self._fit_each(self.rows, [_INCUMBENT], rough_tolerance(self.rows)))
        return self._training_fit(self._convex[_INCUMBENT])

    def trials(self) -> list[Trial]:
        ridge_matters = len(self.rows) < _AMPLE_ROWS_PER_WEIGHT * self.rows.n_weights
        ridges = _RIDGES if ridge_matters else _RIDGES[:1]
        candidates = [Candidate(method, ridge) for method in self._methods for ridge in ridges]
        self._convex.update(self._fit_each(self.rows, candidates, TOLERANCE))
        return self._validated(candidates)

    def further_trials(self) -> list[Trial]:
        if self.rows.n_weights > _WIDEST_FOR_SIGMOID:
            return []
        methods = (SMOOTH, ROBUST) if self.rows.n_numeric else (SMOOTH,)
        return self._validated([Candidate(m, ridge) for m in methods for ridge in _SIGMOID_RIDGES])

    def _validated(self, candidates: list[Candidate]) -> list[Trial]:
        def scores(kept: Rows, left_out: Rows) -> np.ndarray:
            in_order = list(dict.fromkeys([_INCUMBENT, *candidates]))
            fits = self._fit_each(kept, in_order, rough_tolerance(kept))
            return left_out.scores(
                np.array([self._costing(c).deciding(fits[c]) for c in candidates])
            )

        by_candidate = zip(*self.sample.per_fold(self.rows, scores), strict=True)
        return list(map(self._trial, candidates, by_candidate))

    def _weights(self, candidate: Candidate, blocks: Blocks[Rows] | None) -> np.ndarray:
        if candidate.is_convex:
            w = self._convex[candidate]
        else:
            path = [replace(candidate, ridge=r) for r in _SIGMOID_RIDGES if r >= candidate.ridge]
            w = self._fit_each(self.rows, [_INCUMBENT, *path], TOLERANCE)[candidate]
        if blocks:
            # A sigmoid's ridge sets its sharpness, which was chosen per row of the sample.
            scale, costing = self.sample.inverse_rate, self._costing(candidate)
            same = replace(candidate, ridge=candidate.ridge * (1 if candidate.is_convex else scale))
            tolerance, passes = final_tolerance(len(self.rows) * scale), _SIGMOID_PASSES_ON_ALL_ROWS
            w = self._fit(blocks.map(costing.weighed), same, w, tolerance, None, passes).w
        return self._costing(candidate).deciding(w)

    def _costing(self, candidate: Candidate) -> Costing:
        return self._methods.get(candidate.method, self._methods[WEIGHTED])

    def _fit_each(self, rows: Rows, candidates: list[Candidate], tolerance: float) -> Fits:
        """Fit in order, each candidate starting from the last of its method."""
        fits, latest = Fits(), dict[str, Minimum]()
        for candidate in candidates:
            blocks = Blocks[Rows]([self._costing(candidate).weighed(rows)])
            last = latest.get(candidate.method)
            if candidate in self._convex:
                start = self._convex[candidate]
            elif last:
                start = last.w
            elif candidate.method == ROBUST:
                start = self._robust_start(rows, tolerance)
            else:
                start = fits.get(_INCUMBENT, np.zeros(rows.n_weights))
            hessian = last.hessian if last else None
            latest[candidate.method] = self._fit(blocks, candidate, start, tolerance, hessian)
            fits[candidate] = latest[candidate.method].w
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
        penalty = Penalty(candidate.ridge, self.fit_intercept)
        if candidate.is_convex:
            return minimise(blocks, logistic, penalty, start, tolerance, hessian=hessian)
        return minimise(blocks, sigmoid, penalty, start, tolerance, max_passes=sigmoid_passes)

    def _robust_start(self, rows: Rows, tolerance: float) -> np.ndarray:
        """Logistic regression with little say for rows far from the centre."""
        distance = np.einsum("ij,ij->i", rows.X, rows.X)
        say = np.minimum(1, (np.median(distance) + 1e-9) / (distance + 1e-9)) ** 2
        damped = Blocks[Rows]([self._methods[WEIGHTED].weighed(rows.weighted(say))])
        return self._fit(damped, _INCUMBENT, np.zeros(rows.n_weights), tolerance).w
