"""What a rule is for: its costs, its cap or its coverage."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from cutline.objectives import Objective, Regression, objective_of
from cutline.rule.guarantee import Capped, Measure, Share
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.terms.base import Stored

Cost = Annotated[float, msgspec.Meta(gt=0)]


class Cap(NamedTuple):
    measure: Capped
    rate: float


class Goal(Stored, frozen=True):
    """What the rule was trained for, and so what its guarantee is about."""

    cost_false_accept: Cost = 1.0
    cost_false_reject: Cost = 1.0
    max_false_accept: Share | None = None
    max_false_reject: Share | None = None
    max_bad_rate: Share | None = None
    coverage: Share | None = None
    trivial: float = 0.0
    """The best single answer on the training rows: a label's index, or the mean."""
    amounts: tuple[str | None, ...] = ()
    """With costs in money, the column that each of the two costs multiplies."""
    largest_costs: tuple[float, ...] = ()
    """With costs in money, the most that each kind of mistake is taken to cost."""
    max_loss: Cost | None = None
    """The user's own limit, to which every cost is held."""

    def __post_init__(self) -> None:
        if len(self.amounts) not in (0, 2) or len(self.largest_costs) not in (0, 2):
            raise ValueError("there are two kinds of mistake")

    def objective(self, target: Target) -> Objective:
        return objective_of(len(target.labels), self.cost_false_accept, self.cost_false_reject)

    @property
    def cap(self) -> Cap | None:
        rates: dict[Capped, float | None] = {
            "false_accept": self.max_false_accept,
            "false_reject": self.max_false_reject,
            "bad_rate": self.max_bad_rate,
        }
        return next((Cap(measure, rate) for measure, rate in rates.items() if rate), None)

    @property
    def costs(self) -> tuple[float, float]:
        return self.cost_false_accept, self.cost_false_reject

    @property
    def columns(self) -> list[str]:
        """The columns of amounts."""
        return list(dict.fromkeys(filter(None, self.amounts)))

    def respelt(self, names: Sequence[str]) -> "Goal":
        """The goal with a table's own spelling of each of its `columns`."""
        spelling: dict[str | None, str] = dict(zip(self.columns, names, strict=True))
        return msgspec.structs.replace(self, amounts=tuple(map(spelling.get, self.amounts)))

    def measure(self, objective: Objective) -> Measure:
        if isinstance(objective, Regression):
            return "band"
        if self.cap:
            return self.cap.measure
        return "error" if self.costs == (1, 1) and not self.amounts else "cost"

    def row_costs(self, chunk: Chunk) -> np.ndarray:
        """With costs in money, what a false accept (first row) and a false reject would cost."""
        amounts = (chunk.numbers[name] if name else np.ones(len(chunk)) for name in self.amounts)
        costs = [factor * amount for factor, amount in zip(self.costs, amounts, strict=True)]
        return np.minimum(costs, self.max_loss or np.inf)

    def stakes(self, chunk: Chunk, classes: np.ndarray) -> np.ndarray:
        """With costs in money, what a mistake on each row costs."""
        return np.where(classes == 0, *self.row_costs(chunk))

    def check_amounts(self, chunk: Chunk, labelled: np.ndarray) -> None:
        for name in self.columns:
            cells = chunk.numbers[name]
            remedy = "A cost needs an amount of 0 or more on every row."
            chunk.refuse(labelled & np.isnan(cells), name, f"is no amount. {remedy}")
            chunk.refuse(labelled & (cells < 0), name, f"is negative. {remedy}")
            chunk.refuse(labelled & (cells > 1e15), name, "is too large. Rescale the column.")
