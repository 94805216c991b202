"""Choose among families of models, and within one, by cross-validation on the sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.selection.sample import Sample
from cutline.solvers.rows import Rows
from cutline.terms.kinds import Term

_CHEAPER, _CLOSER = 1.5, 1.0
"""The standard errors by which a loss, or else a smooth loss, must fall to count as a gain.

A longer rule must gain twice as many.
"""

AllRows = Callable[[Sequence[Term]], Blocks[Rows]]
"""Every training row, under any terms."""


@dataclass(frozen=True)
class Trial:
    """One candidate of a family, and how it did on rows that were left out."""

    candidate: Any
    """Its settings, which print as its name."""
    lines: float
    losses: np.ndarray
    """As `Sample.losses` gives them."""


@dataclass(frozen=True)
class Model:
    terms: Sequence[Term]
    w: np.ndarray
    """One weight vector, or one per class when there are more than two."""
    features: str
    learner: str
    compared: dict[str, float] = field(default_factory=dict)
    """Every candidate's cross-validated loss per unit of weight."""
    gives_log_odds: bool = False
    """Whether it is a classifier that was fitted by likelihood."""


class Family(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def only_choice(self) -> Any:
        """Its candidate if it has just one, which then needs no validation unless it has rivals."""

    def trials(self) -> list[Trial]:
        """A path of candidates, with the one to prefer on a tie first."""

    def further_trials(self) -> list[Trial]:
        """Slow candidates, which are tried only if this family wins."""

    def gives_log_odds(self, candidate: Any) -> bool:
        """Whether it is a classifier that is fitted by likelihood."""

    def fit(self, candidate: Any, all_rows: AllRows) -> tuple[Sequence[Term], np.ndarray]:
        """The terms and weights, on all training rows."""


@serial_blas()
def select(families: Sequence[Family], sample: Sample, all_rows: AllRows) -> Model:
    """The fitted model of the shortest family's first candidate, or of a clearly better one."""
    if len(families) == 1 and (candidate := families[0].only_choice):
        return _fitted(families[0], candidate, all_rows, {})
    paths, tested = [family.trials() for family in families], np.concatenate(sample.left_out)
    finalists = [path[_preferred(path)] for path in paths]
    order = np.argsort([trial.lines for trial in finalists], kind="stable")
    best = order[_preferred([finalists[at] for at in order])]
    paths[best] += families[best].further_trials()
    candidate = paths[best][_preferred(paths[best])].candidate
    compared = {
        f"{family.name}: {trial.candidate}": float(
            trial.losses[0].sum() / (sample.mass[tested].sum() or 1)
        )
        for family, path in zip(families, paths, strict=True)
        for trial in path
    }
    return _fitted(families[best], candidate, all_rows, compared)


def _fitted(family: Family, candidate: Any, all_rows: AllRows, compared: dict[str, float]) -> Model:
    terms, w = family.fit(candidate, all_rows)
    return Model(terms, w, family.name, str(candidate), compared, family.gives_log_odds(candidate))


def _preferred(trials: Sequence[Trial]) -> int:
    """The first, unless another is clearly cheaper, or clearly closer and not clearly dearer."""
    losses, smooth = np.stack([trial.losses for trial in trials], axis=1)
    demands = np.array([1 + (trial.lines > trials[0].lines) for trial in trials])
    if cheaper := _clear_winner(losses, _CHEAPER * demands):
        return cheaper
    closer = _clear_winner(smooth, _CLOSER * demands)
    return 0 if _clear_winner(losses[[closer, 0]], _CHEAPER) else closer


def _clear_winner(losses: np.ndarray, standard_errors: float | np.ndarray) -> int:
    """Row 0 of `losses`, unless others beat it by a clear margin: then the best of those."""
    gains = losses[0] - losses
    mean, error = gains.mean(axis=1), gains.std(axis=1) / np.sqrt(gains.shape[1])
    return int(np.argmax(np.where(mean > standard_errors * error, mean, 0.0)))
