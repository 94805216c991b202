"""Dask frames, computed once and then read a partition at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from cutline import limits
from cutline.blocks import Runner
from cutline.blocks.cluster import runner_for
from cutline.blocks.held import Held, hold
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import to_polars
from cutline.tables.source import Part, Source


@dataclass(frozen=True)
class DaskPart:
    partition: Held
    index: int
    positions: dict[str, int]
    wanted: Collection[str]

    @property
    def rows(self) -> int:
        return self.partition.rows

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        columns = self.partition.load().iloc[:, [self.positions[name] for name in names]]
        return pl.DataFrame(dict(zip(names, to_polars(columns, self.wanted), strict=True)))

    def locate(self, row: int) -> str:
        return f"the table's partition {self.index}, row {row + 1}"


def open_dask_frame(frame: Any, cluster: Runner | None, wanted: Collection[str]) -> Source:
    limits.COLUMNS.check(len(frame.columns), "the table")
    names, runner = distinct_names(map(str, frame.columns)), runner_for(frame, cluster)
    positions = {name: at for at, name in enumerate(names)}
    partitions = hold(runner, frame.to_delayed, _cell_hashes)
    parts: list[Part] = [
        DaskPart(partition, at, positions, wanted)
        for at, partition in enumerate(partitions)
        if partition.rows
    ]
    cells = sum(partition.rows for partition in partitions) * len(names)
    return Source("the table", names, parts, cells, frozenset(names), runner=runner)


def _cell_hashes(partition: Any) -> list[np.ndarray]:
    """A hash of each cell's value. Categories' codes would differ from one process to the next."""
    return [
        (cells.cast(pl.String) if cells.dtype == pl.Categorical else cells).hash().to_numpy()
        for cells in to_polars(partition)
        if cells.dtype != pl.Object
    ]
