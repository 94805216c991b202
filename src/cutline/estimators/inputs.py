"""Check what scikit-learn users pass, without copying large input.

NaN in X is not looked for here: it shows in what the kernels return, at no cost.
"""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils import assert_all_finite, check_array, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from cutline.errors import CutlineError, listing
from cutline.solvers.matrices import from_columns, from_integers, from_sparse

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_SMALL_FRAME_CELLS = 2**18


def matrix(estimator: Any, X: Any, reset: bool) -> Any:
    """X as a float array or a `Matrix`. With `reset`, note its width and names; else check them."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in _FLOATS:
        unnamed = "feature_names_in_" not in estimator.__dict__
        if unnamed and (reset or X.shape[1] == estimator.n_features_in_):
            estimator.n_features_in_ = X.shape[1]
            return X
    if sparse.issparse(X) and X.format == "csr" and X.dtype in _FLOATS and X.ndim == 2 and X.nnz:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return from_sparse(X)
    if (uncopied := _of_frame(X)) is not None:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return uncopied
    is_integer_array = isinstance(X, np.ndarray) and X.dtype.kind in "iub"
    X = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=None if is_integer_array else list(_FLOATS),
        ensure_all_finite=False,
    )
    return from_sparse(X) if sparse.issparse(X) else from_integers(X) if is_integer_array else X


def _of_frame(X: Any) -> Any:
    """A view of a numeric frame, or of each column where one array of them would be a copy."""
    columns: Iterator[Any]
    if nw.dependencies.is_pandas_dataframe(X):
        if X.size and _is_one_float_array(X):
            return X.to_numpy()
        columns = (column for _, column in X.items())
    elif nw.dependencies.is_polars_dataframe(X):
        columns = X.iter_columns()
    elif nw.dependencies.is_pyarrow_table(X):
        columns = X.itercolumns()
    else:
        return None
    rows, width = X.shape
    if rows * width < _SMALL_FRAME_CELLS or rows < width:
        return None
    arrays = [column.to_numpy() for column in columns]
    return from_columns(arrays) if all(array.dtype.kind in "iufb" for array in arrays) else None


def _is_one_float_array(frame: Any) -> bool:
    """pandas gives the same memory twice only if it did not have to gather the columns."""
    first = frame.iloc[:1]
    cells = first.to_numpy()
    return cells.dtype in _FLOATS and np.may_share_memory(cells, first.to_numpy())


def _require(y: Any, rows: int, estimator: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise CutlineError(f"{name} requires y to be passed, but the target y is None.")
    if rows >= 0 and len(y) != rows:
        raise CutlineError(f"X and y have inconsistent numbers of samples: {rows} and {len(y)}.")


def amounts(y: Any, rows: int, estimator: Any) -> np.ndarray:
    """Regression targets, in one or two dimensions."""
    _require(y, -1, estimator)
    if not (type(y) is np.ndarray and y.dtype in _FLOATS and y.ndim in (1, 2) and y.size):
        y = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    _require(y, rows, estimator)
    return y


def classes_and_codes(y: Any, rows: int, estimator: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels, and y as solvers take it: -1 and +1 for two, else indices."""
    _require(y, -1, estimator)
    if not (type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c"):
        y = column_or_1d(y, warn=True)
    _require(y, rows, estimator)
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


def class_indices(codes: np.ndarray) -> np.ndarray:
    return np.maximum(codes, 0).astype(np.intp)


def check_number(name: str, value: Any) -> float:
    if not (isinstance(value, Real) and 0 <= float(value) < np.inf):
        raise CutlineError(f"{name} must be a finite number that is not negative, not {value!r}.")
    return float(value)


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, int | np.integer | np.random.Generator):
        return np.random.default_rng(random_state)
    return np.random.default_rng(check_random_state(random_state).randint(2**31))
