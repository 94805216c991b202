"""A rule that is linear in its weights need not be linear in its inputs."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline.arguments import parse_rate
from cutline.figures import percent
from cutline.lectures import plane
from cutline.lectures.drawing import caption, heading, legend_below
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import GREEN
from cutline.solvers.rows import Rows

_TERMS = {"1": -0.6, "x1": 0, "x2": 0, "x1 x2": 0, "x1^2": 1, "x2^2": 1}
"""The target's weight for each."""

_CIRCLE = f"${_TERMS['1']} + x_1^2 + x_2^2$"
_MOST_SHOWN = 200


@dataclass(frozen=True)
class _Case:
    """A sample, and the line that was learnt from its squared inputs."""

    name: str
    rows: Rows
    w: np.ndarray


def _target(X: np.ndarray) -> np.ndarray:
    return X[:, 0] ** 2 + X[:, 1] ** 2 + _TERMS["1"]


def _sample(rng: np.random.Generator, points: int, noise: float) -> Rows:
    X = plane.uniform_points(rng, points)
    return Rows(X, plane.flipped(plane.signs(_target(X)), noise, rng))


def _quadratic(rows: Rows) -> Rows:
    return Rows(np.column_stack([rows.X, rows.X[:, 0] * rows.X[:, 1], rows.X**2]), rows.y)


def _squared(rows: Rows) -> Rows:
    return Rows(rows.X**2, rows.y)


def _cases(rng: np.random.Generator, points: int, noise: float) -> list[_Case]:
    """Without noise the perceptron separates the squares. Least squares need not."""
    noisy, clean = (_sample(rng, min(points, _MOST_SHOWN), share) for share in (noise, 0))
    separating = plane.until_separated(_squared(clean), np.zeros(3), rng).W[0]
    fitted = plane.regress(_squared(noisy))
    return [
        _Case("No noise: the perceptron", clean, separating),
        _Case(f"{percent(noise)} flipped: least squares", noisy, fitted),
    ]


def _like_the_targets(weights: list[float]) -> list[float]:
    """The same boundary, with the squares' weights (the last two) at a mean size of 1."""
    return np.divide(weights, np.abs(weights[-2:]).mean() or 1).tolist()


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
    cases, weights = _cases(rng, points, noise), means[3:]
    separated = plane.error_rate(cases[0].w, _squared(cases[0].rows))
    targets = {term: f"{weight:g}" for term, weight in _TERMS.items()}
    scaled = _like_the_targets(weights)

    results = [
        Result("e_in_linear", "A line: E_in", means[0], "about 0.5, a coin's"),
        Result("e_in", "Quadratic terms: E_in", means[1]),
        Result("e_out", "  E_out", means[2], f"at least {min(noise, 1 - noise):g}, the noise"),
        Result("weights", "  weights", weights, "the target's, up to scale"),
        Result(
            "weights_scaled", "The same weights, rescaled", scaled, "near the target's:", targets
        ),
        Result(
            "e_in_separable", "No noise, perceptron: E_in", separated, "0: the squares separate"
        ),
    ]
    title = f"A circular target, with {percent(noise)} of labels flipped"
    return Lesson(title, results, SLIDES, cases)


def _draw_case(panels: Any, case: _Case) -> None:
    (before, squared, after), X, line = panels, case.rows.X, plane.linear(case.w)
    plane.square(before, r"Inputs, in $\mathcal{X}$")
    plane.square(after, r"The line, back in $\mathcal{X}$")
    squared.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 1], yticks=[0, 1], aspect="equal")
    squared.set(xlabel="$z_1 = x_1^2$", ylabel="$z_2 = x_2^2$", title=r"Squared, in $\mathcal{Z}$")
    for axes, places in ((before, X), (squared, X**2), (after, X)):
        plane.draw_points(axes, places, case.rows.y, size=16)
    plane.draw_boundary(squared, line, GREEN, "learnt", width=3.5)
    plane.draw_boundary(after, lambda X: line(X**2), GREEN, "learnt", width=3.5)
    plane.draw_boundary(after, _target, "black", f"target: {_CIRCLE}", "--", 1.5)


def _formulas(case: _Case) -> list[str]:
    """The score as it was learnt, and rescaled."""
    weights = np.roll(case.w, 1).tolist()
    return [
        rf"${constant:.2f} {first:+.2f}\,x_1^2 {second:+.2f}\,x_2^2$"
        for constant, first, second in (weights, _like_the_targets(weights))
    ]


def _draw_both(cases: list[_Case], figure: Any) -> None:
    heading(figure, "A circle is a line in the squared inputs")
    grid = figure.subplots(2, 4, width_ratios=[3.5, 3, 3, 3], gridspec_kw={"wspace": 0.08})
    for (label, *panels), case in zip(grid, cases, strict=True):
        _draw_case(panels, case)
        learnt, rescaled = _formulas(case)
        label.text(0, 0.85, case.name, fontweight="bold", fontsize=14)
        label.text(0, 0.7, f"learns\n{learnt}\nwhich, up to scale, is\n{rescaled}", va="top")
        label.set_axis_off()
    for axes in grid[1]:
        axes.set_title("")
    legend_below(figure, grid[0, -1])


def _draw_one(which: int, cases: list[_Case], figure: Any) -> None:
    case, (above, below) = cases[which], figure.subfigures(2, height_ratios=[6, 1])
    heading(figure, f"A circle is a line in the squared inputs. {case.name}")
    _draw_case(panels := above.subplots(1, 3, gridspec_kw={"wspace": 0.06}), case)
    legend_below(above, panels[-1])
    learnt, rescaled = _formulas(case)
    caption(
        below,
        f"Learnt: {learnt}. Only its sign counts, so weights match up to scale.\n"
        f"Rescaled: {rescaled}.",
    )


SLIDES: Slides = {
    "both": _draw_both,
    "separable": partial(_draw_one, 0),
    "noisy": partial(_draw_one, 1),
}
