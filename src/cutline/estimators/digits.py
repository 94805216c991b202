"""Images to the lectures' two features."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from cutline.blocks import Blocks, row_ranges
from cutline.errors import CutlineError
from cutline.terms.digits import digit_features


class DigitFeatures(TransformerMixin, BaseEstimator):
    """Turn images into two columns: intensity (mean ink) and symmetry (0 at best).

    X holds one image per row, line by line, or is an array of shape (images, height, width).

    Parameters
    ----------
    shape
        (height, width). By default, images given as rows are square.
    ink_range
        The grey values of (paper, full ink). By default, the least and the most that `fit` saw.
    """

    def __init__(
        self, shape: tuple[int, int] | None = None, ink_range: tuple[float, float] | None = None
    ) -> None:
        self.shape = shape
        self.ink_range = ink_range

    def fit(self, X: Any, y: Any = None) -> Self:
        pixels = validate_data(self, _as_rows(X))
        own = X.shape[1:] if getattr(X, "ndim", 2) == 3 else (math.isqrt(pixels.shape[1]),) * 2
        shape = tuple(own if self.shape is None else self.shape)
        if len(shape) != 2 or min(shape) < 1 or math.prod(shape) != pixels.shape[1]:
            raise CutlineError(
                f"{pixels.shape[1]} feature(s) do not make an image of shape {shape}. "
                "Give shape=(height, width)."
            )
        paper, full = (pixels.min(), pixels.max()) if self.ink_range is None else self.ink_range
        if not 0 < abs(float(full) - float(paper)) < np.inf:
            raise CutlineError("Paper and ink must differ. Give ink_range=(paper, full ink).")
        self.shape_, self.ink_range_ = shape, (float(paper), float(full))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        pixels = validate_data(self, _as_rows(X), reset=False)

        def features(rows: slice) -> np.ndarray:
            return digit_features(pixels[rows].reshape(-1, *self.shape_), self.ink_range_)

        return np.vstack(list(Blocks(row_ranges(*pixels.shape), features)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(["intensity", "symmetry"], dtype=object)


def _as_rows(X: Any) -> Any:
    return X.reshape(len(X), -1) if getattr(X, "ndim", 2) == 3 else X
