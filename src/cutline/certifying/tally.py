"""What a rule did on each tested row."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial

import numpy as np

from cutline.certifying.split import Purpose, Split
from cutline.errors import CutlineError
from cutline.rule.formula import Formula
from cutline.rule.goal import Goal
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

MOST_EXACT_ROWS = 1_000_000
"""Past this many tested rows, values are rounded up to 13 bits and equal ones are pooled."""

_DROPPED_BITS = 40


@dataclass(frozen=True)
class Tally:
    """One entry per tested row, or per pool of like rows."""

    truth: np.ndarray
    """The index of the true label; 0 in regression."""
    answer: np.ndarray
    """The index of the given label. In regression 0, 1, 2: nearer than the mean, level, further."""
    value: np.ndarray
    """The score with two classes, and the size of the error in regression."""
    count: np.ndarray
    case: np.ndarray
    """Empty unless rows are grouped. So is `draw`, which picks one row of each group."""
    draw: np.ndarray

    @property
    def is_grouped(self) -> bool:
        return len(self.case) > 0

    def take(self, which: np.ndarray) -> "Tally":
        columns = [getattr(self, field.name) for field in fields(self)]
        return Tally(*(column.take(which) if len(column) else column for column in columns))

    def of_label(self, truth: int) -> "Tally":
        return self.take(np.flatnonzero(self.truth == truth))

    def one_per_case(self) -> "Tally":
        if not self.is_grouped:
            return self
        shuffled = np.argsort(self.draw, kind="stable")
        return self.take(shuffled[np.unique(self.case[shuffled], return_index=True)[1]])

    def per_case(self, losses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct mean losses of the cases, and how many cases have each."""
        counts = self.count
        if self.is_grouped:
            _, case, sizes = np.unique(self.case, return_inverse=True, return_counts=True)
            # Rounding must not lift a mean above the largest loss.
            losses = np.minimum(np.bincount(case, losses) / sizes, losses.max())
            counts = np.ones(len(sizes))
        distinct = np.unique(losses)
        return distinct, np.bincount(np.searchsorted(distinct, losses), counts, len(distinct))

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
        return cls(*(np.concatenate([getattr(t, f.name) for t in tallies]) for f in fields(cls)))


def tally_rows(
    table: Table, formula: Formula, target: Target, goal: Goal, split: Split, pool: bool = True
) -> Tally:
    """Tally the labelled rows that `split` holds out."""
    chunks = table.chunks(list(dict.fromkeys([*formula.columns, target.name, *split.columns])))
    tally = partial(_tally_chunk, formula=formula, target=target, goal=goal, split=split)
    if pool and split.unit == "row" and table.rows * split.share > MOST_EXACT_ROWS:
        return _unpacked(*chunks.map(tally).total(_packed, add=_pooled))
    return Tally.joined(list(chunks.map(tally)))


def _tally_chunk(chunk: Chunk, formula: Formula, target: Target, goal: Goal, split: Split) -> Tally:
    classes = target.classes(chunk)
    tested = np.flatnonzero((classes >= 0) & split.held_out(chunk))
    case = draw = np.empty(0, np.uint64)
    if split.unit != "row":
        case = split.cases(chunk).take(tested)
        draw = split.draws(chunk.row_numbers.take(tested), Purpose.ONE_PER_GROUP)
    chunk = chunk.only([*formula.columns, target.name])
    chunk = chunk.take(tested) if len(tested) < len(chunk) else chunk
    with np.errstate(over="ignore", invalid="ignore"):
        scores = formula.scores(chunk)
    if not np.isfinite(scores).all():
        raise CutlineError("A tested row holds values too large to score.")
    if target.labels:
        answer, value = formula.classes(scores), scores[0] * (len(scores) == 1)
    else:
        truth = chunk.numbers[target.name]
        value = np.abs(truth - scores[0])
        answer = np.sign(value - np.abs(truth - goal.trivial)).astype(np.int8) + 1
    return Tally(classes[tested], answer, value, np.ones(len(value), np.int64), case, draw)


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
    ungrouped = np.empty(0, np.uint64)
    return Tally(keys >> 16 & 0xFFFF, keys & 0xFFFF, value, counts, ungrouped, ungrouped)
