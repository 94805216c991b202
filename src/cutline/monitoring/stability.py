"""Whether new rows lie along a score or a column as the training rows did."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from cutline.metrics import divergence

LARGE_SHIFT = 0.25
"""The stability index from which a shift is large, by lenders' custom."""


@dataclass(frozen=True)
class Reference:
    """The earlier rows in each bin, and the independent cases that they are worth."""

    rows: np.ndarray
    cases: float

    def index(self, rows: np.ndarray) -> float:
        return divergence(rows, self.rows)

    def is_shifted(self, rows: np.ndarray, cases: float, delta: float) -> bool:
        """Whether a shift is large, and chance gives one like it less often than `delta`.

        Where one bin holds most rows, as 0 may, the others are also looked at by themselves.
        """
        if self._is_large_and_clear(rows, cases, delta / 2):
            return True
        others = self.rows < self.rows.sum() / 2
        if others.all() or not (rows[others].any() and self.rows[others].any()):
            return False
        rest = Reference(self.rows[others], self.cases * self.rows[others].sum() / self.rows.sum())
        return rest._is_large_and_clear(
            rows[others], cases * rows[others].sum() / rows.sum(), delta / 2
        )

    def has_doubled_or_halved(self, rows: np.ndarray, cases: float, delta: float) -> bool:
        """Whether the rarer of two bins clearly has, which leaves the index small if it is rare."""
        at = self.rows.argmin()
        low, high = sorted([rows[at] / rows.sum(), self.rows[at] / self.rows.sum()])
        return bool(high > 2 * low) and self._log_chance(rows, cases) < math.log(delta)

    def _is_large_and_clear(self, rows: np.ndarray, cases: float, delta: float) -> bool:
        return self.index(rows) >= LARGE_SHIFT and self._log_chance(rows, cases) < math.log(delta)

    def _log_chance(self, rows: np.ndarray, cases: float) -> float:
        """The likelihood ratio of two samples, in Chernoff's bound on a chi-squared tail.

        The bound is taken at twice the degrees of freedom, since small counts have longer tails.
        """
        sizes = np.array([[cases], [self.cases]])
        shares = np.array([rows / rows.sum(), self.rows / self.rows.sum()])
        pooled = (sizes * shares).sum(axis=0) / sizes.sum()
        ratio = float((sizes * rel_entr(shares, pooled)).sum())
        freedom = max(int(np.count_nonzero(pooled)) - 1, 1)
        return freedom * (1 + math.log(ratio / freedom)) - ratio if ratio > freedom else 0.0
