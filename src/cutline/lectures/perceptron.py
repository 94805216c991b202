"""The perceptron always finds a separating line, and that line is close to the target."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.lectures import plane
from cutline.lectures.drawing import arrow, counted, legend_below, plain_ticks, whole_ticks
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import GOLD, GREEN, GREY
from cutline.solvers.rows import Rows

_MOST_FRAMES = 30
_EARLY_UPDATES = 12
_BEFORE, _AFTER = "black", GREEN
_W, _STEP, _SUM = r"$\mathbf{w}$", r"$y\mathbf{x}$", r"$\mathbf{w} + y\mathbf{x}$"


@dataclass(frozen=True)
class _Found:
    target: np.ndarray
    train: Rows
    path: np.ndarray
    """The first run's weights, at the start and after each update."""
    updates: np.ndarray
    """How many each run took."""


def run(rng: np.random.Generator, runs: int = 1000, points: int = 100) -> Lesson:
    updates, disagreement = np.empty((2, runs))
    for at in track(range(runs), runs):
        target, train, test = plane.separable_problem(rng, points)
        walked = plane.until_separated(train, np.zeros(3), rng, trace=at == 0)
        updates[at], disagreement[at] = walked.updates, plane.error_rate(walked.W[0], test)
        if walked.history is not None:
            found = _Found(target, train, walked.history[:, 0], updates)

    results = [
        Result("updates", "Mean updates", updates.mean(), "finite: at most (radius / margin)^2"),
        Result("median_updates", "Median updates", float(np.median(updates))),
        Result(
            "disagreement", "Disagreement with the target", disagreement.mean(), "falls like 1 / N"
        ),
    ]
    title = f"The perceptron on {counted(points, 'separable point')}"
    return Lesson(title, results, SLIDES, found, _animate)


def _draw_problem(axes: Any, found: _Found, title: str) -> None:
    plane.square(axes, title)
    plane.draw_points(axes, found.train.X, found.train.y)
    plane.draw_boundary(axes, plane.linear(found.target), GREY, "target", "--")


def _draw_correction(axes: Any, found: _Found, step: int) -> None:
    """The line before and after an update, and the point that caused it."""
    before, after = found.path[step - 1 : step + 1]
    wrong = round(plane.error_rate(after, found.train) * len(found.train))
    _draw_problem(axes, found, f"Update {step:,} of {len(found.path) - 1:,} leaves {wrong:,} wrong")
    plane.draw_boundary(axes, plane.linear(before), _BEFORE, "before", ":")
    plane.draw_boundary(axes, plane.linear(after), _AFTER, "after")
    # An update adds y (x1, x2, 1), so it names its own point.
    y = (after - before)[2:]
    point = (after - before)[:2] * y
    plane.draw_points(axes, point[None], y)  # A large sample is drawn only in part.
    ring = {"s": 260, "facecolors": "none", "edgecolors": GOLD, "linewidths": 3}
    axes.scatter(*point, **ring, zorder=3, clip_on=False, label="point being corrected")


def _draw_sum(axes: Any, before: np.ndarray, after: np.ndarray) -> None:
    """The update as arrows. They leave out the threshold's weight, which the title gives."""
    origin, w, new = np.zeros(2), before[:2], after[:2]
    sides = (origin, w, _BEFORE, _W), (w, new, GOLD, _STEP), (origin, new, _AFTER, _SUM)
    for start, end, colour, name in sides:
        # From w = 0 the last two arrows are the same, so one is wider.
        arrow(axes, start, end, colour, linewidth=6 if name == _STEP else 3)
        axes.plot([], [], color=colour, linewidth=3, label=name)
    corners = np.array([origin, w, new])
    (across, up), reach = (corners.min(0) + corners.max(0)) / 2, 0.7 * np.ptp(corners, axis=0).max()
    axes.set(xlim=(across - reach, across + reach), ylim=(up - reach, up + 1.2 * reach))
    axes.set(xlabel="$w_1$", ylabel="$w_2$", aspect="equal")
    y = after[2] - before[2]
    change = rf"${before[2]:.0f} \to {{{after[2]:.0f}}}$"
    axes.set_title(f"Add {_STEP}, with $y = {y:+.0f}$. Also $w_0$: {change}")
    axes.locator_params(nbins=4)
    axes.legend(loc="upper center", ncols=3, fontsize=18, columnspacing=1, handlelength=1)


def _clearest_step(path: np.ndarray) -> int:
    """The early update whose three arrows enclose the largest triangle."""
    before, after = path[:-1][:_EARLY_UPDATES], path[1:][:_EARLY_UPDATES]
    return int(np.abs(np.cross(before, after)[:, 2]).argmax()) + 1


def _draw_steps(found: _Found, figure: Any, steps: list[int]) -> Iterator[None]:
    left, right = figure.subplots(1, 2)
    for step in steps:
        left.clear()
        right.clear()
        _draw_correction(left, found, step)
        _draw_sum(right, *found.path[step - 1 : step + 1])
        if not figure.legends:
            legend_below(figure, left)
        yield


def _draw_update(found: _Found, figure: Any) -> None:
    next(_draw_steps(found, figure, [_clearest_step(found.path)]))


def _animate(found: _Found, figure: Any) -> Iterator[None]:
    """Every update of a short run. A long one skips more of them as it goes on."""
    last = len(found.path) - 1
    spread = np.geomspace(1, last, _MOST_FRAMES) if last > _MOST_FRAMES else np.arange(last) + 1
    return _draw_steps(found, figure, np.unique(spread.round().astype(int)).tolist())


def _draw_result(found: _Found, figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    _draw_problem(left, found, f"One run, after {counted(len(found.path) - 1, 'update')}")
    plane.draw_boundary(left, plane.linear(found.path[-1]), _AFTER, "perceptron")
    # Edges between whole numbers leave no bar empty merely for being narrow.
    edges = np.unique(np.geomspace(1, found.updates.max() + 2, 25).round()) - 0.5
    right.hist(np.maximum(found.updates, 1), edges)
    right.set(xscale="log", xlabel="updates until no point is wrong", ylabel="runs")
    right.set_title(counted(len(found.updates), "random target"))
    plain_ticks(right.xaxis)
    whole_ticks(right.yaxis)
    legend_below(figure, left)


SLIDES: Slides = {"update": _draw_update, "result": _draw_result}
