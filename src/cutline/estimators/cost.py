"""The learner behind `cutline fit`, for arrays."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from cutline import limits
from cutline.blocks.blas import serial_blas
from cutline.estimators.linear import LinearClassifier, agreeing_probabilities, with_costs
from cutline.estimators.parameters import generator
from cutline.estimators.targets import class_indices
from cutline.families.by_shape import MOST_NARROW_COLUMNS, linear_family
from cutline.fitting.calibrating import calibrate, class_offsets
from cutline.objectives import Objective, objective_of
from cutline.rule.calibration import Calibration
from cutline.selection.sample import Sample, sample_budget, sampling_rates
from cutline.selection.select import Model, select
from cutline.solvers.matrices import entries_per_row
from cutline.solvers.rows import Rows
from cutline.solvers.scaling import Scaling
from cutline.solvers.scoring import check_finite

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
        plain, self._has_even_costs = rows, not np.ptp(costs)
        if len(costs) > 2 or not costs.all():
            rows, costs = with_costs(rows, costs), np.ones(2)
        if rows.weights is not None:
            rows = replace(rows, weights=rows.weights / rows.weights[rows.weights > 0].mean())
        objective = objective_of(len(self.classes_), *costs)
        sample, sampled = _sample(objective, rows, generator(self.random_state))
        # A sample lacks the rarer columns of sparse rows.
        scaling = Scaling.learn(rows if rows.is_sparse else sampled, centred=self.fit_intercept)
        kind = linear_family(objective, rows)
        family = kind("", (), sample, sampled, scaling, self.fit_intercept)
        model = select([family], sample, lambda _: rows.blocks())
        self._store(np.atleast_2d(model.w))
        self.intercept_ *= self.fit_intercept
        self.chosen_ = model.learner
        self.compared_ = {name.removeprefix(": "): loss for name, loss in model.compared.items()}
        self._calibration = _calibration(plain, model, len(self.classes_), self._has_even_costs)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's chance, whatever the costs."""
        scores, (found, offsets) = self.decision_function(X), self._calibration
        even = 0.0 if self._has_even_costs else None
        return agreeing_probabilities(found, scores + offsets, even)


def _checked(rows: Rows, classes: int) -> Rows:
    """The rows, which stay sparse if they are wide and thin."""
    fitted = rows.sparse_if_faster() if rows.n_numeric > MOST_NARROW_COLUMNS else rows
    if fitted.is_sparse:
        limits.SPARSE_WEIGHTS.check(rows.n_numeric * classes, "X")
    else:
        limits.TERMS.check(rows.n_numeric, "X")
    check_finite(rows.X)
    return fitted


def _calibration(rows: Rows, model: Model, classes: int, is_even: bool) -> tuple[Calibration, Any]:
    """The calibration on rows without their costs, and offsets that take those out of scores."""
    sample, sampled = _sample(objective_of(classes), rows, np.random.default_rng(0))
    scores, offsets = np.atleast_2d(sampled.scores(model.w)), np.zeros(1)
    if classes > 2 and not is_even:
        offsets = class_offsets(scores, sample)
    return calibrate(scores, sample, 1.0 if model.gives_log_odds else None), offsets


def _sample(objective: Objective, rows: Rows, rng: np.random.Generator) -> tuple[Sample, Rows]:
    """The sample to choose on, and its rows."""
    classes, counted = class_indices(rows.y), rows.mass > 0
    budget = sample_budget(rows.n_numeric)
    if rows.is_sparse:
        budget = max(
            sample_budget(entries_per_row(rows.X)), _ROWS_PER_SPARSE_COLUMN * rows.n_numeric
        )
    rates = sampling_rates(np.bincount(classes, counted), budget)
    drawn = np.flatnonzero(counted & (rng.random(len(rows)) < rates[classes]))
    sampled = rows.take(drawn)
    sample = Sample.drawn(objective, sampled, classes[drawn], rates, rng.permutation(len(drawn)))
    return sample, sample.weighing(sampled)
