"""What a rule is for: its costs, its cap or its coverage."""

from typing import Annotated

import msgspec

from cutline.objectives import Objective, Regression, objective_of
from cutline.rule.guarantee import Measure, Share
from cutline.rule.target import Target
from cutline.terms.base import Stored

Cost = Annotated[float, msgspec.Meta(gt=0)]


class Goal(Stored, frozen=True):
    """What the rule was trained for, and so what its guarantee is about."""

    cost_false_accept: Cost = 1.0
    cost_false_reject: Cost = 1.0
    max_false_accept: Share | None = None
    coverage: Share | None = None
    trivial: float = 0.0
    """The best single answer on the training rows: a label's index, or the mean."""

    def objective(self, target: Target) -> Objective:
        return objective_of(len(target.labels), self.cost_false_accept, self.cost_false_reject)

    def measure(self, objective: Objective) -> Measure:
        if isinstance(objective, Regression):
            return "band"
        if self.max_false_accept is not None:
            return "false_accept"
        return "error" if self.cost_false_accept == self.cost_false_reject == 1 else "cost"
