"""A noisy target is a distribution P(y | x): a mean that can be learnt, and noise that cannot."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.progress import track
from cutline.report.colours import BLUE, GREEN, RED
from cutline.solvers.rows import Rows

_INPUTS = np.linspace(-1, 1, 21)
_CHANCES = expit(4 * (_INPUTS - 0.15))
_FLOOR = np.minimum(_CHANCES, 1 - _CHANCES).mean()


def _sample(rng: np.random.Generator, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Which input each point has, and its label."""
    which = rng.integers(len(_INPUTS), size=points)
    return which, np.where(rng.random(points) < _CHANCES[which], 1.0, -1.0)


def _true_errors(rng: np.random.Generator, points: int) -> np.ndarray:
    """E_out, exactly, of a line and of a table that holds each input's commoner label."""
    which, y = _sample(rng, points)
    line = plane.linear(plane.regress(Rows(_INPUTS[which, None], y)))(_INPUTS[:, None])
    accepts = np.array([line, np.bincount(which, y, len(_INPUTS))]) > 0
    return np.where(accepts, 1 - _CHANCES, _CHANCES).mean(axis=1)


def run(rng: np.random.Generator, runs: int = 200, points: int = 2000) -> Lesson:
    sizes = np.unique(np.geomspace(min(10, points), points, 9).round().astype(int))
    errors = np.array(
        [
            np.mean([_true_errors(rng, n) for _ in range(runs)], axis=0)
            for n in track(sizes, len(sizes))
        ]
    )
    which, y = _sample(rng, points)
    seen = np.unique(which)
    means = np.bincount(which, y)[seen] / np.bincount(which)[seen]
    jitter = rng.uniform(-1, 1, (2, min(points, 400))) * [[0.015], [0.09]]
    dots = Rows((np.array([_INPUTS[which], y])[:, :400] + jitter).T, y[:400])

    gap = np.abs(means - (2 * _CHANCES[seen] - 1)).mean()
    results = [
        Result("floor", "The floor", _FLOOR, "the mean of min(P, 1 - P)"),
        Result("e_out", "E_out of a line", errors[-1, 0], "never below the floor"),
        Result("e_out_table", "E_out of a table of inputs", errors[-1, 1], "never below the floor"),
        Result("gap", "Sample's mean of y less the target", gap, "falls like 1 / sqrt(N)"),
    ]
    return Lesson(
        f"A noisy target, seen at {points:,} points",
        results,
        partial(_draw, dots, seen, means, sizes, errors),
    )


def _draw(
    dots: Rows,
    seen: np.ndarray,
    means: np.ndarray,
    sizes: np.ndarray,
    errors: np.ndarray,
    figure: Any,
) -> None:
    left, right = figure.subplots(1, 2)
    plane.draw_points(left, dots.X, dots.y)
    left.plot(_INPUTS, 2 * _CHANCES - 1, color=GREEN, linewidth=2.5, label="target: the mean of y")
    left.plot(_INPUTS[seen], means, "s", color="black", label="mean in the sample")
    left.set(xlabel="x", ylabel="y", yticks=[-1, 0, 1], title="Equal inputs, different outputs")
    chance = left.secondary_yaxis(
        "right", functions=(lambda mean: (mean + 1) / 2, lambda p: 2 * p - 1)
    )
    chance.set(ylabel="P(y = +1 | x)", yticks=[0, 0.5, 1])
    plane.legend_below(figure, left)
    right.semilogx(sizes, errors[:, 1], "o-", color=RED, label="a table of inputs")
    right.semilogx(sizes, errors[:, 0], "o-", color=BLUE, label="a line")
    right.axhline(_FLOOR, color="black", linestyle="--", label="the floor")
    right.set(
        xlabel="training points",
        ylabel="E_out",
        ylim=(0, None),
        title="No learner passes the floor",
    )
    right.xaxis.set_major_formatter("{x:,.0f}")
    right.legend()
