"""Costs in money: each row's cut-off follows its amounts, and its points stay log-odds."""

import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from cutline.errors import CutlineError
from cutline.rule.formula import Formula, Weighted
from cutline.rule.goal import Goal
from cutline.rule.profiles import Range
from cutline.tables.chunk import Chunk
from cutline.terms.ranges import Ranges
from cutline.terms.round_numbers import roundest

_ROUNDED_UP = 1.1
_MOST_RATIO = 1e6
"""Of the largest amount to the least that moves the cut-off."""


def with_largest_costs(goal: Goal, largest: np.ndarray) -> Goal:
    """The goal with the most that each kind of mistake is taken to cost.

    `largest` is the most that each could have cost on rows that are not tested. That is one row's
    amount, so it is rounded up.
    """
    rounded = roundest(largest, largest * _ROUNDED_UP).tolist()
    costs = (
        (goal.max_loss or coarse) if amount else most
        for most, coarse, amount in zip(largest.tolist(), rounded, goal.amounts, strict=True)
    )
    return replace(goal, largest_costs=tuple(costs))


def at_least_cost(
    formula: Formula, goal: Goal, ranges: Mapping[str, Range], flags: bool
) -> Formula:
    """The formula that accepts where its own probabilities say that this costs less.

    `ranges` has the usual sizes of each column of amounts.
    """
    found = formula.calibration
    if found is None or found.slope <= 0:
        raise CutlineError(
            "Costs set the cut-off from probabilities, and this rule has none that rise with its "
            "score. Name the cut-off, or give a cap."
        )
    knots = {name: _knots(*ranges[name]) for name in goal.columns}
    least, terms = {name: own[:1] for name, own in knots.items()}, []
    for name, own in knots.items():
        log_odds = _break_even(goal, least | {name: own})
        rises = (log_odds - log_odds[0]) / found.slope
        rises = rises.round() if formula.whole_points else rises.round(9)
        if rises.any():  # A missing amount gets the cut-off that lets the least through.
            gap, ends = rises.argmin() if flags else rises.argmax(), own.tolist()
            term = Ranges(name, tuple(ends[:-1]), int(gap), tuple(ends[1:]))
            terms.append(Weighted(term, (tuple((rises + 0.0).tolist()),)))
    score = float((_break_even(goal, least)[0] - found.offset) / found.slope)
    threshold = float(math.floor(score)) if formula.whole_points else score
    return replace(formula, threshold=threshold, cut_off_terms=tuple(terms))


def _break_even(goal: Goal, amounts: dict[str, np.ndarray]) -> np.ndarray:
    """The log-odds at which accepting and rejecting are expected to cost the same."""
    if not amounts:
        return np.log([goal.cost_false_accept / goal.cost_false_reject])
    cells = dict(zip(amounts, np.broadcast_arrays(*amounts.values()), strict=True))
    rows = np.arange(max(map(len, amounts.values())))
    return np.log(np.divide(*goal.row_costs(Chunk(cells, {}, rows))))


def _knots(low: float, high: float) -> np.ndarray:
    """1, 3, 10, 30 and so on around this range. Ramps between them follow a logarithm closely."""
    high = max(high, 1e-9)
    low = min(max(low, high / _MOST_RATIO), high)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    knots = np.array([float(f"{digit}e{power}") for power in powers for digit in (1, 3)])
    first, last = np.searchsorted(knots, [low, high], "right")
    return knots[first - 1 : last + 1]
