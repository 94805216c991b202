"""Least squares learns in one step, and gives the perceptron a good start."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.lectures import fits, plane
from cutline.lectures.drawing import counted, legend_below
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import GREEN, GREY
from cutline.solvers.rows import Rows

_SHOWN_POINTS = 25
_POINTS_FOR_A_START = 10
"""As in the homework. On many points, the first update undoes the good start."""


@dataclass(frozen=True)
class _Found:
    line: Rows
    flat: Rows
    target: np.ndarray
    train: Rows


def _trial(rng: np.random.Generator, points: int) -> tuple[float, ...]:
    _, train, test = plane.separable_problem(rng, points)
    w = plane.regress(train)
    few = train.take(slice(_POINTS_FOR_A_START))
    starts = (np.zeros(3), plane.regress(few))
    updates = (plane.until_separated(few, start, rng).updates for start in starts)
    return plane.error_rate(w, train), plane.error_rate(w, test), *updates


def run(rng: np.random.Generator, runs: int = 1000, points: int = 100) -> Lesson:
    e_in, e_out, from_zero, from_regression = np.mean(
        [_trial(rng, points) for _ in track(range(runs), runs)], axis=0
    )
    target, train, _ = plane.separable_problem(rng, points)
    X = plane.uniform_points(rng, _SHOWN_POINTS)
    noise = rng.normal(0, 0.3, _SHOWN_POINTS)
    line, flat = Rows(X[:, :1], 0.7 * X[:, 0] + noise), Rows(X, X @ [0.7, 0.4] + noise)

    few = counted(min(points, _POINTS_FOR_A_START), "point")
    results = [
        Result(
            "e_in", "As a classifier: E_in", e_in, "above 0: it minimises squares, not mistakes"
        ),
        Result("e_out", "  E_out", e_out, "close to E_in"),
        Result(
            "updates_from_zero",
            f"Perceptron updates on {few}: from zero",
            from_zero,
        ),
        Result("updates_from_regression", "  from least squares", from_regression),
    ]
    found = _Found(line, flat, target, train)
    return Lesson("Least squares, by the pseudo-inverse", results, SLIDES, found)


def _draw(found: _Found, figure: Any) -> None:
    grid = figure.add_gridspec(1, 3, width_ratios=[4, 5.5, 4], wspace=0.08)
    left, right = figure.add_subplot(grid[0]), figure.add_subplot(grid[2])
    middle = figure.add_subplot(grid[1], projection="3d")
    fits.draw_line(left, found.line, plane.regress(found.line), ["$x$", "$y$"])
    left.set(title="A line", box_aspect=1, xticks=[-1, 0, 1])
    fits.draw_plane(middle, found.flat, plane.regress(found.flat), ["$x_1$", "$x_2$", "$y$"])
    middle.set_title("A plane", loc="center", y=0.89)
    plane.square(right, "As a classifier")
    plane.draw_points(right, found.train.X, found.train.y)
    plane.draw_boundary(right, plane.linear(found.target), GREY, "target", "--")
    plane.draw_boundary(right, plane.linear(plane.regress(found.train)), GREEN, "least squares")
    legend_below(figure, left, right)


SLIDES: Slides = {"fits": _draw}
