"""The quadratic penalty that is added to a loss."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Penalty:
    """w' P w / 2, with the intercept either free or pinned to 0."""

    ridge: float | np.ndarray
    """The same for every weight but the intercept, or for Newton's method all of P."""
    fit_intercept: bool = True

    def matrix(self, size: int) -> np.ndarray:
        if np.ndim(self.ridge):
            return np.asarray(self.ridge)
        pin = 0.0 if self.fit_intercept else 1e100
        return np.diag(np.append(np.full(size - 1, float(self.ridge)), pin))
