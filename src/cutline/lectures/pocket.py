"""Where no line separates the points the perceptron wanders, and pocket keeps its best line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.errors import CutlineError
from cutline.estimators.optimal import OptimalClassifier
from cutline.estimators.perceptron import Pocket
from cutline.estimators.trace import Trace
from cutline.lectures import plane
from cutline.lectures.digit_data import Digits, load_pair
from cutline.lectures.drawing import E_IN, E_OUT, legend_below, whole_ticks
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.report.colours import BLUE, GOLD, GREEN, RED

_IMAGES_EACH = 6


@dataclass(frozen=True)
class _Found:
    train: Digits
    pair: list[int]
    trace: Trace
    best: OptimalClassifier
    curves: dict[str, np.ndarray]
    """For the perceptron and for pocket, E_in and E_out after each update."""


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
    learner = Pocket(updates, start="zero", trace=True, random_state=rng)
    trace = learner.fit(train.features, train.labels).trace_
    assert trace is not None
    errors = np.array([trace.e_in, trace.e_out(tested.features, tested.labels)])
    curves = {"perceptron": errors, "pocket": errors[:, trace.pocketed]}
    best = OptimalClassifier().fit(train.features, train.labels)

    results = _results(curves, best, train, tested)
    counts = f"{len(train.labels):,} training images and {len(tested.labels):,} test images"
    found = _Found(train, pair, trace, best, curves)
    return Lesson(f"Digits {pair[0]} v {pair[1]}: {counts}", results, SLIDES, found)


def _results(
    curves: dict[str, np.ndarray], best: OptimalClassifier, train: Digits, tested: Digits
) -> list[Result]:
    results = []
    for name, (e_in, e_out) in curves.items():
        results.append(Result(f"{name}_e_in", f"{name.title()}: E_in", e_in[-1]))
        results.append(Result(f"{name}_e_out", f"{name.title()}: E_out", e_out[-1]))
    mean, luck = curves["perceptron"][1].mean(), "where it stops is luck"
    e_in = best.train_cost_ / len(train.labels)
    e_out = 1 - best.score(tested.features, tested.labels)
    proof = "proven: no line does better" if best.optimal_ else "the best found"
    return [
        *results,
        Result("perceptron_mean_e_out", "Perceptron: mean E_out on the way", mean, luck),
        Result("optimal_e_in", "Fewest mistakes: E_in", e_in, proof),
        Result("optimal_e_out", "Fewest mistakes: E_out", e_out),
    ]


def _draw_images(axes: Any, train: Digits, pair: Sequence[int]) -> None:
    axes.set_axis_off()
    if train.images is not None:
        shown = [
            image for digit in pair for image in train.images[train.labels == digit][:_IMAGES_EACH]
        ]
        axes.imshow(np.hstack(shown), cmap="gray_r")


def _draw_lines(axes: Any, found: _Found) -> None:
    train, (low, high), weights = found.train, found.pair, found.trace.weights
    plane.draw_points(axes, train.features, train.labels - low, (f"digit {low}", f"digit {high}"))
    axes.set(xlabel="intensity", ylabel="symmetry")
    axes.locator_params(nbins=5)
    pocketed = weights[found.trace.pocketed[-1]]
    plane.draw_boundary(axes, plane.linear(weights[-1]), GOLD, "perceptron")
    plane.draw_boundary(axes, plane.linear(pocketed), GREEN, "pocket")
    plane.draw_boundary(axes, found.best.decision_function, "black", "fewest mistakes", "--")


def _error_axes(axes: Any, ylabel: str) -> None:
    axes.set_yscale("symlog", linthresh=0.01, linscale=0.4)
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(xlabel="updates", ylabel=ylabel, ylim=(0, 1))
    whole_ticks(axes.xaxis)


def _draw_digits(found: _Found, figure: Any) -> None:
    """E_in and E_out get a panel each: the perceptron's would cover each other."""
    left, right = figure.subfigures(1, 2)
    images, scatter = left.subplots(2, height_ratios=[1, 8])
    _draw_images(images, found.train, found.pair)
    _draw_lines(scatter, found)
    titles = {E_IN: "On the training images", E_OUT: "On the test images"}
    for at, (axes, symbol) in enumerate(zip(right.subplots(2), titles, strict=True)):
        axes.plot(found.curves["perceptron"][at], color=GOLD, linewidth=0.8)
        axes.plot(found.curves["pocket"][at], color=GREEN, linewidth=3)
        axes.set_title(titles[symbol])
        _error_axes(axes, symbol)
    legend_below(figure, scatter)


def _draw_errors(found: _Found, figure: Any) -> None:
    """E_in is an area, so that the line of E_out shows wherever the two meet."""
    for axes, (name, (e_in, e_out)) in zip(figure.subplots(2), found.curves.items(), strict=True):
        steps, width = np.arange(len(e_in)), 1 if name == "perceptron" else 2.5
        axes.fill_between(
            steps, e_in, color=BLUE, alpha=0.3, lw=0, label=f"{E_IN}, on training images"
        )
        axes.plot(e_out, color=RED, linewidth=width, label=f"{E_OUT}, on test images")
        axes.set_title(name.title())
        axes.margins(x=0)
        _error_axes(axes, "error rate, log scale")
    legend_below(figure, axes)


SLIDES: Slides = {"digits": _draw_digits, "errors": _draw_errors}
