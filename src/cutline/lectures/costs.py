"""The error measure is the user's to state, and it changes which line is best."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from cutline.errors import CutlineError
from cutline.families.logistic import LogisticFamily
from cutline.lectures import plane
from cutline.lectures.lesson import Lesson, Result
from cutline.objectives import TwoClasses
from cutline.report.colours import GOLD, GREEN
from cutline.selection.sample import FOLDS, Sample
from cutline.selection.select import select
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling

_USERS = {"Supermarket": TwoClasses(2, 1, 10), "Secure site": TwoClasses(2, 1000, 1)}
_OWNERS_MATCH = np.array([2.2, 1.8])
"""Owners' two match scores are normal about these, and intruders' about 0."""

_TEST_POINTS = 100_000


def _fingerprints(rng: np.random.Generator, points: int) -> Rows:
    y = np.where(np.arange(points) % 2, 1.0, -1.0)
    return Rows(rng.normal(size=(points, 2)) + np.outer(y > 0, _OWNERS_MATCH), y)


def _least_cost(costs: TwoClasses) -> float:
    distance = np.linalg.norm(_OWNERS_MATCH)
    cut = distance / 2 - costs.log_odds / distance
    return float(costs.false_accept * ndtr(-cut) + costs.false_reject * ndtr(cut - distance)) / 2


def run(rng: np.random.Generator, points: int = 20_000) -> Lesson:
    if points < 2 * FOLDS:
        raise CutlineError(f"--points must be at least {2 * FOLDS}.")
    train, test = _fingerprints(rng, points), _fingerprints(rng, _TEST_POINTS)
    lines, tables, results = {}, {}, list[Result]()
    for user, costs in _USERS.items():
        sample = Sample(costs, train.y, None, np.arange(points) % FOLDS, 1.0)
        family = LogisticFamily("linear", (), sample, train, Scaling.learn(train))
        lines[user] = select([family], sample, lambda _: train.blocks()).w
        scores, key = test.scores(lines[user]), user.lower().replace(" ", "_")
        accepted = tables[user] = [float(np.mean(scores[test.y == label] > 0)) for label in (1, -1)]
        results += [
            Result(
                f"{key}_false_accept",
                f"{user}: intruders accepted",
                accepted[1],
                f"each costs {costs.false_accept:,}",
            ),
            Result(
                f"{key}_false_reject",
                "  owners rejected",
                1 - accepted[0],
                f"each costs {costs.false_reject:,}",
            ),
            Result(
                f"{key}_cost",
                "  cost per try",
                costs.losses(test.y, scores[None]).mean(),
                f"{_least_cost(costs):.3g} at best",
            ),
        ]

    return Lesson(
        "One fingerprint problem, two users", results, partial(_draw, train, lines, tables)
    )


def _draw_table(axes: Any, user: str, accepted: list[float]) -> None:
    (owners, intruders), costs = accepted, _USERS[user]
    cells = [
        ["", "owner", "intruder"],
        ["accepted", f"{owners:.1%}", f"{intruders:.2%}\ncosts {costs.false_accept:,}"],
        ["rejected", f"{1 - owners:.1%}\ncosts {costs.false_reject:,}", f"{1 - intruders:.2%}"],
    ]
    axes.table(
        cells, cellLoc="center", bbox=(0, 0.05, 1, 0.9), edges="horizontal"
    ).auto_set_font_size(False)
    axes.set_title(user)
    axes.set_axis_off()


def _draw(
    train: Rows, lines: dict[str, np.ndarray], tables: dict[str, list[float]], figure: Any
) -> None:
    grid = figure.subplot_mosaic([["points", user] for user in _USERS], width_ratios=[5, 4])
    plane.draw_points(grid["points"], train.X[:1500], train.y[:1500], ("intruder", "owner"))
    grid["points"].set(xlabel="match of ridges", ylabel="match of pores")
    for user, colour in zip(_USERS, (GOLD, GREEN), strict=True):
        plane.draw_boundary(grid["points"], plane.linear(lines[user]), colour, user.lower())
        _draw_table(grid[user], user, tables[user])
    plane.legend_below(figure, grid["points"])
