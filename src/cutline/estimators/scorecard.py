"""The scorecard as scikit-learn estimators. They call the job behind `cutline.fit`."""

from typing import Any, Self

import narwhals as nw
import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from cutline.arguments import as_list
from cutline.errors import CutlineError
from cutline.estimators.linear import agreeing_probabilities
from cutline.estimators.parameters import class_costs, seed_of
from cutline.estimators.targets import amounts, class_indices, classes_and_codes
from cutline.fitting.job import fit_rule
from cutline.fitting.options import FitOptions
from cutline.front import Rule
from cutline.progress import unnoted
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import to_polars
from cutline.tables.labelled import with_target
from cutline.tables.options import ReadOptions
from cutline.terms.learning import CARDS

_SHARED = ("features", "max_terms", "max_columns", "max_pairs", "special")
_NAMING_COLUMNS = ("up", "down", "free", "categorical", "use")
_LEAST_COST = 1e-9

_PARAMETERS = """
    Parameters
    ----------
    features
        "ramps", or "bins" for a card of steps only.
    max_terms, max_columns, max_pairs
        The most that the card may have of each.
    up, down, free
        Columns along which the score must never fall, must never rise, or may turn freely.
    special
        Numbers that are codes and not amounts: a list, or a dict by column.
    categorical, use
        Columns whose numbers are categories; dates, identifiers and counters to use as inputs.
"""


class _Card(BaseEstimator):
    """Frames are taken as they are. An array's columns are called x0, x1 and so on."""

    rule_: Rule
    random_state: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _table(self, X: Any, reset: bool) -> pl.DataFrame:
        """X as a Polars frame, with the training columns' names by position."""
        if not reset:
            check_is_fitted(self, "rule_")
        if nw.dependencies.is_into_dataframe(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite="allow-nan")
        table = to_polars(X)
        if reset:
            self._columns = table.columns
        if table.columns == self._columns:
            return table
        return table.rename(dict(zip(table.columns, self._columns, strict=True)))

    def _fit(self, table: pl.DataFrame, y: np.ndarray, name: Any, **options: Any) -> None:
        given = {key: getattr(self, key) for key in _SHARED}
        given |= {key: self._named(getattr(self, key)) for key in _NAMING_COLUMNS}
        table, target = with_target(table, y if y.dtype.kind != "O" else y.tolist())
        if isinstance(name, str) and name and name not in table.columns:
            table, target = table.rename({target: name}), name
        settings = FitOptions(holdout=0, seed=seed_of(self.random_state), **given | options)
        self.rule_ = fit_rule(table, target, settings, ReadOptions(), {}).rule  # type: ignore[assignment]

    def _named(self, columns: Any) -> list[str]:
        """The names of these columns. A whole number that is no column's name is a position."""
        by_position = {str(at): name for at, name in enumerate(self._columns)}
        return [n if n in self._columns else by_position.get(n, n) for n in as_list(columns)]

    def _scores(self, X: Any) -> np.ndarray:
        """The rule's scores, with no notes: a fold always has values that the others lack."""
        table = self._table(X, reset=False)
        with unnoted():
            return self.rule_.score(table, allow_shift=True)


class Scorecard(ClassifierMixin, _Card):
    __doc__ = f"""A short scorecard. With three or more classes, a weight per column and class.

    It takes frames with text and gaps as they are, and arrays.
    {_PARAMETERS}    accept
        The label that many points mean (default: `classes_[1]`). Naming it also gives an unseen
        value the fewest points.
    scale
        As in "600:50:20": 600 points at odds of 50 to 1, and 20 more to double them.
    class_weight
        The cost of a mistake on a row of each class, as a dict or "balanced".

    Attributes
    ----------
    rule_
        The `Rule`, which has no guarantee until `cutline.certify` gives it one.
    """

    _weights: np.ndarray | None
    """With three or more classes, the costs that went into the weights of the rows."""

    def __init__(
        self,
        *,
        features: str = "ramps",
        max_terms: int | None = None,
        max_columns: int | None = None,
        max_pairs: int | None = None,
        up: Any = (),
        down: Any = (),
        free: Any = (),
        special: Any = (),
        categorical: Any = (),
        use: Any = (),
        accept: Any = None,
        scale: Any = None,
        class_weight: Any = None,
        random_state: Any = 0,
    ) -> None:
        self.features, self.special = features, special
        self.categorical, self.use = categorical, use
        self.max_terms, self.max_columns, self.max_pairs = max_terms, max_columns, max_pairs
        self.up, self.down, self.free = up, down, free
        self.accept, self.scale, self.class_weight = accept, scale, class_weight
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        self.classes_, codes = classes_and_codes(y, table.height, self)
        costs = class_costs(self.class_weight, self.classes_, codes, None)
        index = class_indices(codes)
        options: dict[str, Any] = {"task": "classify", "accept": self.accept, "scale": self.scale}
        costs, self._weights = np.maximum(costs, _LEAST_COST), None
        if len(costs) == 2 and (np.ptp(costs) or self.scale is not None):
            options |= self._sides(costs)
        elif len(costs) > 2:
            if self.accept is not None:
                raise CutlineError("--accept is for two classes.")
            options["features"] = "auto" if self.features in CARDS else self.features
            if np.ptp(costs):
                self._weights = costs
                options["weight"] = distinct_names([*table.columns, "class weight"])[-1]
                table = table.with_columns(pl.Series(options["weight"], costs[index]))
        self._fit(table, self.classes_[index], getattr(y, "name", None), **options)
        self._order = self._places_in_the_rule()
        return self

    def _sides(self, costs: np.ndarray) -> dict[str, Any]:
        is_turned = self.accept is not None and self.accept == self.classes_[0]
        false_accept, false_reject = costs[::-1] if is_turned else costs
        accept = self.classes_[1] if self.accept is None else self.accept
        return {
            "accept": accept,
            "cost_false_accept": false_accept,
            "cost_false_reject": false_reject,
        }

    def _places_in_the_rule(self) -> np.ndarray:
        """The place of each of `classes_` among the rule's labels."""
        labels = self.rule_.target.labels
        places = [
            at
            for own in self.classes_.tolist()
            for at, label in enumerate(labels)
            if label.is_named(own)
        ]
        if sorted(places) != list(range(len(self.classes_))):
            raise CutlineError(
                "Some labels differ only in case or blanks, or mean missing. Rename them."
            )
        return np.array(places)

    def decision_function(self, X: Any) -> np.ndarray:
        """Above 0 for `classes_[1]`, by so many points. With more classes, a score for each."""
        scores = self._scores(X)
        if scores.ndim == 2:
            return scores[:, self._order]
        margins = scores - self.rule_.threshold
        # A tie goes to the label that the rule rejects.
        return margins if self._order[1] else np.where(margins == 0, 1e-9, -margins)

    def predict(self, X: Any) -> np.ndarray:
        scores = self._scores(X)
        decided = self.rule_.objective.decide(np.atleast_2d(scores.T), self.rule_.threshold)
        return self.classes_[np.argsort(self._order)].take(decided)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's chance, whatever the costs."""
        scores, rule = self._scores(X), self.rule_
        even = rule.threshold if rule.goal.costs[0] == rule.goal.costs[1] else None
        chances = agreeing_probabilities(rule.calibration, scores, even)[:, self._order]
        if self._weights is None:
            return chances
        return chances / self._weights / (chances / self._weights).sum(axis=1, keepdims=True)


class ScorecardRegressor(RegressorMixin, _Card):
    __doc__ = f"""A short card whose lines add up to an amount.

    It takes frames with text and gaps as they are, and arrays.
    {_PARAMETERS}
    Attributes
    ----------
    rule_
        The `Rule`, which has no guarantee until `cutline.certify` gives it one.
    """

    def __init__(
        self,
        *,
        features: str = "ramps",
        max_terms: int | None = None,
        max_columns: int | None = None,
        max_pairs: int | None = None,
        up: Any = (),
        down: Any = (),
        free: Any = (),
        special: Any = (),
        categorical: Any = (),
        use: Any = (),
        random_state: Any = 0,
    ) -> None:
        self.features, self.special = features, special
        self.categorical, self.use = categorical, use
        self.max_terms, self.max_columns, self.max_pairs = max_terms, max_columns, max_pairs
        self.up, self.down, self.free = up, down, free
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        given = amounts(None if y is None else np.asarray(y), table.height, self)
        values = column_or_1d(given, warn=True)
        if len(values) < 2 or not np.isfinite(values).all():
            raise CutlineError("y needs more than 1 sample, and no NaN or infinity.")
        self._fit(table, values, getattr(y, "name", None), task="regress")
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X)
