"""What counts as one independent case, and which cases are held out."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cutline.rule.guarantee import UnitName
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import below, splitmix


class Purpose(IntEnum):
    """Each draws from a stream of its own, so that one choice says nothing about another."""

    HOLDOUT = 0
    SAMPLE = 1
    FOLD = 2


@dataclass(frozen=True)
class Unit:
    """One case: a row, or all the rows that agree in `columns`."""

    name: UnitName = "row"
    columns: tuple[str, ...] = ()
    lookalikes: tuple[int, ...] = ()
    """Hashes of frequent contents that are no copies, so that their rows are not one case."""

    @classmethod
    def of_group(cls, column: str | None) -> "Unit":
        """The rows that share a value of this column, or with None single rows."""
        return cls("group", (column,)) if column else cls()

    def cases(self, chunk: Chunk) -> np.ndarray:
        """A whole number per row, shared by the rows of one case."""
        if self.name == "row":
            return chunk.row_numbers
        if self.name == "group":
            keys, alone = chunk.cell_keys(self.columns[0]), chunk.is_missing(self.columns[0])
        else:
            keys, alone = chunk.row_hashes(self.columns), self.is_lookalike(chunk)
        return np.where(alone, chunk.row_numbers.astype(np.uint64), keys)

    def is_lookalike(self, chunk: Chunk) -> np.ndarray:
        if not self.lookalikes:
            return np.zeros(len(chunk), bool)
        return np.isin(chunk.row_hashes(self.columns), np.array(self.lookalikes, np.uint64))


@dataclass(frozen=True)
class Split:
    """A share of the cases, chosen blind to the labels and however the rows are stored."""

    share: float
    seed: int
    unit: Unit

    def draws(self, keys: np.ndarray, purpose: Purpose) -> np.ndarray:
        stream = splitmix(np.array([purpose]), self.seed)[0]
        return splitmix(keys, int(stream))

    def sampled(self, chunk: Chunk, rates: float | np.ndarray) -> np.ndarray:
        """A mask of single rows, drawn at these rates."""
        return below(self.draws(chunk.row_numbers, Purpose.SAMPLE), rates)

    def held_out(self, chunk: Chunk) -> np.ndarray:
        if self.share in (0, 1):
            return np.full(len(chunk), bool(self.share))
        return below(self.draws(self.unit.cases(chunk), Purpose.HOLDOUT), self.share)
