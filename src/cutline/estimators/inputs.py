"""Check X, without copying a large one.

NaN in X is not looked for here: it shows in what the kernels return, at no cost.
"""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from cutline.solvers.matrices import from_columns, from_integers, from_sparse

FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_SMALL_FRAME_CELLS = 2**18


def matrix(estimator: Any, X: Any, reset: bool) -> Any:
    """X as a float array or a `Matrix`. With `reset`, note its width and names; else check them."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in FLOATS:
        unnamed = "feature_names_in_" not in estimator.__dict__
        if unnamed and (reset or X.shape[1] == estimator.n_features_in_):
            estimator.n_features_in_ = X.shape[1]
            return X
    uncopied = from_sparse(X) if _is_float_csr(X) else _of_frame(X, reset)
    if uncopied is not None:
        if reset or not _has_the_fitted_names(estimator, X):
            validate_data(estimator, X, reset=reset, skip_check_array=True)
        return uncopied
    is_integer_array = isinstance(X, np.ndarray) and X.dtype.kind in "iub"
    X = validate_data(
        estimator,
        X,
        reset=reset,
        accept_sparse="csr",
        dtype=None if is_integer_array else list(FLOATS),
        ensure_all_finite=False,
    )
    if sparse.issparse(X):
        return from_sparse(X)
    return from_integers(X) if is_integer_array else X


def _has_the_fitted_names(estimator: Any, X: Any) -> bool:
    """Whether a frame's columns are named as those that were fitted.

    Then there is nothing to check, and scikit-learn takes longer to find that than to score.
    """
    names = estimator.__dict__.get("feature_names_in_")
    if names is None or not hasattr(X, "columns"):
        return False
    return names.tolist() == list(X.column_names if hasattr(X, "itercolumns") else X.columns)


def _is_float_csr(X: Any) -> bool:
    is_csr = sparse.issparse(X) and X.format == "csr"
    return is_csr and X.dtype in FLOATS and X.ndim == 2 and X.nnz > 0


def _of_frame(X: Any, to_fit: bool) -> Any:
    """A view of a numeric frame, or of each column where one array of them would be a copy."""
    columns: Iterator[Any]
    if nw.dependencies.is_pandas_dataframe(X):
        if X.size and _is_one_float_array(X):
            return X.to_numpy()
        columns = (column for _, column in X.items())
    elif nw.dependencies.is_polars_dataframe(X):
        # NumPy has no integers of 128 bits.
        columns = (c.cast(float) if type(c.dtype).__name__.endswith("Int128") else c for c in X)
    elif nw.dependencies.is_pyarrow_table(X):
        columns = X.itercolumns()
    else:
        return None
    rows, width = X.shape
    if (to_fit and rows * width < _SMALL_FRAME_CELLS) or not 0 < width <= rows:
        return None
    arrays = [column.to_numpy() for column in columns]
    return from_columns(arrays) if all(array.dtype.kind in "iufb" for array in arrays) else None


def _is_one_float_array(frame: Any) -> bool:
    """Whether pandas holds the frame as one float array: then it gives the same memory twice."""
    first = frame.iloc[:1]
    cells = first.to_numpy()
    return cells.dtype in FLOATS and np.may_share_memory(cells, first.to_numpy())
