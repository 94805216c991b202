"""Columns that stand in the names of folders, as in `loans/year=2024/part-0.parquet`."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from cutline.tables.source import Part, Source

_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class _Partition:
    part: Part
    values: dict[str, str]

    @property
    def rows(self) -> int | None:
        return self.part.rows

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        frame = self.part.read([name for name in names if name not in self.values], numbers)
        rows = frame.height if self.rows is None else self.rows
        added = (pl.repeat(value, rows, eager=True).alias(n) for n, value in self.values.items())
        return pl.DataFrame([*frame, *added])

    def locate(self, row: int) -> str:
        return self.part.locate(row)


def with_partitions(sources: list[Source], paths: list[Path], given: str) -> list[Source]:
    """Each file's source, with a column for each folder that the user's own path leaves open."""
    named = set(Path(os.path.expanduser(given)).parts)
    folders = ([step for step in path.parent.parts if step not in named] for path in paths)
    return list(map(_with_values, sources, folders))


def _with_values(source: Source, folders: list[str]) -> Source:
    pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
    values = {name: "" if own == _NULL else own for name, own in pairs if name not in source.names}
    if not values:
        return source
    parts: list[Part] = [_Partition(part, values) for part in source.parts]
    return replace(
        source, names=[*source.names, *values], parts=parts, text=source.text.union(values)
    )
