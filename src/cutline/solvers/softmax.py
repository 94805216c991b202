"""The default for three or more classes: multinomial logistic regression.

Newton's method would need a Gram matrix per pair of classes, so it is fitted from gradients.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cutline.blocks import Blocks
from cutline.blocks.blas import serial_blas
from cutline.blocks.threads import map_in_threads
from cutline.kernels.losses import exponentiate
from cutline.solvers.quasi_newton import RidgeProblems, Spectrum, last_tolerance
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.validation import Choice, mean_losses, rough_tolerance

_RIDGES = (10_000, 1000, 100, 10, 1, 0.1)
_THREADED_SCORES = 50_000


@serial_blas()
def choose_softmax(
    sample: Rows,
    classes: int,
    folds: np.ndarray,
    fit_intercept: bool = True,
    scaling: Scaling | None = None,
) -> Choice:
    """The ridge falls until log-loss, which is steadier than a count of mistakes, rises."""
    scaling = scaling or Scaling.learn(sample, centred=fit_intercept)
    rows = scaling.applied(sample)
    problems = partial(RidgeProblems, spectrum=Spectrum.of(rows), fit_intercept=fit_intercept)
    trials = list(_ever_weaker_ridges(rows, classes, folds, problems))
    best = min(trials, key=lambda trial: trial.log_losses.sum())

    def fit(blocks: Blocks[Rows], start: np.ndarray) -> np.ndarray:
        def measure(W: np.ndarray, which: np.ndarray) -> np.ndarray:
            return blocks.total(partial(_sums, W=W[0]))[None]

        tolerance = last_tolerance(start.size)
        return problems(measure, np.array([best.ridge])).minimise(start[None], tolerance)[0]

    W = fit(rows.blocks(classes).kept(), best.mean_of_folds)

    def refit(blocks: Blocks[Rows], inverse_rate: float) -> np.ndarray:
        return scaling.in_original_units(fit(blocks.map(scaling.applied), W))

    compared = mean_losses(list(map(str, trials)), np.array([t.losses for t in trials]), rows)
    w = scaling.in_original_units(W)
    return Choice(str(best), w, best.losses, best.log_losses, compared, refit)


@dataclass(frozen=True)
class _Trial:
    ridge: float
    mean_of_folds: np.ndarray
    losses: np.ndarray
    log_losses: np.ndarray

    def __str__(self) -> str:
        return f"multinomial logistic, ridge {self.ridge:g}"


def _ever_weaker_ridges(
    rows: Rows, classes: int, folds: np.ndarray, problems: Callable[..., RidgeProblems]
) -> Iterator[_Trial]:
    members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    parts = [rows.take(own) for own in members]
    # One group cannot be split, and is then fitted and judged as a whole.
    others = [parts[:at] + parts[at + 1 :] or parts for at in range(len(parts))]

    def measure(W: np.ndarray, which: np.ndarray) -> np.ndarray:
        def of_fold(at: int) -> np.ndarray:
            return np.sum([_sums(part, W[at]) for part in others[which[at]]], axis=0)

        large = len(rows) * classes > _THREADED_SCORES
        return np.array(list((map_in_threads if large else map)(of_fold, range(len(W)))))

    W, least = np.zeros((len(parts), classes, rows.n_weights)), np.inf
    for ridge in (r for r in _RIDGES if r <= max(100, 2 * rows.n_weights)):
        W = problems(measure, np.full(len(W), ridge)).minimise(W, rough_tolerance(rows, classes))
        wrong, logs = np.empty((2, len(rows)))
        for own, part, weights in zip(members, parts, W, strict=True):
            chances = _chances(part, weights)
            wrong[own], logs[own] = chances.argmax(axis=0) != part.y, -np.log(chances[_truth(part)])
        yield _Trial(ridge, W.mean(axis=0), wrong * rows.mass, logs * rows.mass)
        if (total := logs @ rows.mass) > least:
            return
        least = total


def _chances(rows: Rows, W: np.ndarray) -> np.ndarray:
    """One row per class."""
    scores = rows.scores(W)
    scores -= scores.max(axis=0)
    exponentiate(scores.ravel())
    scores *= 1 / scores.sum(axis=0)
    return scores


def _truth(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Where each row's own class is among its chances."""
    return rows.y.astype(np.intp), np.arange(len(rows))


def _sums(rows: Rows, W: np.ndarray) -> np.ndarray:
    """What `quasi_newton.Measure` asks for."""
    chances, (classes, each), mass = _chances(rows, W), _truth(rows), rows.mass
    losses = np.bincount(classes, -mass * np.log(chances[classes, each]), len(W))
    slopes = chances * mass
    curvature = slopes.sum(axis=1) - np.vecdot(slopes, chances)
    slopes[classes, each] -= mass
    return np.column_stack([rows.products(slopes), curvature, losses])
