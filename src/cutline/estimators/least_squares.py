"""Least squares, for amounts and for classes."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from cutline import limits
from cutline.arguments import whole
from cutline.blocks.cluster import is_dask
from cutline.errors import CutlineError
from cutline.estimators import inputs
from cutline.estimators.dask_arrays import chunk_blocks, class_blocks
from cutline.estimators.linear import Linear, LinearClassifier
from cutline.estimators.parameters import check_number, row_weights
from cutline.estimators.targets import amounts
from cutline.solvers.least_squares.by_passes import LeastSquaresFit, continued, least_squares
from cutline.solvers.least_squares.by_shape import least_squares_of
from cutline.solvers.matrices import polynomial
from cutline.solvers.rows import Rows


class LeastSquares(RegressorMixin, Linear):
    """Linear or polynomial regression by the pseudo-inverse.

    Parameters
    ----------
    alpha
        The ridge: `alpha * |w|^2` is added to the sum of squared errors.
    degree
        Use all products of up to this many columns, made a block at a time.
    fit_intercept
        The intercept is never penalised.

    Attributes
    ----------
    coef_, intercept_
        With `degree`, in the order of `PolynomialFeatures(include_bias=False)`.
    rank_
        The number of independent terms, where `alpha` is 0. None for sparse input of over 1,000
        columns.
    """

    def __init__(self, alpha: float = 0.0, *, degree: int = 1, fit_intercept: bool = True) -> None:
        self.alpha = alpha
        self.degree = degree
        self.fit_intercept = fit_intercept

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        alpha = check_number("alpha", self.alpha)
        if is_dask(X):
            blocks = chunk_blocks(self, X, y, sample_weight)
            return self._store(least_squares(blocks, alpha, self.fit_intercept), np.ndim(y))
        rows = self._rows(X, y, sample_weight, reset=True)
        return self._store(least_squares_of(rows, alpha, self.fit_intercept), rows.y.ndim)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The result is that of one `fit` on them all."""
        is_first, alpha = not self.__sklearn_is_fitted__(), check_number("alpha", self.alpha)
        rows = self._rows(X, y, sample_weight, reset=is_first)
        limits.TERMS.check(rows.n_numeric, "X")
        if not is_first and self._gram is None:
            raise CutlineError("A fit this wide cannot be continued. Use partial_fit throughout.")
        earlier = None if is_first or self._gram is None else self._gram()
        fit = continued(earlier, rows, alpha, self.fit_intercept)
        return self._store(fit, rows.y.ndim)

    def predict(self, X: Any) -> np.ndarray:
        is_flat = self.__sklearn_is_fitted__() and self.coef_.ndim == 1
        return self._scored(X, np.ravel if is_flat else np.asarray)

    def _rows(self, X: Any, y: Any, sample_weight: Any, reset: bool) -> Rows:
        X = polynomial(inputs.matrix(self, X, reset), whole(self.degree, "degree", 1))
        rows = X.shape[0]
        return Rows(X, amounts(y, rows, self), row_weights(sample_weight, rows))

    def _store(self, fit: LeastSquaresFit, dimensions: int) -> Self:
        w = fit.w[0] if dimensions == 1 else fit.w
        self.coef_, self.intercept_ = w[..., :-1].copy(), w[..., -1].copy()[()]
        self.rank_, self._gram = fit.rank, fit.gram
        return self


class LeastSquaresClassifier(LinearClassifier):
    """Regress on -1 and +1, one column per class when there are more, and take the largest.

    Parameters and attributes are those of `LeastSquares`. `class_weight` is the cost of a
    mistake on a row of each class, as a dict or "balanced".
    """

    def __init__(
        self,
        alpha: float = 0.0,
        *,
        degree: int = 1,
        fit_intercept: bool = True,
        class_weight: Any = None,
    ) -> None:
        self.alpha = alpha
        self.degree = degree
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        alpha = check_number("alpha", self.alpha)
        if is_dask(X):
            fit = least_squares(class_blocks(self, X, y, sample_weight), alpha, self.fit_intercept)
        else:
            rows = self._costed_rows(X, y, sample_weight)
            rows = replace(rows, X=polynomial(rows.X, whole(self.degree, "degree", 1)))
            fit = least_squares_of(rows, alpha, self.fit_intercept, len(self.classes_))
        self._store(fit.w)
        self.rank_ = fit.rank
        return self
