"""Why a row was rejected, or flagged: the columns that counted most against it."""

import gc
from collections.abc import Sequence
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
        """Few rows differ in their reasons, so each distinct list is made once and then copied."""
        ranks = pl.DataFrame(self.chosen.T, orient="row").with_row_index("row")
        sets = ranks.group_by(pl.exclude("row")).agg("row")
        lists = [
            [self.texts[k] for k in own if k < len(self.texts)] for own in sets.drop("row").rows()
        ]
        place = np.empty(ranks.height, np.intp)
        place[sets["row"].explode()] = np.repeat(np.arange(len(lists)), sets["row"].list.len())
        was_on = gc.isenabled()
        gc.disable()  # It would look through all the new lists again and again.
        try:
            return list(map(list.copy, map(lists.__getitem__, place.tolist())))
        finally:
            if was_on:
                gc.enable()


def worst_columns(possible: Sequence[Reason], chunk: Chunk, k: int) -> np.ndarray:
    """For each rank (first axis) and row, the reason that lost it most; -1 if no more lost any."""
    worst = np.full((k, len(chunk)), -1, np.intp)
    if not possible:
        return worst
    lost = np.empty((len(chunk), len(possible)))
    for at, reason in enumerate(possible):
        lost[:, at] = reason.lost.evaluate(chunk)
    flat, starts = lost.reshape(-1), np.arange(len(chunk)) * len(possible)
    for rank in worst[: len(possible)]:
        column = lost.argmax(axis=1)
        rank[:] = np.where(flat[starts + column] > 0, column, -1)
        flat[starts + column] = 0
    return worst


def find_reasons(possible: Sequence[Reason], chunk: Chunk, rows: np.ndarray, k: int) -> Reasons:
    """Up to k for each of the rows at these positions, the worst first, and none for the others."""
    own = chunk.take(rows) if len(rows) < len(chunk) else chunk
    texts = [text for reason in possible for text in reason.texts]
    which, first = np.full((len(possible) + 1, len(rows)), len(texts), np.int32), 0
    for place, reason in zip(which, possible, strict=False):
        np.add(reason.which.evaluate(own), first, out=place, casting="unsafe")
        first += len(reason.texts)
    chosen = np.full((k, len(chunk)), len(texts), np.int32)
    chosen[:, rows] = np.take_along_axis(which, worst_columns(possible, own, k), axis=0)
    return Reasons(texts, chosen)
