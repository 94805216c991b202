"""Dask frames, read a partition at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from cutline import limits
from cutline.blocks.cluster import computed, default_runner
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import to_polars
from cutline.tables.source import Part, Source


@dataclass(frozen=True)
class DaskPart:
    frame: Any
    index: int
    labels: dict[str, Any]
    rows = None

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        wanted = list(names) or list(self.labels)[:1]  # Even with no columns, the rows must count.
        [partition] = computed(self.frame[[self.labels[n] for n in wanted]].partitions[self.index])
        return pl.DataFrame(dict(zip(wanted, to_polars(partition), strict=True)))

    def locate(self, row: int) -> str:
        return f"the table's partition {self.index}, row {row + 1}"


def open_dask_frame(frame: Any) -> Source:
    limits.COLUMNS.check(len(frame.columns), "the table")
    labels = dict(zip(distinct_names(map(str, frame.columns)), frame.columns, strict=True))
    parts: list[Part] = [DaskPart(frame, index, labels) for index in range(frame.npartitions)]
    return Source(
        "the table", list(labels), parts, float("inf"), frozenset(labels), runner=default_runner()
    )
