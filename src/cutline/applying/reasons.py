"""Why a row was rejected, or flagged: the columns that counted most against it."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.tables.chunk import Chunk
from cutline.words.reasons import Reason


@dataclass(frozen=True)
class Reasons:
    texts: list[str]
    chosen: np.ndarray
    """chosen[r, i] is where row i's reason of rank r is among the texts, or their number."""

    def as_columns(self) -> list[pl.Series]:
        texts = pl.Series([*self.texts, None], dtype=pl.String)
        return [
            texts.gather(own).alias(f"reason_{rank}") for rank, own in enumerate(self.chosen, 1)
        ]

    def as_lists(self) -> list[list[str]]:
        """A list of texts per row. NumPy makes them, all those of one length at a time."""
        texts = np.array(self.texts, object)
        lengths = np.count_nonzero(self.chosen < len(texts), axis=0)
        lists = np.empty(len(lengths), object)
        for length in np.flatnonzero(np.bincount(lengths)):
            rows = np.flatnonzero(lengths == length)
            own = texts.take(self.chosen[:length].take(rows, axis=1).T).tolist()
            lists[rows] = np.fromiter(own, object, len(rows))
        return lists.tolist()


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector, which would look through every row's list many times."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def worst_columns(possible: Sequence[Reason], chunk: Chunk, k: int) -> np.ndarray:
    """For each rank (first axis) and row, the reason that lost it most; -1 if no more lost any."""
    worst = np.full((k, len(chunk)), -1, np.intp)
    if not possible:
        return worst
    lost = np.empty((len(possible), len(chunk)))
    for own, reason in zip(lost, possible, strict=True):
        own[:] = reason.lost.evaluate(chunk)
    # Along the long axis, a maximum is several times faster than `argmax`.
    earliness = np.arange(len(possible), 0, -1, dtype=np.min_scalar_type(len(possible)))[:, None]
    for rank in worst[: len(possible)]:
        most = np.fmax.reduce(lost, axis=0, initial=0)
        column = len(possible) - ((lost == most) * earliness).max(axis=0, initial=1).astype(np.intp)
        rank[:] = np.where(most > 0, column, -1)
        lost[column, np.arange(len(chunk))] = 0
    return worst


def find_reasons(possible: Sequence[Reason], chunk: Chunk, rows: np.ndarray, k: int) -> Reasons:
    """Up to k reasons for each row at these positions, the worst first; none for the others."""
    own = chunk.take(rows) if len(rows) < len(chunk) else chunk
    texts = [text for reason in possible for text in reason.texts]
    which, first = np.full((len(possible) + 1, len(rows)), len(texts), np.int32), 0
    for place, reason in zip(which, possible, strict=False):
        np.add(reason.which.evaluate(own), first, out=place, casting="unsafe")
        first += len(reason.texts)
    chosen = np.full((k, len(chunk)), len(texts), np.int32)
    chosen[:, rows] = np.take_along_axis(which, worst_columns(possible, own, k), axis=0)
    return Reasons(texts, chosen)
