"""The perceptron always finds a separating line, and that line is close to the target."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.progress import track
from cutline.report.colours import GREEN, GREY
from cutline.solvers.rows import Rows

_MOST_FRAMES = 40


def run(rng: np.random.Generator, runs: int = 1000, points: int = 100) -> Lesson:
    updates, disagreement = np.empty((2, runs))
    for at in track(range(runs), runs):
        target, train, test = plane.separable_problem(rng, points)
        found = plane.until_separated(train, np.zeros(3), rng, trace=at == 0)
        updates[at], disagreement[at] = found.updates, plane.error_rate(found.W[0], test)
        if found.history is not None:
            example, path = (target, train), found.history[:, 0]

    def draw(figure: Any) -> None:
        left, right = figure.subplots(1, 2)
        _draw_step(left, *example, path, len(path) - 1)
        right.hist(np.maximum(updates, 1), np.geomspace(0.9, updates.max() + 2, 25))
        right.set(
            xscale="log",
            xlabel="updates until no point is wrong",
            ylabel="runs",
            title=f"{runs:,} random targets",
        )
        right.xaxis.set_major_formatter("{x:,.0f}")
        right.xaxis.set_minor_formatter("")
        plane.legend_below(figure, left)

    def animate(figure: Any) -> Iterator[None]:
        axes = figure.subplots()
        for step in np.unique(np.geomspace(1, len(path) - 1, _MOST_FRAMES).round().astype(int)):
            axes.clear()
            _draw_step(axes, *example, path, step)
            yield

    results = [
        Result("updates", "Mean updates", updates.mean(), "finite: at most (radius / margin)^2"),
        Result("median_updates", "Median updates", float(np.median(updates))),
        Result(
            "disagreement", "Disagreement with the target", disagreement.mean(), "falls like 1 / N"
        ),
    ]
    return Lesson(f"The perceptron on {points:,} separable points", results, draw, animate)


def _draw_step(axes: Any, target: np.ndarray, train: Rows, path: np.ndarray, step: int) -> None:
    wrong = round(plane.error_rate(path[step], train) * len(train))
    plane.square(axes, f"Update {step:,}: {wrong:,} wrong")
    plane.draw_points(axes, train.X, train.y)
    plane.draw_boundary(axes, plane.linear(target), GREY, "target", "--")
    plane.draw_boundary(axes, plane.linear(path[step]), GREEN, "perceptron")
