"""Points in the square [-1, 1]^2: the set-ups and drawings that several lectures share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cutline.report.colours import BLUE, RED
from cutline.solvers.least_squares.by_passes import least_squares
from cutline.solvers.perceptron import Run
from cutline.solvers.pocket import pocket
from cutline.solvers.rows import Rows

TEST_POINTS = 2000

Score = Callable[[np.ndarray], np.ndarray]

_MOST_DOTS = 1000


def uniform_points(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.uniform(-1, 1, (count, 2))


def linear(w: np.ndarray) -> Score:
    return lambda X: X @ w[:-1] + w[-1]


def signs(scores: np.ndarray) -> np.ndarray:
    return np.where(scores > 0, 1.0, -1.0)


def error_rate(w: np.ndarray, rows: Rows) -> float:
    return float(np.mean(signs(rows.scores(w)) != rows.y))


def separable_problem(rng: np.random.Generator, points: int) -> tuple[np.ndarray, Rows, Rows]:
    """A target line through two random points, with training and test points that it labels."""
    ends = np.column_stack([uniform_points(rng, 2), np.ones(2)])
    target = np.cross(*ends)
    train, test = (uniform_points(rng, count) for count in (points, TEST_POINTS))
    return (
        target,
        Rows(train, signs(linear(target)(train))),
        Rows(test, signs(linear(target)(test))),
    )


def flipped(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    return np.where(rng.permutation(len(labels)) < round(share * len(labels)), -labels, labels)


def regress(rows: Rows) -> np.ndarray:
    return least_squares(rows.blocks(), digits=8).w[0]


def until_separated(
    rows: Rows, start: np.ndarray, rng: np.random.Generator, trace: bool = False
) -> Run:
    """The course's perceptron updates on a random wrong point, as the pocket algorithm does."""
    return pocket(rows, start[None], 5_000_000, rng, trace=trace)


def draw_points(
    axes: Any,
    X: np.ndarray,
    y: np.ndarray,
    names: tuple[str, str] = ("$y = -1$", "$y = +1$"),
    size: int = 0,
) -> None:
    X, y = X[:: len(y) // (2 * _MOST_DOTS) + 1], y[:: len(y) // (2 * _MOST_DOTS) + 1]
    size = size or (40 if len(y) <= 200 else 14)
    axes.scatter(
        *X[y > 0].T, s=size, marker="o", facecolors="none", edgecolors=BLUE, label=names[1]
    )
    axes.scatter(*X[y <= 0].T, s=size, marker="x", color=RED, linewidths=1, label=names[0])


def draw_boundary(
    axes: Any, score: Score, colour: str, label: str, style: str = "-", width: float = 2.5
) -> bool:
    """Where the score is 0, within the axes' present limits. Returns whether any of it is."""
    across, up = axes.get_xlim(), axes.get_ylim()
    x, y = np.meshgrid(*(np.linspace(low, high, 200) for low, high in (across, up)))
    scores = score(np.column_stack([x.ravel(), y.ravel()])).reshape(x.shape)
    if is_seen := bool(scores.min() < 0 < scores.max()):
        axes.contour(x, y, scores, levels=[0], colors=[colour], linewidths=width, linestyles=style)
    axes.plot([], [], color=colour, linewidth=width, linestyle=style, label=label)
    axes.set(xlim=across, ylim=up)
    return is_seen


def square(axes: Any, title: str) -> None:
    ticks = [-1, 0, 1]
    axes.set(xlim=(-1, 1), ylim=(-1, 1), xticks=ticks, yticks=ticks, aspect="equal")
    axes.set(xlabel="$x_1$", ylabel="$x_2$", title=title)
