"""The line with the fewest mistakes."""

from typing import Any, Self

from cutline import limits
from cutline.errors import CutlineError
from cutline.estimators.linear import LinearClassifier
from cutline.estimators.parameters import check_number, generator
from cutline.solvers.optimal.solve import Budget, fewest_mistakes


class OptimalClassifier(LinearClassifier):
    """The hyperplane with the least cost of training mistakes, with a proof where effort allows.

    The fewest training mistakes need not predict best; `CostClassifier` aims at that.

    Parameters
    ----------
    effort
        Work to spend, counted so that results repeat. 1 is about a second on two cores.
    time_limit
        Seconds to spend, in place of `effort`.
    class_weight
        The cost of a mistake on a row of each class.

    Attributes
    ----------
    train_cost_
        The summed cost of the training rows that `predict` gets wrong.
    lower_bound_
        No hyperplane costs less, unless its margin is within rounding error.
    optimal_
        Whether the two are equal.
    """

    def __init__(
        self,
        effort: float = 1.0,
        *,
        time_limit: float | None = None,
        fit_intercept: bool = True,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.effort = effort
        self.time_limit = time_limit
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        seconds = None if self.time_limit is None else check_number("time_limit", self.time_limit)
        budget = Budget(check_number("effort", self.effort), seconds)
        rows = self._costed_rows(X, y, sample_weight)
        if len(self.classes_) > 2:
            raise CutlineError(
                f"Only binary classification is supported. y has {len(self.classes_)} classes, and "
                "the fewest mistakes are found for two classes. Try Pocket or CostClassifier."
            )
        limits.CELLS_AT_ONCE.check(len(rows) * rows.n_numeric, "X")
        optimum = fewest_mistakes(rows, budget, generator(self.random_state), self.fit_intercept)
        self._store(optimum.w[None])
        self.train_cost_, self.lower_bound_ = optimum.cost, optimum.lower_bound
        self.optimal_ = optimum.is_proven
        return self
