"""What a rule did on each tested row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial

import numpy as np

from cutline.certifying.split import Split
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.guarantee import UnitName
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

MOST_EXACT_ROWS = 1_000_000
"""Past this many tested rows, values are rounded up to 13 bits and equal ones are pooled."""

_DROPPED_BITS = 40
_UNGROUPED = np.empty(0, np.uint64), np.empty(0, bool)


@dataclass(frozen=True)
class Tally:
    """One entry per tested row, or per pool of like rows."""

    unit: UnitName
    truth: np.ndarray
    """The index of the true label; 0 in regression."""
    answer: np.ndarray
    """The index of the given label. In regression 0, 1, 2: nearer than the mean, level, further."""
    value: np.ndarray
    """The score with two classes, and the size of the error in regression."""
    count: np.ndarray
    case: np.ndarray
    """Empty unless rows are grouped, as is `lookalike`, which marks rows that are in no case."""
    lookalike: np.ndarray

    @property
    def is_grouped(self) -> bool:
        return len(self.case) > 0

    @cached_property
    def cases(self) -> int:
        return len(self._members[1]) if self.is_grouped else int(self.count.sum())

    @cached_property
    def _members(self) -> tuple[np.ndarray, np.ndarray]:
        """The case of each row that is in one, numbered from 0, and the rows in each case."""
        return np.unique(self.case[~self.lookalike], return_inverse=True, return_counts=True)[1:]

    @property
    def _arrays(self) -> list[np.ndarray]:
        return [getattr(self, field.name) for field in fields(self)[1:]]

    def of_label(self, truth: int) -> "Tally":
        which = np.flatnonzero(self.truth == truth)
        own = [array.take(which) if len(array) else array for array in self._arrays]
        return Tally(self.unit, *own)

    def per_case(self, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct mean losses of the cases, and how many cases have each."""
        losses, counts = self._case_means(losses)
        distinct = np.unique(losses)
        return distinct, np.bincount(np.searchsorted(distinct, losses), counts, len(distinct))

    def mean(self, losses: np.ndarray) -> float:
        """The loss of an average case."""
        means, counts = self._case_means(losses)
        return float(np.average(means, weights=counts))

    def _case_means(self, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.is_grouped:
            return losses, self.count
        case, sizes = self._members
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

    @classmethod
    def joined(cls, tallies: Sequence["Tally"]) -> "Tally":
        arrays = zip(*(tally._arrays for tally in tallies), strict=True)
        return cls(tallies[0].unit, *map(np.concatenate, arrays))


def tally_rows(
    table: Table, formula: Formula, target: Target, goal: Goal, split: Split, pool: bool = True
) -> Tally:
    """Tally the labelled rows that `split` holds out."""
    chunks = table.chunks([*formula.columns, target.name, *split.unit.columns])
    tally = partial(_tally_chunk, formula=formula, target=target, goal=goal, split=split)
    with table.locating():
        if pool and split.unit.name == "row" and table.rows * split.share > MOST_EXACT_ROWS:
            return _unpacked(*chunks.map(tally).total(_packed, add=_pooled))
        return Tally.joined(list(chunks.map(tally)))


def _tally_chunk(chunk: Chunk, formula: Formula, target: Target, goal: Goal, split: Split) -> Tally:
    classes = target.classes(chunk)
    tested = np.flatnonzero((classes >= 0) & split.held_out(chunk))
    unit, (case, lookalike) = split.unit, _UNGROUPED
    if unit.name != "row":
        case, lookalike = unit.cases(chunk).take(tested), unit.is_lookalike(chunk).take(tested)
    chunk = chunk.only([*formula.columns, target.name])
    chunk = chunk.take(tested) if len(tested) < len(chunk) else chunk
    scores = formula.finite_scores(chunk)
    outcomes = target.objective.outcomes
    answer, value = outcomes(target.truth(chunk), scores, formula.threshold, goal.trivial)
    count = np.ones(len(value), np.int64)
    return Tally(unit.name, classes[tested], answer, value, count, case, lookalike)


Pool = tuple[np.ndarray, np.ndarray]


def _packed(tally: Tally) -> Pool:
    """Each row as one whole number: its value rounded up, with its labels in the spare bits."""
    bits = (tally.value + 0.0).view(np.int64)
    bits += (bits > 0) * (2**_DROPPED_BITS - 1)
    labels = tally.truth.astype(np.int64) << 16 | tally.answer
    return np.unique(bits >> _DROPPED_BITS << _DROPPED_BITS | labels, return_counts=True)


def _pooled(first: Pool, second: Pool) -> Pool:
    keys, counts = np.concatenate([first[0], second[0]]), np.concatenate([first[1], second[1]])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    starts = np.flatnonzero(np.diff(keys, prepend=keys[:1] - 1))
    return keys[starts], np.add.reduceat(counts[order], starts)


def _unpacked(keys: np.ndarray, counts: np.ndarray) -> Tally:
    value = (keys >> _DROPPED_BITS << _DROPPED_BITS).view(np.float64)
    return Tally("row", keys >> 16 & 0xFFFF, keys & 0xFFFF, value, counts, *_UNGROUPED)
