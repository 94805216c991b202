"""Parquet files, read a run of rows at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cutline import limits
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import is_text, plainly_typed, reading
from cutline.tables.source import Part, Source

_PART_CELLS = 6 * 2**20


@dataclass(frozen=True)
class ScannedPart:
    scan: pl.LazyFrame
    name: str
    positions: dict[str, int]
    start: int
    rows: int

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        columns = [pl.nth(self.positions[name]).alias(name) for name in names]
        with reading(self.name):
            return plainly_typed(self.scan.slice(self.start, self.rows).select(columns).collect())

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"


def open_parquet(name: str, content: Path | bytes) -> Source:
    scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
    with reading(name):
        schema, rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
    limits.COLUMNS.check(len(schema), name)
    names = distinct_names(schema)
    positions = {column: at for at, column in enumerate(names)}
    size = _rows_per_part(name, scan, rows, len(names))
    parts: list[Part] = [
        ScannedPart(scan, name, positions, start, min(size, rows - start))
        for start in range(0, rows, size)
    ]
    text = frozenset(n for n, dtype in zip(names, schema.dtypes(), strict=True) if is_text(dtype))
    return Source(name, names, parts, rows * len(names), text)


def _rows_per_part(name: str, scan: pl.LazyFrame, rows: int, columns: int) -> int:
    """A part's rows: whole row groups if those are small, as cutting them costs a third more."""
    most = 1 << (_PART_CELLS // max(columns, 16)).bit_length() - 1
    if rows <= most:
        return most
    with reading(name):
        first_column = scan.head(most).select(pl.nth(0)).collect(engine="in-memory").to_series()
    group = first_column.chunk_lengths()[0]
    return group * max(most // 2 // group, 1)
