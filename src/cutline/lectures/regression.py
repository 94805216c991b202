"""Least squares learns in one step, and gives the perceptron a good start."""

from typing import Any

import numpy as np

from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.progress import track
from cutline.report.colours import BLUE, GREEN, GREY, RED
from cutline.solvers.rows import Rows

_SHOWN_POINTS = 25
_POINTS_FOR_A_START = 10
"""As in the homework. On many points, the first update undoes the good start."""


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

    def draw(figure: Any) -> None:
        figure.set_figheight(5.2)
        _draw_line(figure.add_subplot(1, 3, 1), Rows(X[:, :1], 0.7 * X[:, 0] + noise))
        _draw_plane(figure.add_subplot(1, 3, 2, projection="3d"), Rows(X, X @ [0.7, 0.4] + noise))
        axes = figure.add_subplot(1, 3, 3)
        plane.square(axes, "As a classifier")
        plane.draw_points(axes, train.X, train.y)
        plane.draw_boundary(axes, plane.linear(target), GREY, "target", "--")
        plane.draw_boundary(axes, plane.linear(plane.regress(train)), GREEN, "least squares")
        axes.plot([], [], color=RED, label="residual")
        plane.legend_below(figure, axes)

    results = [
        Result(
            "e_in", "As a classifier: E_in", e_in, "above 0: it minimises squares, not mistakes"
        ),
        Result("e_out", "  E_out", e_out, "close to E_in"),
        Result(
            "updates_from_zero",
            f"Perceptron updates on {min(points, _POINTS_FOR_A_START)} points: from zero",
            from_zero,
        ),
        Result("updates_from_regression", "  from least squares", from_regression),
    ]
    return Lesson("Least squares, by the pseudo-inverse", results, draw)


def _draw_line(axes: Any, rows: Rows) -> None:
    w = plane.regress(rows)
    axes.vlines(rows.X[:, 0], rows.y, rows.scores(w), color=RED)
    axes.plot(rows.X[:, 0], rows.y, "o", color=BLUE)
    axes.axline((0, w[1]), slope=w[0], color=GREEN, linewidth=2.5)
    axes.set(xlabel="x", ylabel="y", title="A line", box_aspect=1, xticks=[-1, 0, 1])


def _draw_plane(axes: Any, rows: Rows) -> None:
    w, corners = plane.regress(rows), np.meshgrid([-1, 1], [-1, 1])
    axes.plot_surface(
        *corners, w[0] * corners[0] + w[1] * corners[1] + w[2], color=GREEN, alpha=0.25
    )
    for (a, b), y, fitted in zip(rows.X, rows.y, rows.scores(w), strict=True):
        axes.plot([a, a], [b, b], [y, fitted], color=RED)
    axes.scatter(*rows.X.T, rows.y, color=BLUE, depthshade=False)
    axes.set(title="A plane", xticks=[], yticks=[], zticks=[])
    axes.view_init(18, -65)
