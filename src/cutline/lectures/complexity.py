"""More terms always lower E_in, but loosen its tie to E_out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.arguments import parse_rate
from cutline.bounds import binomial, hyperplane, vc
from cutline.figures import percent
from cutline.lectures import plane
from cutline.lectures.drawing import E_IN, E_OUT, counted, legend_below, plain_ticks
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.progress import track
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED
from cutline.solvers.matrices import polynomial
from cutline.solvers.rows import Rows
from cutline.terms.learning import polynomial_size

_WIDTH = 6


@dataclass(frozen=True)
class _Curve:
    name: str
    meaning: str
    label: str
    colour: str


_CURVES = {
    "e_in": _Curve(
        "E_in", "on the N training points", f"{E_IN}: error on the $N$ training points", BLUE
    ),
    "e_out": _Curve("E_out", "on new points", f"{E_OUT}: error on new points", RED),
    "held_out_bound": _Curve(
        "Test bound",
        "on E_out, from N held-out points",
        "test bound: from the error on $N$ held-out points",
        GREEN,
    ),
    "hyperplane_bound": _Curve(
        "Tight bound",
        "on E_out, from E_in and the terms",
        f"tight bound: from {E_IN} and the number of terms",
        GOLD,
    ),
    "vc_bound": _Curve(
        "VC bound",
        "the same, by the textbook formula",
        "VC bound: the same, by the textbook formula",
        GREY,
    ),
}


def _sample(rng: np.random.Generator, points: int, noise: float) -> Rows:
    X = plane.uniform_points(rng, points)
    return Rows(
        X, plane.flipped(plane.signs(X[:, 1] - 3 * X[:, 0] ** 3 + 1.8 * X[:, 0]), noise, rng)
    )


def _expanded(rows: Rows, degree: int) -> Rows:
    return Rows(polynomial(rows.X, degree)[:], rows.y)


def _trial(train: Rows, held_out: Rows, test: Rows, degree: int) -> list[float]:
    w, n, terms = plane.regress(_expanded(train, degree)), len(train), polynomial_size(2, degree)
    e_in, e_held_out, e_out = (
        plane.error_rate(w, _expanded(rows, degree)) for rows in (train, held_out, test)
    )
    from_training = (bound(round(e_in * n), n, terms) for bound in (hyperplane, vc))
    return [e_in, e_out, binomial(round(e_held_out * n), n), *from_training]


def run(
    rng: np.random.Generator,
    runs: int = 30,
    points: int = 200,
    degree: int = 10,
    noise: float = 0.1,
) -> Lesson:
    noise, degrees, trials = parse_rate(noise, "--noise", allow_zero=True), range(1, degree + 1), []
    for _ in track(range(runs), runs):
        train, held_out, test = (
            _sample(rng, n, noise) for n in (points, points, plane.TEST_POINTS)
        )
        trials.append([_trial(train, held_out, test, own) for own in degrees])
    curves = dict(zip(_CURVES, np.mean(trials, axis=0).T.tolist(), strict=True))

    results = [Result("degree", "Degree", list(degrees), width=_WIDTH)]
    results += [
        Result(key, own.name, curves[key], own.meaning, width=_WIDTH)
        for key, own in _CURVES.items()
    ]
    target = f"a cubic target, with {percent(noise)} of labels flipped"
    title = f"Polynomials fitted to {counted(points, 'point')} of {target}"
    return Lesson(title, results, SLIDES, curves)


def _draw(curves: dict[str, list[float]], figure: Any) -> None:
    (left, right), degrees = figure.subplots(1, 2), range(1, len(curves["e_in"]) + 1)
    for axes, keys in ((left, list(_CURVES)[:2]), (right, list(_CURVES)[1:])):
        for key in keys:
            style = "s--" if key.endswith("bound") else "o-"
            own = _CURVES[key]
            axes.plot(degrees, curves[key], style, color=own.colour, label=own.label)
        axes.set(xlabel="degree of the polynomial", xticks=degrees[:: len(degrees) // 11 + 1])
    left.set_ylim(0, 1.1 * max(curves["e_in"] + curves["e_out"]) or 1)
    left.set(ylabel="error rate", title=f"More terms lower {E_IN}, but not always {E_OUT}")
    right.set(yscale="log", ylabel="error rate, on a log scale")
    right.set_title(f"Three upper bounds on {E_OUT}, each 95% sure")
    right.axhline(1, color="black", linewidth=1, label="1: a bound above this says nothing")
    right.yaxis.get_major_locator().set_params(subs=(1, 2, 5))
    plain_ticks(right.yaxis)
    legend_below(figure, left, right, columns=2)


SLIDES: Slides = {"curves": _draw}
