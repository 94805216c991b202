"""The family of linear fits that suits an objective and a number of terms."""

from cutline.families.linear import LinearFamily
from cutline.families.logistic import LogisticFamily
from cutline.families.ridge import RidgeFamily
from cutline.families.wide import WideFamily
from cutline.objectives import Objective, Regression, TwoClasses
from cutline.solvers.rows import Rows

MOST_NARROW_COLUMNS = 200
_MOST_NARROW_WEIGHTS = 600


def linear_family(objective: Objective, rows: Rows) -> type[LinearFamily]:
    if isinstance(objective, Regression):
        return RidgeFamily
    is_narrow = rows.n_numeric <= MOST_NARROW_COLUMNS and rows.n_weights <= _MOST_NARROW_WEIGHTS
    return LogisticFamily if is_narrow and isinstance(objective, TwoClasses) else WideFamily
