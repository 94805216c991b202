"""The error measure is the user's to state, and it changes which line is best."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from cutline.errors import CutlineError
from cutline.families.logistic import LogisticFamily
from cutline.figures import figure as as_text
from cutline.figures import percent
from cutline.lectures import plane
from cutline.lectures.drawing import legend_below, table
from cutline.lectures.lesson import Lesson, Result, Slides
from cutline.objectives import TwoClasses
from cutline.report.colours import GOLD, GREEN
from cutline.selection.sample import FOLDS, Sample
from cutline.selection.select import select
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling

_COSTS = {"supermarket": TwoClasses(2, 1, 10), "secure_site": TwoClasses(2, 1000, 1)}
_USERS = {
    "supermarket": ("Supermarket", GOLD, "-"),
    "secure_site": ("Secure site", GREEN, "-"),
    "own": ("Your costs", "black", "--"),
}
"""Each user's name, and the colour and style of their line."""

_OWNERS_MATCH = np.array([2.2, 1.8])
"""Owners' two match scores are normal about these, and intruders' about 0."""

_TEST_POINTS, _SHOWN_POINTS = 100_000, 1500


@dataclass(frozen=True)
class _Priced:
    """The line that one user's costs choose, and how it does on new tries."""

    costs: TwoClasses
    w: np.ndarray
    false_accept: float
    false_reject: float
    cost: float


def _fingerprints(rng: np.random.Generator, points: int) -> Rows:
    y = np.where(np.arange(points) % 2, 1.0, -1.0)
    return Rows(rng.normal(size=(points, 2)) + np.outer(y > 0, _OWNERS_MATCH), y)


def _least_cost(costs: TwoClasses) -> float:
    distance = np.linalg.norm(_OWNERS_MATCH)
    cut = distance / 2 - costs.log_odds / distance
    return float(costs.false_accept * ndtr(-cut) + costs.false_reject * ndtr(cut - distance)) / 2


def _priced(costs: TwoClasses, train: Rows, test: Rows) -> _Priced:
    sample = Sample(costs, train.y, None, np.arange(len(train)) % FOLDS, 1.0)
    family = LogisticFamily("linear", (), sample, train, Scaling.learn(train))
    w = select([family], sample, lambda _: train.blocks()).w
    scores = test.scores(w)
    intruders, owners = (float(np.mean(scores[test.y == label] > 0)) for label in (-1, 1))
    return _Priced(costs, w, intruders, 1 - owners, costs.losses(test.y, scores[None]).mean())


def _results(user: str, line: _Priced) -> list[Result]:
    accept, reject = (f"each costs {cost}" for cost in _prices(line.costs))
    name, least = _USERS[user][0], as_text(_least_cost(line.costs))
    return [
        Result(f"{user}_false_accept", f"{name}: intruders accepted", line.false_accept, accept),
        Result(f"{user}_false_reject", "  owners rejected", line.false_reject, reject),
        Result(f"{user}_cost", "  cost per try", line.cost, f"{least} at best"),
    ]


def _prices(costs: TwoClasses) -> list[str]:
    return [as_text(cost, 6) for cost in (costs.false_accept, costs.false_reject)]


def run(
    rng: np.random.Generator,
    points: int = 20_000,
    cost_false_accept: float | None = None,
    cost_false_reject: float | None = None,
) -> Lesson:
    if points < 2 * FOLDS:
        raise CutlineError(f"--points must be at least {2 * FOLDS}.")
    costs = dict(_COSTS)
    if cost_false_accept or cost_false_reject:
        costs["own"] = TwoClasses(2, cost_false_accept or 1, cost_false_reject or 1)
    train, test = _fingerprints(rng, points), _fingerprints(rng, _TEST_POINTS)
    lines = {user: _priced(own, train, test) for user, own in costs.items()}
    results = [result for user, line in lines.items() for result in _results(user, line)]
    title = f"One fingerprint problem, {'three' if 'own' in costs else 'two'} users"
    return Lesson(title, results, SLIDES, (train.take(slice(_SHOWN_POINTS)), lines))


def _draw_table(axes: Any, name: str, line: _Priced) -> None:
    accept, reject = _prices(line.costs)
    cells = [
        ["mistake", "cost", "how often"],
        ["intruder accepted", accept, f"{percent(line.false_accept)} of intruders"],
        ["owner rejected", reject, f"{percent(line.false_reject)} of owners"],
    ]
    table(axes, cells, [5, 3, 6])
    axes.set_title(f"{name}: mean cost {as_text(line.cost)} per try", fontweight="bold")


def _draw(found: tuple[Rows, dict[str, _Priced]], figure: Any) -> None:
    shown, lines = found
    grid = figure.subplot_mosaic([["points", user] for user in lines], gridspec_kw={"hspace": 0.12})
    points = grid["points"]
    plane.draw_points(points, shown.X, shown.y, ("intruder", "owner"))
    points.set(xlabel="match of ridges", ylabel="match of pores")
    points.set(xlim=(-4, 6.5), ylim=(-4, 6), title="Each user accepts above their line")
    for user, line in lines.items():
        name, colour, style = _USERS[user]
        if not plane.draw_boundary(points, plane.linear(line.w), colour, name.lower(), style):
            points.lines[-1].set_label(f"{name.lower()} (out of view)")
        _draw_table(grid[user], name, line)
    legend_below(figure, points)


SLIDES: Slides = {"users": _draw}
