"""The smooth stand-ins for the cost of mistakes."""

from dataclasses import dataclass

from cutline.families.linear import Costing
from cutline.objectives import TwoClasses
from cutline.selection.sample import Sample

WEIGHTED, SHIFTED = "cost-weighted logistic", "logistic with the costs in its intercept"
SMOOTH, ROBUST = "smooth 0-1 cost", "smooth 0-1 cost from a robust start"
MULTINOMIAL = "multinomial logistic"


@dataclass(frozen=True)
class Candidate:
    method: str
    ridge: float

    def __str__(self) -> str:
        return f"{self.method}, ridge {self.ridge:g}"

    @property
    def is_convex(self) -> bool:
        return self.method not in (SMOOTH, ROBUST)


def logistic_methods(sample: Sample, fit_intercept: bool) -> dict[str, Costing]:
    """The ways in which logistic regression can allow for this sample's costs."""
    if not isinstance(sample.objective, TwoClasses):
        return {MULTINOMIAL: Costing.of(sample, 1)}
    methods = {WEIGHTED: Costing.of(sample, 1)}
    if fit_intercept and sample.objective.log_odds:
        methods[SHIFTED] = Costing.of(sample, 0)
    return methods
