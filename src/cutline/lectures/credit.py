"""Regression learns an amount: here, the credit limit that a bank's officers would give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.errors import CutlineError
from cutline.figures import figure as as_text
from cutline.lectures import fits, plane
from cutline.lectures.drawing import E_IN, E_OUT, caption, counted, legend_below, table
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import BLUE, RED
from cutline.solvers.rows import Rows

_INPUTS = {
    "salary": (30, 130, 0.15),
    "debt": (0, 30, -0.25),
    "age": (30, 65, 0.06),
    "years in job": (0, 12, 0.2),
    "years in residence": (0, 20, 0.1),
}
"""Each is uniform between two values, and has a weight in the target. Money is in thousands."""

_LOW, _HIGH, _WEIGHTS = np.array(list(_INPUTS.values())).T
_TARGET = np.append(_WEIGHTS, 6.0)
_NAMES = (*_INPUTS, "constant")
_MODELS = {"salary": 1, "salary\nand debt": 2, "all five": len(_INPUTS)}
"""How many of the inputs the line, the plane and the whole model use."""


@dataclass(frozen=True)
class _Found:
    train: Rows
    errors: np.ndarray
    """For each model, the mean of E_in and of E_out over the runs."""
    runs: int
    sigma: float


def _applicants(rng: np.random.Generator, points: int, sigma: float) -> Rows:
    X = rng.uniform(_LOW, _HIGH, (points, len(_INPUTS)))
    return Rows(X, plane.linear(_TARGET)(X) + rng.normal(0, sigma, points))


def _with_inputs(rows: Rows, count: int) -> Rows:
    return Rows(np.ascontiguousarray(rows.X[:, :count]), rows.y)


def _errors(train: Rows, test: Rows, inputs: int) -> list[float]:
    train, test = _with_inputs(train, inputs), _with_inputs(test, inputs)
    w = plane.regress(train)
    return [float(np.mean((rows.scores(w) - rows.y) ** 2)) for rows in (train, test)]


def _trial(rng: np.random.Generator, points: int, sigma: float) -> list[list[float]]:
    train, test = (_applicants(rng, count, sigma) for count in (points, plane.TEST_POINTS))
    return [_errors(train, test, inputs) for inputs in _MODELS.values()]


def _error_results(errors: np.ndarray, points: int, sigma: float) -> list[Result]:
    share, (line, flat, whole) = len(_TARGET) / points, errors
    low, high = (as_text(sigma**2 * (1 + sign * share)) for sign in (-1, 1))
    return [
        Result("e_in", "Mean squared error: E_in", whole[0], f"{low}, sigma^2 (1 - 6/N)"),
        Result("e_out", "  E_out", whole[1], f"a little over {high}, sigma^2 (1 + 6/N)"),
        Result("e_in_line", "A line, from salary: E_in", line[0]),
        Result("e_out_line", "  E_out", line[1], "the inputs left out act as noise"),
        Result("e_in_plane", "A plane, from salary and debt: E_in", flat[0]),
        Result("e_out_plane", "  E_out", flat[1]),
    ]


def run(rng: np.random.Generator, runs: int = 200, points: int = 100, sigma: float = 1.5) -> Lesson:
    if points < len(_TARGET):
        raise CutlineError(f"--points must be at least {len(_TARGET)}, one for each weight.")
    train = _applicants(rng, points, sigma)
    errors = np.mean([_trial(rng, points, sigma) for _ in track(range(runs), runs)], axis=0)
    targets = {name: f"{weight:g}" for name, weight in zip(_NAMES, _TARGET, strict=True)}
    weights = plane.regress(train).tolist()
    results = [
        Result("weights", "Weights from one sample", weights, "the target's:", targets),
        *_error_results(errors, points, sigma),
    ]
    title = f"Credit limits of {points:,} simulated applicants, in thousands of dollars"
    return Lesson(title, results, SLIDES, _Found(train, errors, runs, sigma))


def _formula(w: np.ndarray) -> str:
    terms = (
        f" {'-' if weight < 0 else '+'} {as_text(abs(weight), 2)} {name}"
        for weight, name in zip(w[:-1], _INPUTS, strict=False)
    )
    return f"limit = {as_text(w[-1], 2)}{''.join(terms)}".replace("-", "\u2212")


def _draw_fits(found: _Found, figure: Any) -> None:
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2, projection="3d")
    panels = (left, fits.draw_line, "A line"), (right, fits.draw_plane, "A plane")
    for inputs, (axes, draw, name) in enumerate(panels, 1):
        rows = _with_inputs(found.train, inputs)
        w, (e_in, e_out) = plane.regress(rows), map(as_text, found.errors[inputs - 1])
        draw(axes, rows, w, [*_NAMES[:inputs], "credit limit"])
        axes.set_title(f"{name}: {_formula(w)}\n{E_IN} = {e_in}, {E_OUT} = {e_out}")
    right.set_anchor("N")
    left.plot([], [], "o", color=BLUE, label="applicant")
    samples = counted(found.runs, "sample")
    note = f"{E_IN} and {E_OUT} are mean squared errors, averaged over {samples}"
    legend_below(figure, left, note=note)


def _draw_weights(found: _Found, figure: Any) -> None:
    left, right = figure.subplots(1, 2, width_ratios=[5, 4])
    columns = np.append(found.train.X[0], 1).round(), plane.regress(found.train), _TARGET
    cells = [[name, *map(as_text, own)] for name, *own in zip(_NAMES, *columns, strict=True)]
    header = ["input", "one\napplicant", "fitted\nweight", "target's\nweight"]
    table(left, [header, *cells], [5, 3, 3, 3])
    left.set_title("All five inputs")
    places = np.arange(len(_MODELS))
    for at, (name, colour) in enumerate(((E_IN, BLUE), (E_OUT, RED))):
        right.bar(places + 0.36 * at - 0.18, found.errors[:, at], 0.36, color=colour, label=name)
    right.axhline(found.sigma**2, color="black", linestyle="--", label=r"noise, $\sigma^2$")
    right.set_xticks(places, _MODELS)
    right.set(xlabel="inputs used", ylabel="mean squared error", title="In and out of sample")
    right.margins(y=0.25)
    right.legend(ncols=3, loc="upper center", columnspacing=1, handlelength=1.2)
    caption(
        figure,
        rf"$h(\mathbf{{x}}) = \mathbf{{w}}^\mathrm{{T}}\mathbf{{x}}$, and {E_IN} is the mean of "
        r"$(h(\mathbf{x}_n) - y_n)^2$ over the applicants",
    )


SLIDES: Slides = {"fits": _draw_fits, "weights": _draw_weights}
