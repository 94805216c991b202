"""More terms always lower E_in, but loosen its tie to E_out."""

from functools import partial
from typing import Any

import numpy as np

from cutline.arguments import parse_rate
from cutline.bounds import binomial, hyperplane, vc
from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.progress import track
from cutline.report.colours import BLUE, GOLD, GREEN, GREY, RED
from cutline.solvers.matrices import polynomial
from cutline.solvers.rows import Rows
from cutline.terms.learning import polynomial_size

_CURVES = {
    "e_in": ("E_in", BLUE),
    "e_out": ("E_out", RED),
    "held_out_bound": ("bound from N more points", GREEN),
    "hyperplane_bound": ("tight bound from E_in", GOLD),
    "vc_bound": ("VC bound from E_in", GREY),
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

    results = [Result("degree", "Degree", list(degrees))]
    results += [Result(key, name, curves[key]) for key, (name, _) in _CURVES.items()]
    return Lesson(
        f"Polynomials fitted to {points:,} points of a noisy cubic target",
        results,
        partial(_draw, degrees, curves),
    )


def _draw(degrees: range, curves: dict[str, list[float]], figure: Any) -> None:
    left, right = figure.subplots(1, 2)
    for at, (key, (name, colour)) in enumerate(_CURVES.items()):
        for axes in (left, right) if at < 3 else (right,):
            axes.plot(degrees, curves[key], "o-", color=colour, label=name)
            axes.set(xlabel="degree", xticks=degrees[:: len(degrees) // 11 + 1])
    left.set(ylim=(0, None), ylabel="error rate", title="E_in falls; E_out turns back")
    right.set(yscale="log", title="The bounds, at 95% confidence")
    right.yaxis.set_major_formatter("{x:g}")
    right.yaxis.set_minor_formatter("")
    right.axhline(1, color="black", linewidth=0.8)
    figure.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=3)
