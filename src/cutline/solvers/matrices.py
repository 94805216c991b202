"""Inputs that are not one float array, from which float arrays are cut a block at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cutline import limits
from cutline.kernels.sparse import Csr
from cutline.terms.learning import polynomial_size


@dataclass(frozen=True)
class Columns:
    """Unbroken columns of one type of float, and where each starts, counted from the first."""

    arrays: Sequence[np.ndarray]
    starts: np.ndarray

    @classmethod
    def of(cls, X: Any) -> "Columns | None":
        if isinstance(X, Matrix):
            return X.columns
        if X.strides[0] != X.itemsize or X.flags.c_contiguous or X.strides[1] % X.itemsize:
            return None
        return cls([X[:, 0]], np.arange(X.shape[1]) * (X.strides[1] // X.itemsize))

    @classmethod
    def apart(cls, arrays: Sequence[np.ndarray], dtype: Any) -> "Columns | None":
        if not all(
            own.dtype == dtype and own.flags.c_contiguous and own.flags.aligned for own in arrays
        ):
            return None
        addresses = np.array([own.ctypes.data for own in arrays])
        return cls(arrays, (addresses - addresses[0]) // arrays[0].itemsize)


@dataclass(frozen=True)
class Matrix:
    shape: tuple[int, int]
    cut: Callable[[Any], np.ndarray]
    sparse: Any = None
    """The CSR matrix behind it, if there is one."""
    columns: "Columns | None" = None

    def __getitem__(self, rows: Any) -> np.ndarray:
        return self.cut(rows)

    def __len__(self) -> int:
        return self.shape[0]


def sparse_of(X: Any) -> Any:
    return X.sparse if isinstance(X, Matrix) else None


def as_stored(X: Any) -> Any:
    """The CSR matrix behind X if there is one, so that its rows are not spelt out; else X."""
    csr = sparse_of(X)
    return X if csr is None else csr


def entries_per_row(X: Any) -> int:
    """How many numbers a row takes to store, on average."""
    stored = as_stored(X)
    return stored.nnz // max(X.shape[0], 1) + 1 if hasattr(stored, "nnz") else X.shape[1]


def csr_rows(csr: Any, rows: slice = slice(None)) -> Csr:
    """A run of a CSR matrix's rows, as kernels take it."""
    start, stop, _ = rows.indices(csr.shape[0])
    return csr.data, csr.indices, csr.indptr[start : stop + 1]


def from_sparse(csr: Any) -> Matrix:
    return Matrix(csr.shape, lambda rows: csr[rows].toarray(), csr)


def from_integers(array: np.ndarray) -> Matrix:
    return Matrix(array.shape, lambda rows: array[rows].astype(np.float64))


def from_columns(columns: Sequence[np.ndarray]) -> Matrix:
    dtype = np.float32 if all(column.dtype == np.float32 for column in columns) else np.float64
    shape = (len(columns[0]), len(columns))

    def cut(rows: Any) -> np.ndarray:
        return np.array([column[rows] for column in columns], dtype).T

    return Matrix(shape, cut, columns=Columns.apart(columns, dtype))


def polynomial(X: Any, degree: int) -> Any:
    """X's products up to `degree`, in the order of scikit-learn's PolynomialFeatures."""
    if degree == 1:
        return X
    rows, columns = X.shape
    terms = polynomial_size(columns, degree)
    limits.TERMS.check(terms, f"Degree {degree} on {columns} columns")
    return Matrix((rows, terms), partial(_expanded, X, degree, terms))


def _expanded(X: Any, degree: int, width: int, rows: Any) -> np.ndarray:
    """Each degree's terms are column j times the last degree's terms that start from j on."""
    block = X[rows]
    terms, at = np.empty((width, len(block))), block.shape[1]
    terms[:at], starts = block.T, list(range(at))
    with np.errstate(over="ignore", invalid="ignore"):  # The solvers refuse what is not finite.
        for _ in range(degree - 1):
            stop = at
            for j, start in enumerate(starts):
                starts[j], at = at, at + stop - start
                np.multiply(terms[start:stop], terms[j], out=terms[starts[j] : at])
    return terms.T
