"""Which rows count as one case, and which cases are held out."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cutline.rule.guarantee import Unit
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import below, splitmix


class Purpose(IntEnum):
    """Each draws from a stream of its own, so that one choice says nothing about another."""

    HOLDOUT = 0
    SAMPLE = 1
    FOLD = 2
    ONE_PER_GROUP = 3


@dataclass(frozen=True)
class Split:
    """Blind to the labels, and the same however the rows are stored."""

    share: float
    seed: int
    group: str | None = None
    copied_columns: tuple[str, ...] = ()
    """If any, rows that agree in all of these are one case."""

    @property
    def unit(self) -> Unit:
        return "group" if self.group else "distinct row" if self.copied_columns else "row"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.group,) if self.group else self.copied_columns

    def cases(self, chunk: Chunk) -> np.ndarray:
        """A whole number per row, shared by the rows of one case."""
        if self.group:
            return chunk.cell_keys(self.group)
        return chunk.row_hashes(self.columns) if self.copied_columns else chunk.row_numbers

    def draws(self, keys: np.ndarray, purpose: Purpose) -> np.ndarray:
        stream = splitmix(np.array([purpose]), self.seed)[0]
        return splitmix(keys, int(stream))

    def held_out(self, chunk: Chunk) -> np.ndarray:
        if self.share in (0, 1):
            return np.full(len(chunk), bool(self.share))
        return below(self.draws(self.cases(chunk), Purpose.HOLDOUT), self.share)
