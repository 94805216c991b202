"""What counts as one independent case, and which cases are held out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cutline.errors import CutlineError
from cutline.rule.guarantee import UnitName
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import below, mix_in, splitmix


class Purpose(IntEnum):
    """What a random draw is for. Each has its own stream, so one says nothing of another."""

    HOLDOUT = 0
    SAMPLE = 1
    FOLD = 2
    PLAN = 3


def draws(keys: np.ndarray, seed: int, purpose: Purpose) -> np.ndarray:
    """A uniform hash of each key."""
    return splitmix(keys, int(splitmix(np.array([purpose]), seed)[0]))


def drawn(subjects: Sequence[np.ndarray], seed: int, purpose: Purpose, share: float) -> np.ndarray:
    """For each of a row's subjects (first axis), whether it is in a random share of them.

    A pair of a subject with itself is drawn twice like any other, to keep the mix of labels.
    """
    first, *others = subjects
    keys = [first, *(np.where(own == first, splitmix(own, 1), own) for own in others)]
    return np.array([below(draws(own, seed, purpose), share) for own in keys])


@dataclass(frozen=True)
class Unit:
    """One case: a row, all the rows that agree in `columns`, or those of one pair of subjects."""

    name: UnitName = "row"
    columns: tuple[str, ...] = ()
    lookalikes: tuple[int, ...] = ()
    """Hashes of frequent contents that are no copies, so that their rows are not one case."""

    @classmethod
    def of_groups(cls, columns: Sequence[str]) -> "Unit":
        """Single rows, those that share a value of one column, or the pairs that two name."""
        if len(columns) > 2:
            raise CutlineError("Give --group once, or twice if each row compares two subjects.")
        names: tuple[UnitName, ...] = ("row", "group", "pair")
        return cls(names[len(columns)], tuple(columns))

    def cases(self, chunk: Chunk) -> np.ndarray:
        """A whole number per row, shared by the rows of one case."""
        if self.name == "row":
            return chunk.row_numbers
        if self.name == "pair":
            first, second = self.subjects(chunk)
            keys = splitmix(np.minimum(first, second), 0)
            mix_in(keys, np.maximum(first, second))
            return keys
        if self.name == "group":
            keys, alone = chunk.cell_keys(self.columns[0]), chunk.is_missing(self.columns[0])
        else:
            keys, alone = chunk.row_hashes(self.columns), self.is_lookalike(chunk)
        return np.where(alone, chunk.row_numbers.astype(np.uint64), keys)

    def subjects(self, chunk: Chunk) -> list[np.ndarray]:
        """Who each row is about: both of a pair, and otherwise its case."""
        if self.name == "pair":
            return [chunk.cell_keys(name) for name in self.columns]
        return [self.cases(chunk)]

    def is_lookalike(self, chunk: Chunk) -> np.ndarray:
        if not self.lookalikes:
            return np.zeros(len(chunk), bool)
        return np.isin(chunk.row_hashes(self.columns), np.array(self.lookalikes, np.uint64))


class Since(NamedTuple):
    """The rows whose time, in this column, is `start` or later."""

    column: str
    start: float

    def holds(self, chunk: Chunk) -> np.ndarray:
        return chunk.numbers[self.column] >= self.start


@dataclass(frozen=True)
class Split:
    """A share of the subjects, chosen blind to the labels and however the rows are stored.

    With `since`, the latest rows are held out too, and only they are tested.
    """

    share: float
    seed: int
    unit: Unit
    since: Since | None = None
    trained: np.ndarray | None = field(default=None, compare=False)
    """With `since`, the subjects that training saw, whose later rows cannot test the rule."""

    @property
    def columns(self) -> list[str]:
        return [*self.unit.columns, *([self.since.column] if self.since else [])]

    @property
    def holds_any_out(self) -> bool:
        return bool(self.share or self.since)

    def sampled(self, chunk: Chunk, rates: float | np.ndarray) -> np.ndarray:
        """A mask of single rows, drawn at these rates."""
        return below(draws(chunk.row_numbers, self.seed, Purpose.SAMPLE), rates)

    def held_out(self, chunk: Chunk) -> np.ndarray:
        """A mask of the rows that training must not see."""
        in_share = np.logical_or.reduce(self._drawn(chunk))
        return in_share | self.since.holds(chunk) if self.since else in_share

    def tested(self, chunk: Chunk) -> np.ndarray:
        """A mask of the held-out rows that share no subject with training."""
        if not self.since:
            return np.logical_and.reduce(self._drawn(chunk))
        if self.trained is None:
            return self.since.holds(chunk)
        seen = np.isin(self.unit.subjects(chunk), self.trained).any(axis=0)
        return self.since.holds(chunk) & ~seen

    def _drawn(self, chunk: Chunk) -> np.ndarray:
        if self.share in (0, 1):
            return np.full((1, len(chunk)), bool(self.share))
        return drawn(self.unit.subjects(chunk), self.seed, Purpose.HOLDOUT, self.share)
