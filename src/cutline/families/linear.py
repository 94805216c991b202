"""What the families with fixed terms share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.blocks import Blocks
from cutline.objectives import Objective, TwoClasses
from cutline.selection.sample import Sample, TrainingFit
from cutline.selection.select import AllRows, Trial
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.terms.kinds import Term


@dataclass(frozen=True)
class LinearFamily:
    """Weights for fixed terms, fitted on standardised columns."""

    name: str
    terms: Sequence[Term]
    sample: Sample
    raw: Rows
    """The sample under these terms."""
    scaling: Scaling
    fit_intercept: bool = True

    @cached_property
    def rows(self) -> Rows:
        return self.scaling.applied(self.raw)

    only_choice = None

    def training_fit(self) -> TrainingFit:
        """A first candidate's fit, or if that is slow, one that rules nothing out."""
        return TrainingFit(0.0, np.inf, self.rows.n_weights - 1)

    def _training_fit(self, w: np.ndarray) -> TrainingFit:
        return self.sample.training_fit(self.rows.scores(w), len(w), len(w) - 1)

    def trials(self) -> list[Trial]:
        raise NotImplementedError

    def further_trials(self) -> list[Trial]:
        return []

    def gives_log_odds(self, candidate: Any) -> bool:
        return bool(self.sample.objective.n_labels) and candidate.is_convex

    def fit(self, candidate: Any, all_rows: AllRows) -> tuple[Sequence[Term], np.ndarray]:
        blocks = None if self.sample.is_all else all_rows(self.terms).map(self.scaling.applied)
        return self.terms, self.scaling.in_original_units(self._weights(candidate, blocks))

    def _weights(self, candidate: Any, blocks: Blocks[Rows] | None) -> np.ndarray:
        """A candidate's weights in standard units, on these rows or else on the sample."""
        raise NotImplementedError

    def _trial(self, candidate: object, scores: Iterable[np.ndarray]) -> Trial:
        return Trial(candidate, self.rows.n_weights - 1, self.sample.losses(scores))


@dataclass(frozen=True)
class Costing:
    """How a fit allows for costs: partly by weighing rows, and the rest in its intercept."""

    weights: Objective
    shift: float

    @classmethod
    def of(cls, sample: Sample, in_weights: float) -> "Costing":
        """Rows are weighed by their costs to this power, in a unit that keeps a ridge's meaning."""
        costs = sample.objective
        if not isinstance(costs, TwoClasses):
            return cls(costs, 0.0)
        unit = np.average(costs.row_costs(sample.y) ** in_weights, weights=sample.mass)
        weights = TwoClasses(2, *costs.mistake_costs**in_weights / unit)
        return cls(weights, (1 - in_weights) * costs.log_odds)

    def weighed(self, rows: Rows) -> Rows:
        return rows.weighted(self.weights.row_costs(rows.y))

    def deciding(self, w: np.ndarray) -> np.ndarray:
        """The weights whose sign decides."""
        return np.concatenate([w[..., :-1], w[..., -1:] + self.shift], axis=-1)
