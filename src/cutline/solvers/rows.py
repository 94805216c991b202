"""The block of training rows that every solver reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.blocks import Blocks, row_ranges
from cutline.kernels.levels import add_level_scores, add_level_sums
from cutline.solvers.matrices import entries_per_row, sparse_of

_THIN = 0.2


@dataclass(frozen=True)
class Rows:
    """Dense columns X, plus 0/1 columns kept as codes.

    `y` is -1 or +1 for two classes, the class's index for more, and the value (or one column
    per target) for regression. Coded column a has `widths[a]` levels. Levels are numbered across
    all coded columns, so each row of `codes` rises.
    """

    X: Any
    """An array, a CSR matrix, or a `matrices.Matrix` from which `take` cuts arrays."""
    y: np.ndarray
    weights: np.ndarray | None = None
    codes: np.ndarray | None = None
    widths: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_numeric(self) -> int:
        return self.X.shape[1]

    @property
    def levels(self) -> int:
        return sum(self.widths)

    @property
    def n_weights(self) -> int:
        """The length of a weight vector."""
        return self.n_numeric + self.levels + 1

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.X, "indptr")

    @property
    def mass(self) -> np.ndarray:
        """Each row's weight, 1 where none was given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def weighted(self, factors: np.ndarray | float) -> "Rows":
        """The same rows, with their weights multiplied."""
        return replace(self, weights=self.mass * factors) if np.any(factors != 1) else self

    def take(self, which: Any) -> "Rows":
        """The rows picked by a slice or by indices."""
        weights = None if self.weights is None else self.weights[which]
        codes = None if self.codes is None else _taken(self.codes, which)
        return Rows(_taken(self.X, which), self.y[which], weights, codes, self.widths)

    def coded(self, columns: Sequence[int]) -> "Rows":
        """The same rows, with only these of the coded columns."""
        if len(columns) == len(self.widths) or self.codes is None:
            return self
        widths = np.take(self.widths, columns)
        dropped = (np.cumsum(self.widths)[columns] - np.cumsum(widths)).astype(self.codes.dtype)
        codes = self.codes.take(columns, axis=1) - dropped
        return replace(self, codes=codes, widths=tuple(widths.tolist()))

    def blocks(self, scores: int = 0) -> Blocks["Rows"]:
        """The rows in blocks that suit work which keeps this many `scores` for each row."""
        columns = (entries_per_row(self.X) if self.is_sparse else self.n_numeric) + len(self.widths)
        # Each block gives a gradient per score, so it should hold many times as many numbers.
        cells = max(2**19, 10 * scores * self.n_weights)
        return Blocks(row_ranges(len(self), columns + 4 * scores, cells), self.take)

    def dense_blocks(self) -> Blocks["Rows"]:
        return Blocks(row_ranges(len(self), self.n_weights), self.take).map(Rows.densified)

    def sparse_if_faster(self) -> "Rows":
        """The same rows, with X as the CSR matrix behind it if there is one and it is thin."""
        csr = sparse_of(self.X)
        is_thin = csr is not None and entries_per_row(csr) < _THIN * self.n_numeric
        return replace(self, X=csr) if is_thin else self

    def scores(self, w: np.ndarray) -> np.ndarray:
        """Scores for a weight vector, or one row of scores per row of a weight matrix."""
        scores = np.ascontiguousarray(w[..., : self.n_numeric] @ self.X.T)
        scores += w[..., -1:]
        if self.codes is not None:
            for vector, out in zip(np.atleast_2d(w), np.atleast_2d(scores), strict=True):
                add_level_scores(self.codes, np.ascontiguousarray(vector[self.n_numeric : -1]), out)
        return scores

    def level_sums(self, values: np.ndarray) -> np.ndarray:
        """For each row of `values`, its sum over the rows that have each level."""
        sums = np.zeros((len(values), self.levels))
        if self.codes is not None:
            add_level_sums(self.codes, np.ascontiguousarray(values), sums)
        return sums

    def products(self, values: np.ndarray) -> np.ndarray:
        """The product of each row of `values` with the columns [X, levels, 1]."""
        return np.column_stack([values @ self.X, self.level_sums(values), values.sum(axis=1)])

    def densified(self) -> "Rows":
        """The same rows as one array, with levels spelt out as 0/1 columns."""
        if self.is_sparse:
            return replace(self, X=self.X.toarray())
        if self.codes is None:
            return self
        indicators = np.zeros((len(self), self.levels))
        np.put_along_axis(indicators, self.codes, 1.0, axis=1)
        return Rows(np.hstack([self.X, indicators]), self.y, self.weights)


def _taken(X: Any, which: Any) -> Any:
    """The rows of X that a slice or indices pick.

    `take` is several times faster than indexing, but only along the way that X is stored.
    """
    if isinstance(which, np.ndarray) and isinstance(X, np.ndarray):
        if X.flags.c_contiguous:
            return X.take(which, axis=0)
        if X.flags.f_contiguous:
            return X.T.take(which, axis=1).T
    return X[which]


def as_signs(rows: Rows, classes: int) -> Rows:
    """Class indices as one target per class: +1 for the row's own and -1 for the others."""
    return replace(rows, y=np.where(rows.y[:, None] == np.arange(classes), 1.0, -1.0))
