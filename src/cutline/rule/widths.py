"""How the size of a regression rule's errors follows its prediction."""

from itertools import pairwise

import numpy as np

from cutline.terms.base import Stored
from cutline.terms.round_numbers import quantile_cuts

_ROWS_PER_PART, _MOST_PARTS = 100, 10
_NARROWEST = 0.05
_NOISE = 1.5
"""About the variance of the log of a quantile of errors, times the rows that it is taken from."""


class Widths(Stored, frozen=True):
    """The usual error at these predictions, as a multiple of the usual error of all rows.

    It moves evenly between them, and stays level beyond.
    """

    predictions: tuple[float, ...]
    sizes: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.sizes) == len(self.predictions) or min(self.sizes) <= 0:
            raise ValueError("each prediction needs a width above 0")
        if any(a >= b for a, b in pairwise(self.predictions)):
            raise ValueError("the predictions of the widths must rise")

    def at(self, predictions: np.ndarray) -> np.ndarray:
        return np.interp(predictions, self.predictions, self.sizes)

    @classmethod
    def of(cls, predictions: np.ndarray, errors: np.ndarray, coverage: float) -> "Widths | None":
        """The widths of these training errors. None where one width does as well."""
        parts = min(len(errors) // _ROWS_PER_PART, _MOST_PARTS)
        part = np.searchsorted(quantile_cuts(np.sort(predictions), max(parts, 1)), predictions)
        masks = [part == at for at in np.flatnonzero(np.bincount(part) >= _ROWS_PER_PART / 2)]
        if len(masks) < 2 or not (usual := np.quantile(errors, coverage)) > 0:
            return None
        logs = np.log(
            [max(np.quantile(errors[own], coverage) / usual, _NARROWEST) for own in masks]
        )
        noise = _NOISE * np.mean([1 / own.sum() for own in masks])
        if logs.var() < 2 * noise:
            return None
        sizes = np.exp(logs * (1 - noise / logs.var()))
        middles = np.array([float(f"{predictions[own].mean():.6g}") for own in masks])
        middles, first = np.unique(middles, return_index=True)
        return cls(tuple(middles.tolist()), tuple(sizes[first].round(3).tolist()))
