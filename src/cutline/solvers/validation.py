"""Cross-validation inside the training rows, and the rule for preferring one candidate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.threads import map_in_threads
from cutline.progress import track
from cutline.solvers.rows import Rows

FOLDS = 5
SAMPLE_ROWS = 30_000

_SAMPLE_CELLS = 10_000_000
_THREADED_CELLS = 20_000
"""Below this size a fit is mostly Python, and threads only fight over the GIL."""


@dataclass(frozen=True)
class Choice:
    """A learner picked on a sample of the training rows."""

    name: str
    w: np.ndarray
    """Its weights on the sample."""
    losses: np.ndarray
    """Each sample row's weighted loss when it was left out."""
    smooth_losses: np.ndarray
    """The same under a loss with less noise, to break ties."""
    compared: dict[str, float]
    """Every candidate's cross-validated loss per unit of weight."""
    refit: Callable[[Blocks[Rows], float], np.ndarray]
    """Its weights on all rows, given how many times heavier they are than the sample."""
    further: Callable[[], "Choice"] | None = None
    """Chooses again, with the slower candidates too."""

    def thorough(self) -> "Choice":
        return self.further() if self.further else self


def rough_tolerance(rows: Rows, scores: int = 1) -> float:
    """For validation, a fit need only be much closer to its optimum than sampling noise is."""
    return max(min(rows.n_weights * scores, len(rows)) / 100, len(rows) / 20_000)


def sample_budget(columns: int) -> int:
    """How many rows to choose on. Only the winner is fitted on more."""
    return min(SAMPLE_ROWS, max(_SAMPLE_CELLS // columns, SAMPLE_ROWS // 6))


def sampling_rates(class_counts: np.ndarray, budget: int) -> np.ndarray:
    """The share of each class to sample: more of a rare one, so that there are enough of it."""
    at_least = budget / 4 / len(class_counts) / np.maximum(class_counts, 1)
    return np.minimum(np.maximum(budget / max(class_counts.sum(), 1), at_least), 1.0)


class Outclassed(Exception):
    """The first fold already shows that a rival is clearly better."""


def cross_validate(
    rows: Rows,
    folds: np.ndarray,
    fit_and_score: Callable[..., np.ndarray],
    rival: np.ndarray | None = None,
) -> np.ndarray:
    """Per candidate and row, what `fit_and_score(kept, left_out)` gave when it was left out.

    With a `rival`'s losses, the first fold runs alone and also gets its share of those, so that
    it can raise `Outclassed`.
    """
    masks = [folds == fold for fold in np.unique(folds)]
    if len(masks) < 2:  # One group cannot be split: nothing is learnt about any candidate.
        return np.zeros_like(fit_and_score(rows, rows))

    def run(left_out: np.ndarray, *to_beat: np.ndarray) -> np.ndarray:
        parts = (rows.take(np.flatnonzero(mask)) for mask in (~left_out, left_out))
        return fit_and_score(*parts, *to_beat)

    results = [] if rival is None else [run(masks[0], rival[masks[0]])]
    rest = masks[len(results) :]
    large = len(rows) * (rows.n_numeric + len(rows.widths)) > _THREADED_CELLS
    results += track((map_in_threads if large else map)(run, rest), len(rest))
    merged = np.empty((len(results[0]), len(rows)))
    for mask, result in zip(masks, results, strict=True):
        merged[:, mask] = result
    return merged


def mean_losses(names: Sequence[str], losses: np.ndarray, rows: Rows) -> dict[str, float]:
    return dict(zip(names, (losses.sum(axis=1) / rows.mass.sum()).tolist(), strict=True))


def clear_winner(losses: np.ndarray, standard_errors: float | np.ndarray) -> int:
    """Row 0 of `losses`, unless others beat it by a clear margin: then the best of those."""
    gains = losses[0] - losses
    mean, error = gains.mean(axis=1), gains.std(axis=1) / np.sqrt(gains.shape[1])
    return int(np.argmax(np.where(mean > standard_errors * error, mean, 0.0)))
