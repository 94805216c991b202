"""The learner behind `cutline fit`, for arrays."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from cutline import limits
from cutline.blocks.blas import serial_blas
from cutline.estimators.linear import LinearClassifier, with_costs
from cutline.estimators.parameters import generator
from cutline.estimators.targets import class_indices
from cutline.solvers.cost.choose import MOST_NARROW_COLUMNS, choose_classifier
from cutline.solvers.matrices import entries_per_row
from cutline.solvers.rows import Costs, Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.scoring import check_finite
from cutline.solvers.softmax import choose_softmax
from cutline.solvers.validation import FOLDS, sample_budget, sampling_rates

_ROWS_PER_SPARSE_COLUMN = 3


class CostClassifier(LinearClassifier):
    """The hyperplane with the lowest cross-validated cost, among logistic and smooth 0-1 fits.

    Columns are standardised inside, so they need no scaling. Three or more classes get
    multinomial logistic regression.

    Parameters
    ----------
    class_weight
        The cost of a mistake on a row of each class, as a dict or "balanced".

    Attributes
    ----------
    chosen_, compared_
        The winning candidate's name; each candidate's cross-validated cost per row.
    """

    def __init__(
        self, *, fit_intercept: bool = True, class_weight: Any = None, random_state: Any = 0
    ) -> None:
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.random_state = random_state

    @serial_blas()
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows, costs = self._labelled_rows(X, y, sample_weight)
        rows = _checked(rows, len(costs))
        if len(costs) > 2 or not costs.all():
            rows, costs = with_costs(rows, costs), np.ones(2)
        if rows.weights is not None:
            rows = replace(rows, weights=rows.weights / rows.weights[rows.weights > 0].mean())
        rng = generator(self.random_state)
        sample, rates = _sample(rows, rng)
        folds = rng.permutation(len(sample)) % FOLDS
        # A sample lacks the rarer columns of sparse rows.
        scaling = Scaling.learn(rows if rows.is_sparse else sample, centred=self.fit_intercept)
        if len(self.classes_) > 2:
            choice = choose_softmax(sample, len(self.classes_), folds, self.fit_intercept, scaling)
        else:
            choice = choose_classifier(sample, Costs(*costs), folds, self.fit_intercept, scaling)
        choice = choice.thorough()
        w = choice.w if rates.min() == 1 else choice.refit(rows.blocks(), 1 / rates.max())
        self._store(np.atleast_2d(w))
        self.intercept_ *= self.fit_intercept
        self.chosen_, self.compared_ = choice.name, choice.compared
        return self


def _checked(rows: Rows, classes: int) -> Rows:
    """The rows, which stay sparse if they are wide and thin."""
    fitted = rows.sparse_if_faster() if rows.n_numeric > MOST_NARROW_COLUMNS else rows
    if fitted.is_sparse:
        limits.SPARSE_WEIGHTS.check(rows.n_numeric * classes, "X")
    else:
        limits.TERMS.check(rows.n_numeric, "X")
    check_finite(rows.X)
    return fitted


def _sample(rows: Rows, rng: np.random.Generator) -> tuple[Rows, np.ndarray]:
    """The rows to choose on, and the share of each class among them."""
    classes, counted = class_indices(rows.y), rows.mass > 0
    budget = sample_budget(rows.n_numeric)
    if rows.is_sparse:
        budget = max(
            sample_budget(entries_per_row(rows.X)), _ROWS_PER_SPARSE_COLUMN * rows.n_numeric
        )
    rates = sampling_rates(np.bincount(classes, counted), budget)
    drawn = np.flatnonzero(counted & (rng.random(len(rows)) < rates[classes]))
    sample = rows.take(drawn)
    return replace(sample, weights=sample.mass * (rates.max() / rates)[classes[drawn]]), rates
