"""Check y, and code its labels as solvers take them."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from cutline.errors import CutlineError
from cutline.estimators.inputs import FLOATS


def _check_given(y: Any, estimator: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise CutlineError(f"{name} requires y to be passed, but the target y is None.")


def _check_length(y: np.ndarray, rows: int) -> None:
    if len(y) != rows:
        raise CutlineError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}.")


def amounts(y: Any, rows: int, estimator: Any) -> np.ndarray:
    """Regression targets, in one or two dimensions."""
    _check_given(y, estimator)
    if not (type(y) is np.ndarray and y.dtype in FLOATS and y.ndim in (1, 2) and y.size):
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    _check_length(y, rows)
    return y


def classes_and_codes(y: Any, rows: int, estimator: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels, and y as solvers take it: -1 and +1 for two, else indices."""
    _check_given(y, estimator)
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"):
        y = column_or_1d(y, warn=True)
    _check_length(y, rows)
    classes = _distinct(y)
    if len(classes) < 2:
        raise CutlineError(f"y has only one class, {classes[0]!r}. A classifier needs two.")
    return classes, codes_of(y, classes)


def codes_of(y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    if len(classes) > 2:
        return np.searchsorted(classes, y).astype(np.float64)
    codes = (y == classes[1]).astype(np.float64)
    codes *= 2
    codes -= 1
    return codes


def _distinct(y: np.ndarray) -> np.ndarray:
    try:
        classes = np.unique(y[:: len(y) // 100 + 1])
        if len(classes) != 2 or np.count_nonzero((y == classes[0]) | (y == classes[1])) < len(y):
            classes = np.unique(y)
    except TypeError:
        raise CutlineError("y mixes labels of different types, or has missing ones.") from None
    if y.dtype.kind == "f":
        assert_all_finite(classes, input_name="y")
    if y.dtype.kind not in "iubUS" and not (y.dtype.kind == "f" and (classes % 1 == 0).all()):
        check_classification_targets(classes[:20] if y.dtype.kind == "O" else y)
    return classes


def class_indices(codes: np.ndarray) -> np.ndarray:
    return np.maximum(codes, 0).astype(np.intp)
