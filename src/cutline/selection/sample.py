"""The sample of training rows on which models are compared, and its folds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from cutline.blocks.threads import map_in_threads
from cutline.objectives import Objective
from cutline.progress import track
from cutline.solvers.rows import Rows

R = TypeVar("R")

FOLDS = 5
SAMPLE_ROWS = 30_000

_SAMPLE_CELLS = 10_000_000
_THREADED_CELLS = 20_000
"""Below this size a fit is mostly Python, and threads only fight over the GIL."""


def sample_budget(columns: int) -> int:
    """How many rows to choose on. Only the winner is fitted on more."""
    return min(SAMPLE_ROWS, max(_SAMPLE_CELLS // columns, SAMPLE_ROWS // 6))


def sampling_rates(class_counts: np.ndarray, budget: int) -> np.ndarray:
    """The share of each class to sample: more of a rare one, so that there are enough of it."""
    at_least = budget / 4 / len(class_counts) / np.maximum(class_counts, 1)
    return np.minimum(np.maximum(budget / max(class_counts.sum(), 1), at_least), 1.0)


@dataclass(frozen=True)
class TrainingFit:
    """How a model does without validation, which can rule it out but not in."""

    loss: float
    """The smooth loss on the sample."""
    expected: float
    """The same on new rows, by Akaike's estimate."""
    lines: float


@dataclass(frozen=True)
class Sample:
    """What all families share of the sampled rows. Each encodes the inputs in its own way."""

    objective: Objective
    y: np.ndarray
    weights: np.ndarray | None
    """They make up for the uneven rates of sampling, too."""
    fold: np.ndarray
    inverse_rate: float
    """The weight of all training rows over that of the sample."""
    is_all: bool = True
    """Whether it has every training row."""
    enough: int = SAMPLE_ROWS
    """Folds are left out in turn until this many rows have been."""

    @classmethod
    def drawn(
        cls,
        objective: Objective,
        rows: Rows,
        classes: np.ndarray,
        rates: np.ndarray,
        cases: np.ndarray,
    ) -> "Sample":
        """The sample of rows that were drawn at their classes' rates.

        Folds are dealt in the order of the random `cases`.
        """
        if np.ptp(rates):
            rows = rows.weighted((rates.max() / rates)[classes])
        fold = np.unique(cases, return_inverse=True)[1] % FOLDS
        return cls(objective, rows.y, rows.weights, fold, float(1 / rates.max()), rates.min() == 1)

    def weighing(self, rows: Rows) -> Rows:
        """The sample's rows, however they are encoded, with its weights."""
        return replace(rows, weights=self.weights)

    @cached_property
    def mass(self) -> np.ndarray:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @cached_property
    def left_out(self) -> list[np.ndarray]:
        """Each fold's rows. One group cannot be split, and then nothing is learnt of any model."""
        folds = [np.flatnonzero(self.fold == fold) for fold in np.unique(self.fold)]
        needed = -(-self.enough * FOLDS // len(self.y))
        return folds[:needed] if len(folds) > 1 else [np.arange(0)]

    def kept(self, left_out: np.ndarray) -> np.ndarray:
        """A mask of the other rows."""
        mask = np.ones(len(self.y), bool)
        mask[left_out] = False
        return mask

    def per_fold(self, rows: Rows, work: Callable[[Rows, Rows], R]) -> list[R]:
        """The result of `work(kept, left_out)` for each fold of these rows."""

        def run(own: np.ndarray) -> R:
            return work(rows.take(np.flatnonzero(self.kept(own))), rows.take(own))

        is_large = len(rows) * (rows.n_numeric + len(rows.widths)) > _THREADED_CELLS
        results = (map_in_threads if is_large else map)(run, self.left_out)
        return list(track(results, len(self.left_out)))

    def training_fit(self, scores: np.ndarray, weights: float, lines: float) -> TrainingFit:
        """How a model with this many weights did, given its scores on its training rows."""
        loss = self.mass @ self.objective.smooth_losses(self.y, np.atleast_2d(scores))
        costs = self.mass * self.objective.row_costs(self.y)
        per_weight = (
            costs @ costs / costs.sum() if self.objective.n_labels else 2 * loss / len(costs)
        )
        return TrainingFit(loss, loss + weights * per_weight, lines)

    def losses(self, scores: Iterable[np.ndarray]) -> np.ndarray:
        """Each row's weighted loss, and below it the smooth one, given each fold's scores."""
        losses = np.zeros((2, len(self.y)))
        for own, given in zip(self.left_out, scores, strict=True):
            y, given = self.y[own], np.atleast_2d(given)
            losses[:, own] = self.objective.losses(y, given), self.objective.smooth_losses(y, given)
        return losses * self.mass
