"""Many terms or many classes: logistic regression by L-BFGS, with all folds in the same passes."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cutline.blocks import Blocks
from cutline.families.candidates import Candidate, logistic_methods
from cutline.families.linear import Costing, LinearFamily
from cutline.selection.select import Trial
from cutline.solvers.losses import likelihood
from cutline.solvers.minimise import minimise, rough_tolerance
from cutline.solvers.penalty import Penalty
from cutline.solvers.quasi_newton import Spectrum
from cutline.solvers.rows import Rows

_RIDGES = (10_000, 1000, 100, 10, 1, 0.1, 0.01)
_TOLERANCE_PER_WEIGHT = 1e-4
"""Sampling noise alone moves the loss by about the number of weights."""


@dataclass(frozen=True)
class WideFamily(LinearFamily):
    _mean_of_folds: dict[Candidate, np.ndarray] = field(default_factory=dict)

    @cached_property
    def _methods(self) -> dict[str, Costing]:
        return logistic_methods(self.sample, self.fit_intercept)

    @cached_property
    def _spectrum(self) -> Spectrum:
        return Spectrum.of(self.rows)

    def trials(self) -> list[Trial]:
        """Trials of falling ridges, until the log-loss rises. The closest fit comes first."""
        rows, sample, n_scores = self.rows, self.sample, self.sample.objective.n_scores
        masses = [costing.weighed(rows).mass for costing in self._methods.values()]
        weights = np.array([mass * sample.kept(own) for mass in masses for own in sample.left_out])
        blocks = replace(rows, weights=weights.T).blocks(len(weights) * n_scores).kept()
        left_out = list(map(rows.take, sample.left_out))
        W, trials = np.zeros((len(weights), n_scores, rows.n_weights)), list[Trial]()
        weakest, strongest = 0.1 if n_scores > 1 else 0.01, max(100, 10 * rows.n_weights)
        for ridge in (ridge for ridge in _RIDGES if weakest <= ridge <= strongest):
            W = self._minimise(blocks, ridge, W, rough_tolerance(rows, n_scores))
            for method, fits in zip(self._methods, np.split(W, len(masses)), strict=True):
                candidate = Candidate(method, ridge)
                self._mean_of_folds[candidate] = fits.mean(axis=0)
                scores = map(Rows.scores, left_out, self._methods[method].deciding(fits))
                trials.append(self._trial(candidate, scores))
            trials.sort(key=lambda trial: trial.losses[1].sum())
            if trials[0].candidate.ridge > ridge:
                break
        return trials

    def _weights(self, candidate: Candidate, blocks: Blocks[Rows] | None) -> np.ndarray:
        costing, W = self._methods[candidate.method], self._mean_of_folds[candidate][None]
        for own in filter(None, (self.rows.blocks(W.shape[1]).kept(), blocks)):
            tolerance = _TOLERANCE_PER_WEIGHT * W.size
            W = self._minimise(own.map(costing.weighed), candidate.ridge, W, tolerance)
        return costing.deciding(W[0])

    def _minimise(
        self, blocks: Blocks[Rows], ridge: float, start: np.ndarray, tolerance: float
    ) -> np.ndarray:
        loss, penalty = likelihood(self.sample.objective), Penalty(ridge, self.fit_intercept)
        return minimise(blocks, loss, penalty, start, tolerance, hessian=self._spectrum).w
