"""Parquet files, read a run of rows at a time."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cutline import limits
from cutline.errors import CutlineError
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import is_text
from cutline.tables.source import Part, Source

_PART_CELLS = 6 * 2**20


@contextmanager
def _scanning(content: Path | bytes, name: str) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(content, glob=False, hive_partitioning=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise CutlineError(f"Cannot read the Parquet file {name}: {cause}.") from error


@dataclass(frozen=True)
class ParquetPart:
    content: Path | bytes
    name: str
    positions: dict[str, int]
    start: int
    rows: int

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        columns = [pl.nth(self.positions[name]).alias(name) for name in names]
        with _scanning(self.content, self.name) as scan:
            return scan.slice(self.start, self.rows).select(columns).collect()

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"


def open_parquet(name: str, content: Path | bytes) -> Source:
    with _scanning(content, name) as scan:
        schema, rows = scan.collect_schema(), scan.select(pl.len()).collect().item()
    limits.COLUMNS.check(len(schema), name)
    names = distinct_names(schema)
    positions = {column: at for at, column in enumerate(names)}
    # A power of two lines up with the row groups of most writers.
    size = 1 << (_PART_CELLS // max(len(names), 16)).bit_length() - 1
    parts: list[Part] = [
        ParquetPart(content, name, positions, start, min(size, rows - start))
        for start in range(0, rows, size)
    ]
    text = frozenset(n for n, dtype in zip(names, schema.dtypes(), strict=True) if is_text(dtype))
    return Source(name, names, parts, rows * len(names), text)
