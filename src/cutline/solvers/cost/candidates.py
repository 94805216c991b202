"""The smooth stand-ins for the cost of mistakes."""

from dataclasses import dataclass

import numpy as np

from cutline.solvers.rows import Costs

WEIGHTED, SHIFTED = "cost-weighted logistic", "logistic with the costs in its intercept"
SMOOTH, ROBUST = "smooth 0-1 cost", "smooth 0-1 cost from a robust start"


@dataclass(frozen=True)
class Candidate:
    family: str
    ridge: float

    def __str__(self) -> str:
        return f"{self.family}, ridge {self.ridge:g}"

    @property
    def is_convex(self) -> bool:
        return self.family in (WEIGHTED, SHIFTED)

    def row_costs(self, costs: Costs) -> Costs:
        """What its rows are weighted by."""
        return Costs() if self.family == SHIFTED else costs

    def deciding(self, w: np.ndarray, costs: Costs) -> np.ndarray:
        """The weights whose sign decides. An unweighted fit gives log-odds, which costs shift."""
        return np.append(w[:-1], w[-1] + costs.log_odds) if self.family == SHIFTED else w


INCUMBENT = Candidate(WEIGHTED, 1)


def logistic_candidates(ridges: tuple[float, ...], can_shift: bool) -> list[Candidate]:
    families = (WEIGHTED, SHIFTED) if can_shift else (WEIGHTED,)
    return [Candidate(f, ridge) for f in families for ridge in ridges]


def sigmoid_candidates(has_dense_columns: bool) -> list[Candidate]:
    families = (SMOOTH, ROBUST) if has_dense_columns else (SMOOTH,)
    return [Candidate(family, ridge) for family in families for ridge in (8, 2, 0.5, 0.125)]
