"""Cells that were parsed once, and are kept on disk where they do not fit in memory."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import polars as pl

from cutline.blocks.spill import Spill, Spilled


@dataclass(frozen=True)
class StoredFrame:
    """Column by column, so that a pass reads only what it uses."""

    columns: dict[str, Spilled]

    @classmethod
    def of(cls, frame: Iterable[pl.Series], spill: Spill) -> "StoredFrame":
        # As arrays, floats need no packing. A gap comes back as NaN, which means the same.
        own = ((c.name, c.to_numpy() if c.dtype == pl.Float64 else c) for c in frame)
        return cls({name: spill.put(cells) for name, cells in own})

    def load(self, names: Sequence[str]) -> pl.DataFrame:
        return pl.DataFrame({name: self.columns[name].load() for name in names})


class Store:
    """Keeps frames in memory until they have so many cells in all, and the rest on disk."""

    def __init__(self, cells: float) -> None:
        self._room, self._lock, self.spill = cells, threading.Lock(), Spill()

    def keep(self, frame: pl.DataFrame) -> pl.DataFrame | StoredFrame:
        with self._lock:
            self._room -= frame.height * frame.width
            fits = self._room >= 0
        return frame.rechunk() if fits else StoredFrame.of(frame, self.spill)
