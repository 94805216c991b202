"""A noisy target is a distribution P(y | x): a mean that can be learnt, and noise that cannot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from cutline.lectures import plane, real_noise
from cutline.lectures.drawing import E_OUT, counted, legend_below, size_ticks
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import BLUE, GREEN, RED
from cutline.solvers.rows import Rows

_INPUTS = np.linspace(-1, 1, 21)
_CHANCES = expit(4 * (_INPUTS - 0.15))
_FLOOR = np.minimum(_CHANCES, 1 - _CHANCES).mean()
_MOST_DOTS = 400


@dataclass(frozen=True)
class _Found:
    dots: Rows
    seen: np.ndarray
    """The inputs that the sample has."""
    means: np.ndarray
    """The mean of y at each of those."""
    sizes: np.ndarray
    errors: np.ndarray
    """For each size, the mean of `_true_errors`."""
    real: real_noise.RealNoise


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


def run(
    rng: np.random.Generator, runs: int = 200, points: int = 2000, sigma: float = 0.3
) -> Lesson:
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
    jitter = rng.uniform(-1, 1, (2, min(points, _MOST_DOTS))) * [[0.015], [0.09]]
    dots = Rows((np.array([_INPUTS[which], y])[:, :_MOST_DOTS] + jitter).T, y[:_MOST_DOTS])
    real = real_noise.simulate(rng, _INPUTS, sizes, sigma, runs)

    gap = np.abs(means - (2 * _CHANCES[seen] - 1)).mean()
    results = [
        Result("floor", "y = +1 or -1: the floor", _FLOOR, "the mean of min(P, 1 - P)"),
        Result("e_out", "  E_out of a line", errors[-1, 0], "never below the floor"),
        Result(
            "e_out_table", "  E_out of a table of inputs", errors[-1, 1], "never below the floor"
        ),
        Result("gap", "  sample's mean of y less the target", gap, "falls like 1 / sqrt(N)"),
        *real_noise.results(real),
    ]
    found = _Found(dots, seen, means, sizes, errors, real)
    return Lesson(f"A noisy target, seen at {counted(points, 'point')}", results, SLIDES, found)


def _draw_sample(axes: Any, found: _Found) -> None:
    plane.draw_points(axes, found.dots.X, found.dots.y)
    axes.plot(
        _INPUTS, 2 * _CHANCES - 1, color=GREEN, linewidth=2.5, label="target: the mean of $y$"
    )
    axes.plot(_INPUTS[found.seen], found.means, "s", color="black", label="mean in the sample")
    axes.set(xticks=[-1, 0, 1], yticks=[-1, 0, 1], title="Equal inputs, different outputs")
    axes.set(xlabel="$x$", ylabel="$y$, with the dots spread a little")
    chance = axes.secondary_yaxis(
        "right", functions=(lambda mean: (mean + 1) / 2, lambda p: 2 * p - 1)
    )
    chance.set(ylabel=r"$P(y = +1 \mid x)$", yticks=[0, 0.5, 1])


def _draw_errors(axes: Any, found: _Found) -> None:
    line, lookup = found.errors.T
    axes.semilogx(found.sizes, lookup, "o-", color=RED, label="each input's commoner label")
    axes.semilogx(found.sizes, line, "s-", color=BLUE, label="a least-squares line")
    axes.axhline(_FLOOR, color="black", linestyle="--", label="the floor: the best possible")
    axes.set(ylabel=f"error rate, {E_OUT}")
    axes.set(ylim=(0, 1.1 * found.errors.max()), title="No learner passes the floor")
    size_ticks(axes, found.sizes)


def _draw_labels(found: _Found, figure: Any) -> None:
    left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
    _draw_sample(left, found)
    _draw_errors(right, found)
    legend_below(figure, left, right, columns=4)


def _draw_real(found: _Found, figure: Any) -> None:
    real_noise.draw(found.real, figure)


SLIDES: Slides = {"binary": _draw_labels, "real": _draw_real}
