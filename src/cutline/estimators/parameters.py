"""Check weights, costs and other parameters."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from cutline.errors import CutlineError, listing
from cutline.estimators.targets import class_indices


def row_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    weights = np.full(rows, weights) if weights.ndim == 0 else np.ascontiguousarray(weights)
    if weights.shape != (rows,):
        raise CutlineError(f"sample_weight has the shape {weights.shape}, and X has {rows} rows.")
    if not (weights.min() >= 0 and weights.max() < np.inf):
        at = np.argmin((weights >= 0) & (weights < np.inf))
        raise CutlineError(
            f"sample_weight[{at}] is {weights[at]}. Weights must be finite and not negative."
        )
    if not weights.any():
        raise CutlineError("Every sample_weight is zero. At least one weight must not be zero.")
    return weights


def class_costs(
    class_weight: Any, classes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """What a mistake costs on a row of each class."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(class_indices(codes), weights, len(classes))
        return totals.sum() / len(classes) / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise CutlineError(f"class_weight must be a dict or 'balanced', not {class_weight!r}.")
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    # A fold of a cross-validation may lack a class, which is no mistake if all others are named.
    if unknown and any(label not in class_weight for label in labels):
        raise CutlineError(
            f"class_weight names {listing(unknown)}, but the labels are {listing(labels)}."
        )
    for label, cost in class_weight.items():
        check_number(f"class_weight[{label!r}]", cost)
    costs = np.array([class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
    if not costs.any():
        raise CutlineError("Every class_weight is zero. At least one must not be.")
    return costs


def check_number(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise CutlineError(f"{name} must be a finite number that is not negative, not {value!r}.")
    return float(value)


def seed_of(random_state: Any) -> int:
    """The `seed` of `cutline.fit`, which a whole number is already."""
    is_whole = isinstance(random_state, int | np.integer)
    return int(random_state if is_whole else generator(random_state).integers(2**31))


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
