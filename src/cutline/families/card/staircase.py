"""Which neighbouring levels of coded columns share a weight.

Each column's fine levels stand in a line. A step at a position starts a new group there, and
that group's weight is measured from its parent's: the group before it or, for a numeric column's
missing values, the group that holds the median.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.kernels.levels import recode
from cutline.solvers.rows import Rows

_ANCHOR = 1e-3
"""A slight ridge on every group, without which the intercept could trade against a column."""


@dataclass(frozen=True)
class Staircase:
    """All arrays but `position` are indexed by position in the line."""

    position: np.ndarray
    """Where each fine level stands."""
    column: np.ndarray
    leans_on: np.ndarray
    """The position whose group this one belongs to unless it is a step; itself for the first."""
    is_missing: np.ndarray
    is_step: np.ndarray

    @cached_property
    def is_first(self) -> np.ndarray:
        return self.leans_on == np.arange(len(self.leans_on))

    @cached_property
    def steps(self) -> np.ndarray:
        return np.flatnonzero(self.is_step)

    @cached_property
    def used(self) -> np.ndarray:
        """The columns that have a step."""
        return np.unique(self.column[self.steps])

    @cached_property
    def group(self) -> np.ndarray:
        """Each position's group, numbered across the used columns; -1 in the others."""
        in_use = np.isin(self.column, self.used)
        group = np.cumsum(self.is_step | (self.is_first & in_use)) - 1
        leaning = self.is_missing & ~self.is_step
        group[leaning] = group[self.leans_on[leaning]]
        return np.where(in_use, group, -1)

    @cached_property
    def starts(self) -> np.ndarray:
        """The first position of each group."""
        return np.flatnonzero((self.is_step | self.is_first) & (self.group >= 0))

    @cached_property
    def differences(self) -> np.ndarray:
        """The matrix that turns a weight vector into the height of each step."""
        matrix = np.zeros((len(self.steps), self.group.max(initial=-1) + 2))
        each = np.arange(len(self.steps))
        matrix[each, self.group[self.steps]] = 1
        matrix[each, self.group[self.leans_on[self.steps]]] = -1
        return matrix

    def penalty(self, ridge: float | np.ndarray) -> np.ndarray:
        """A ridge on the heights of the steps."""
        matrix = (self.differences.T * ridge) @ self.differences
        groups = np.arange(len(matrix) - 1)
        matrix[groups, groups] += _ANCHOR
        return matrix

    def with_steps(self, positions: np.ndarray, present: bool) -> "Staircase":
        is_step = self.is_step.copy()
        is_step[positions] = present
        return replace(self, is_step=is_step)

    def coarsened(self, fine: Rows) -> Rows:
        """The rows with a level per group, in the used columns only."""
        assert fine.codes is not None
        of_level = self.group[self.position].astype(fine.codes.dtype)
        codes = np.empty((len(fine), len(self.used)), fine.codes.dtype)
        recode(fine.codes, self.used.astype(np.uint32), of_level, codes)
        widths = np.bincount(self.column[self.steps])[self.used] + 1
        return replace(fine, codes=codes, widths=tuple(widths.tolist()))

    def carried(self, w: np.ndarray, earlier: "Staircase") -> np.ndarray:
        """Weights for these groups that score as `w` does on an earlier staircase."""
        by_position = np.append(w[:-1], 0.0)[earlier.group]
        dropped = self.is_first & (self.group < 0)
        return np.append(by_position[self.starts], w[-1] + by_position[dropped].sum())

    def merged_hessian(self, hessian: np.ndarray, finer: "Staircase") -> np.ndarray:
        """The Hessian of these groups, from that of a staircase with these steps and more."""
        size = len(self.starts)
        is_within = np.append(self.group[finer.starts], size)[:, None] == np.arange(size + 1)
        return is_within.T @ hessian @ is_within
