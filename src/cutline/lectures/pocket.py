"""Where no line separates the points the perceptron wanders, and pocket keeps its best line."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from cutline.errors import CutlineError
from cutline.estimators.optimal import OptimalClassifier
from cutline.estimators.perceptron import Pocket
from cutline.estimators.trace import Trace
from cutline.lectures import plane
from cutline.lectures.digit_data import Digits, load_pair
from cutline.lectures.lesson import Lesson, Result
from cutline.report.colours import BLUE, GOLD, GREEN, RED

_IMAGES_EACH = 6


def run(
    rng: np.random.Generator,
    updates: int = 1000,
    data: Any = None,
    test: Any = None,
    digits: Sequence[int] | None = None,
) -> Lesson:
    pair = sorted(set(digits or ((0, 7) if data is None else (1, 5))))
    if len(pair) != 2:
        raise CutlineError("--digits takes two different digits, as in --digits 1 5.")
    train, tested = load_pair(data, test, pair, rng)
    # Pocket makes the perceptron's own updates, so one trace tells of both.
    trace = (
        Pocket(updates, start="zero", trace=True, random_state=rng)
        .fit(train.features, train.labels)
        .trace_
    )
    assert trace is not None
    errors = np.array([trace.e_in, trace.e_out(tested.features, tested.labels)])
    curves = {"perceptron": errors, "pocket": errors[:, trace.pocketed]}
    best = OptimalClassifier().fit(train.features, train.labels)

    proof = "proven: no line does better" if best.optimal_ else "the best found"
    results = [
        Result(f"{name}_{key}", f"{name.title()}: {label}", curve[at, -1])
        for name, curve in curves.items()
        for at, (key, label) in enumerate((("e_in", "E_in"), ("e_out", "E_out")))
    ] + [
        Result(
            "optimal_e_in", "Fewest mistakes: E_in", best.train_cost_ / len(train.labels), proof
        ),
        Result(
            "optimal_e_out",
            "Fewest mistakes: E_out",
            1 - best.score(tested.features, tested.labels),
        ),
    ]
    title = f"Digits {pair[0]} v {pair[1]}: {len(train.labels):,} training images"
    return Lesson(title, results, partial(_draw, train, pair, trace, best, curves))


def _draw_images(axes: Any, train: Digits, pair: Sequence[int]) -> None:
    axes.set_axis_off()
    if train.images is not None:
        shown = [
            image for digit in pair for image in train.images[train.labels == digit][:_IMAGES_EACH]
        ]
        axes.imshow(np.hstack(shown), cmap="gray_r")


def _draw_errors(axes: Any, name: str, curve: np.ndarray) -> None:
    axes.plot(curve[1], color=RED, linewidth=1, label="E_out")
    axes.plot(curve[0], color=BLUE, linewidth=1, label="E_in")
    axes.set_yscale("symlog", linthresh=0.01)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(title=name.title(), ylim=(0, 1))
    if name == "pocket":
        axes.set_xlabel("updates")
        axes.legend(ncols=2, loc="upper right")


def _draw(
    train: Digits,
    pair: list[int],
    trace: Trace,
    best: OptimalClassifier,
    curves: dict[str, np.ndarray],
    figure: Any,
) -> None:
    grid = figure.subplot_mosaic(
        "AB;SB;SC;SC", width_ratios=[1, 1], height_ratios=[1, 2.5, 1.75, 1.75]
    )
    _draw_images(grid["A"], train, pair)
    scatter = grid["S"]
    plane.draw_points(scatter, train.features, train.labels - pair[0], (str(pair[0]), str(pair[1])))
    scatter.set(xlabel="intensity", ylabel="symmetry")
    plane.draw_boundary(scatter, plane.linear(trace.weights[-1]), GOLD, "perceptron's last line")
    plane.draw_boundary(
        scatter, plane.linear(trace.weights[trace.pocketed[-1]]), GREEN, "pocket's line"
    )
    plane.draw_boundary(scatter, best.decision_function, "black", "fewest mistakes", "--")
    plane.legend_below(figure, scatter)
    grid["C"].sharey(grid["B"])
    for axes, (name, curve) in zip((grid["B"], grid["C"]), curves.items(), strict=True):
        _draw_errors(axes, name, curve)
