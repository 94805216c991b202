"""A rule that is linear in its weights need not be linear in its inputs."""

from functools import partial
from typing import Any

import numpy as np

from cutline.arguments import parse_rate
from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.progress import track
from cutline.report.colours import GREEN, GREY
from cutline.solvers.rows import Rows


def _target(X: np.ndarray) -> np.ndarray:
    return X[:, 0] ** 2 + X[:, 1] ** 2 - 0.6


def _sample(rng: np.random.Generator, points: int, noise: float) -> Rows:
    X = plane.uniform_points(rng, points)
    return Rows(X, plane.flipped(plane.signs(_target(X)), noise, rng))


def _quadratic(rows: Rows) -> Rows:
    return Rows(np.column_stack([rows.X, rows.X[:, 0] * rows.X[:, 1], rows.X**2]), rows.y)


def _trial(rng: np.random.Generator, points: int, noise: float) -> list[float]:
    train, test = _sample(rng, points, noise), _sample(rng, plane.TEST_POINTS, noise)
    w = plane.regress(_quadratic(train))
    errors = (plane.error_rate(w, _quadratic(rows)) for rows in (train, test))
    return [plane.error_rate(plane.regress(train), train), *errors, w[-1], *w[:-1]]


def run(
    rng: np.random.Generator, runs: int = 1000, points: int = 1000, noise: float = 0.1
) -> Lesson:
    noise = parse_rate(noise, "--noise", allow_zero=True)
    means = np.mean([_trial(rng, points, noise) for _ in track(range(runs), runs)], axis=0).tolist()
    shown = _sample(rng, min(points, 300), noise)

    results = [
        Result("e_in_linear", "A line: E_in", means[0], "about 0.5, a coin's"),
        Result("e_in", "Quadratic terms: E_in", means[1]),
        Result("e_out", "  E_out", means[2], f"at least {noise:g}, the noise"),
        Result(
            "weights",
            "  weights of 1, x1, x2, x1 x2, x1^2, x2^2",
            means[3:],
            "like -0.6, 0, 0, 0, 1, 1",
        ),
    ]
    return Lesson(
        f"A circular target, with {noise:.0%} of labels flipped", results, partial(_draw, shown)
    )


def _draw(shown: Rows, figure: Any) -> None:
    figure.set_figheight(5.2)
    before, squared, after = figure.subplots(1, 3)
    line = plane.linear(plane.regress(Rows(shown.X**2, shown.y)))
    plane.square(before, "No line separates them")
    plane.square(after, "The line, mapped back")
    squared.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 1], yticks=[0, 1], aspect="equal")
    squared.set(xlabel="x\u2081\u00b2", ylabel="x\u2082\u00b2", title="After squaring")
    for axes, X in ((before, shown.X), (squared, shown.X**2), (after, shown.X)):
        plane.draw_points(axes, X, shown.y)
    plane.draw_boundary(squared, line, GREEN, "least squares")
    plane.draw_boundary(after, _target, GREY, "target", "--")
    plane.draw_boundary(after, lambda X: line(X**2), GREEN, "least squares")
    plane.legend_below(figure, after)
