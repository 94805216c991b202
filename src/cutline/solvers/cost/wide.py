"""Fit logistic candidates from gradients alone, every candidate and fold in the same passes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.kernels.losses import logistic_loss
from cutline.solvers.cost.candidates import Candidate
from cutline.solvers.matrices import entries_per_row
from cutline.solvers.quasi_newton import Measure, RidgeProblems, Spectrum, last_tolerance
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.validation import rough_tolerance


@dataclass(frozen=True)
class WideFitter:
    """Its methods are those of `NarrowFitter`."""

    rows: Rows
    costs: Costs
    folds: np.ndarray
    fit_intercept: bool
    other_ridges: tuple[float, ...] = (10, 100, 1000, 10_000)
    slow_ridges: tuple[float, ...] = (0.1, 0.01)
    """Tried only if the weakest of the others fits closest."""
    sigmoids: list[Candidate] = field(default_factory=list)
    _mean_of_folds: dict[Candidate, np.ndarray] = field(default_factory=dict)

    @cached_property
    def _spectrum(self) -> Spectrum:
        return Spectrum.of(self.rows)

    @cached_property
    def _blocks(self) -> Blocks[tuple[Rows, np.ndarray]]:
        """Each with its rows' folds."""
        # Every problem adds a score per row, and a gradient per block, to what is worked on.
        cells = max(2**19, 50 * self.rows.n_weights)
        runs = row_ranges(len(self.rows), entries_per_row(self.rows.X) + 100, cells)
        return Blocks([(self.rows.take(run), self.folds[run]) for run in runs])

    def validate(self, candidates: list[Candidate]) -> np.ndarray:
        folds, size = np.unique(self.folds), self.rows.n_weights
        if len(folds) < 2:  # One group cannot be split: nothing is learnt about any candidate.
            return np.zeros((len(candidates), len(self.rows)))
        each, left_out = candidates * len(folds), np.repeat(folds, len(candidates))

        def measure(W: np.ndarray, which: np.ndarray) -> np.ndarray:
            costs = [each[at].row_costs(self.costs) for at in which]
            return self._blocks.total(
                lambda block: _sums(block[0], W, costs, block[1] != left_out[which, None])
            )

        W = self._minimise(measure, each, np.zeros((len(each), size)), rough_tolerance(self.rows))
        W = W.reshape(len(folds), len(candidates), size)
        self._mean_of_folds.update(zip(candidates, W.mean(axis=0), strict=True))
        scores = np.empty((len(candidates), len(self.rows)))
        for fold, fits in zip(folds, W, strict=True):
            deciding = [c.deciding(w, self.costs) for c, w in zip(candidates, fits, strict=True)]
            own = np.flatnonzero(self.folds == fold)
            scores[:, own] = self.rows.take(own).scores(np.array(deciding))
        return scores

    def fit(self, winner: Candidate) -> np.ndarray:
        start = self._mean_of_folds.get(winner, np.zeros(self.rows.n_weights))
        return self.refit(winner, start, self._blocks.map(lambda block: block[0]), 1.0)

    def refit(
        self, winner: Candidate, start: np.ndarray, blocks: Blocks[Rows], inverse_rate: float
    ) -> np.ndarray:
        def measure(W: np.ndarray, which: np.ndarray) -> np.ndarray:
            return blocks.total(partial(_sums, W=W, costs=[winner.row_costs(self.costs)]))

        return self._minimise(measure, [winner], start[None], last_tolerance(len(start)))[0]

    def _minimise(
        self, measure: Measure, candidates: list[Candidate], starts: np.ndarray, tolerance: float
    ) -> np.ndarray:
        ridges = np.array([candidate.ridge for candidate in candidates], float)
        problems = RidgeProblems(measure, ridges, self._spectrum, self.fit_intercept)
        return problems.minimise(starts[:, None], tolerance)[:, 0]


def _sums(
    rows: Rows, W: np.ndarray, costs: Sequence[Costs], counted: np.ndarray | bool = True
) -> np.ndarray:
    """What `Measure` asks for, where problem p weighs its `counted` rows by costs[p]."""
    masses = {own: own.applied(rows).mass for own in set(costs)}
    weights = np.array([masses[own] for own in costs]) * counted
    losses = rows.scores(W[:, 0])
    curvature, residual = np.empty((2, *losses.shape))
    for arrays in zip(losses, [rows.y] * len(W), weights, curvature, residual, strict=True):
        logistic_loss(*arrays)
    residual *= curvature
    sums = [-rows.products(residual), curvature.sum(axis=1), losses.sum(axis=1)]
    return np.column_stack(sums)[:, None]
