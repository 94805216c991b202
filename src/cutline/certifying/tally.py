"""What a rule did on each tested row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from cutline.rule.guarantee import UnitName

POOLING_DROPS_BITS = 40
"""The low bits of a value that are rounded away when rows are pooled."""
_MOST_LOSSES, _DROPPED_BITS_OF_LOSSES = 4096, 44
"""A bound's time grows with the distinct losses, so past this many they are rounded up."""


@dataclass(frozen=True)
class Tally:
    """One entry per tested row, or per pool of like rows. Arrays that do not apply are empty."""

    unit: UnitName
    is_pooled: bool
    truth: np.ndarray
    """The index of the true label; 0 in regression."""
    answer: np.ndarray
    """The index of the given label. In regression 0, 1, 2: nearer than the mean, level, further."""
    value: np.ndarray
    """The score with two classes, and the size of the error in regression."""
    count: np.ndarray
    case: np.ndarray
    lookalike: np.ndarray
    """Where rows are grouped, those that are in no case."""
    subjects: np.ndarray
    """The two subjects of a pair."""
    stake: np.ndarray
    """What a mistake on the row costs, in money."""
    shift: np.ndarray
    """What the row's amounts add to its cut-off."""
    segment: np.ndarray
    relative: "Tally | None" = field(default=None, kw_only=True)
    """In regression, the same rows with each error over its prediction's width."""

    @property
    def is_grouped(self) -> bool:
        return self.unit != "row"

    @cached_property
    def cases(self) -> int:
        """How many independent cases it holds: rows, groups or pairs."""
        return len(self._members[2]) if self.is_grouped else int(self.count.sum())

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Of the rows that are in a case: each case's first, each row's case, each case's size."""
        cases = self.case[~self.lookalike]
        return np.unique(cases, return_index=True, return_inverse=True, return_counts=True)[1:]

    @cached_property
    def pairs(self) -> np.ndarray:
        """For each case, its two subjects, numbered from 0."""
        return np.unique(self.subjects[self._members[0]], return_inverse=True)[1].reshape(-1, 2)

    @property
    def _arrays(self) -> list[np.ndarray]:
        """The fields from `truth` to `segment`, in the order that the constructor takes them."""
        return [getattr(self, own.name) for own in fields(self) if own.type is np.ndarray]

    def where(self, mask: np.ndarray) -> "Tally":
        which = np.flatnonzero(mask)
        own = [array.take(which, axis=0) if len(array) else array for array in self._arrays]
        return Tally(self.unit, self.is_pooled, *own)

    def of_label(self, truth: int) -> "Tally":
        return self.where(self.truth == truth)

    def per_case(self, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct mean losses of the cases, and how many cases have each."""
        losses, counts = self.case_means(losses)
        if len(distinct := np.unique(losses)) > _MOST_LOSSES:
            losses = np.minimum(rounded_up(losses, _DROPPED_BITS_OF_LOSSES), distinct[-1])
            distinct = np.unique(losses)
        return distinct, np.bincount(np.searchsorted(distinct, losses), counts, len(distinct))

    def mean(self, losses: np.ndarray) -> float:
        """The loss of an average case."""
        means, counts = self.case_means(losses)
        return float(np.average(means, weights=counts))

    def case_means(self, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each entry's or case's mean loss, and how many cases it stands for."""
        if not self.is_grouped:
            return losses, self.count
        _, case, sizes = self._members
        means = np.bincount(case, losses[~self.lookalike]) / sizes
        # Rounding must not lift a mean above the largest loss.
        return np.minimum(means, losses.max()), np.ones(len(sizes))

    def lookalike_share(self, among: np.ndarray | bool) -> float:
        """The share of all rows that are look-alikes and in this mask."""
        return float(np.mean(self.lookalike & among)) if self.is_grouped else 0.0

    def largest(self, rank: int) -> float:
        """The value that has `rank` rows ahead of it."""
        # Every entry counts at least one row, so only the largest rank + 1 can matter.
        few = np.argpartition(-self.value, min(rank, len(self.value) - 1))[: rank + 1]
        order = few[np.argsort(-self.value[few])]
        return float(self.value[order[np.searchsorted(np.cumsum(self.count[order]), rank + 1)]])

    def cut_at(self, threshold: float) -> "Tally":
        return replace(self, answer=(self.value > threshold).view(np.int8))

    def mirrored(self) -> "Tally":
        """The tally with its values negated, so that the lowest come first."""
        return replace(self, value=-self.value)

    @classmethod
    def joined(cls, tallies: Sequence["Tally"]) -> "Tally":
        arrays = zip(*(tally._arrays for tally in tallies), strict=True)
        return cls(tallies[0].unit, False, *map(np.concatenate, arrays))


def rounded_up(values: np.ndarray, dropped_bits: int = POOLING_DROPS_BITS) -> np.ndarray:
    """The values rounded up to fewer bits.

    By default these are the bits of pooled values, which can then be cut exactly at the result.
    """
    bits = (values + 0.0).view(np.int64)
    bits += (bits > 0) * (2**dropped_bits - 1)
    return (bits >> dropped_bits << dropped_bits).view(np.float64)
