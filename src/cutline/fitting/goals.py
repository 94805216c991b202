"""What the training rows add to the stated goal: the trivial rule, and the costs to train for."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from msgspec.structs import replace

from cutline.certifying.doubts import Splits
from cutline.certifying.money import with_largest_costs
from cutline.errors import CutlineError
from cutline.fitting.roles import Roles
from cutline.fitting.survey import Survey, training_classes
from cutline.objectives import Objective, TwoClasses
from cutline.rule.goal import Goal
from cutline.rule.profiles import Range
from cutline.tables.chunk import Chunk

_SMALL_AMOUNTS = 0.01


def learnt_goal(survey: Survey, coverage: float) -> tuple[Goal, Objective]:
    """The goal, and its objective. Costs in money are trained for at their means."""
    goal, target, counts = survey.roles.goal, survey.roles.target, survey.class_counts
    if not target.labels:
        mean = survey.sample.numbers[target.name].mean()
        return Goal(coverage=coverage, trivial=float(mean)), target.objective
    if not goal.amounts:
        at_stake = counts * goal.costs if len(counts) == 2 else counts
        return replace(goal, trivial=float(at_stake.argmax())), goal.objective(target)
    chunks = survey.table.chunks([target.name, *goal.columns, *survey.splits.columns])
    found = chunks.total(partial(_Stakes.of, roles=survey.roles, splits=survey.splits))
    if not found.totals.all():
        label = target.labels[found.totals.argmin()].text
        raise CutlineError(
            f"Every training row of {label!r} has an amount of 0, so that mistake costs nothing. "
            "A cost needs an amount that is known when the decision is made."
        )
    goal = replace(with_largest_costs(goal, found.largest), trivial=float(found.totals.argmax()))
    return goal, TwoClasses(2, *found.totals / counts)


@dataclass(frozen=True)
class _Stakes:
    """What mistakes on the training rows of each label would cost."""

    totals: np.ndarray
    largest: np.ndarray

    def __add__(self, other: "_Stakes") -> "_Stakes":
        return _Stakes(self.totals + other.totals, np.maximum(self.largest, other.largest))

    @classmethod
    def of(cls, chunk: Chunk, roles: Roles, splits: Splits) -> "_Stakes":
        is_own = training_classes(chunk, roles, splits) == np.arange(2)[:, None]
        costs = np.where(is_own, roles.goal.row_costs(chunk), 0.0)
        return cls(costs.sum(axis=1), costs.max(axis=1, initial=0.0))


def usual_amounts(survey: Survey) -> dict[str, Range]:
    """For each column of amounts, from a small one to the largest."""
    ranges = {}
    for name in survey.roles.goal.columns:
        cells, largest = survey.sample.numbers[name], survey.ranges[name][1]
        small = np.quantile(cells[cells > 0], _SMALL_AMOUNTS) if cells.any() else largest
        ranges[name] = float(small), largest
    return ranges
