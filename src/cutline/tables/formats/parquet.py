"""Parquet files and Polars lazy frames, read a run of rows at a time."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from cutline import limits
from cutline.blocks import Runner
from cutline.errors import CutlineError
from cutline.tables.columns import distinct_names
from cutline.tables.formats.frames import is_text
from cutline.tables.source import Part, Source

_PART_CELLS = 6 * 2**20


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise CutlineError(f"Cannot read {name}: {str(error).splitlines()[0]}.") from error


@dataclass(frozen=True)
class ScannedPart:
    scan: pl.LazyFrame
    name: str
    positions: dict[str, int]
    start: int
    rows: int

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        columns = [pl.nth(self.positions[name]).alias(name) for name in names]
        with _reading(self.name):
            return self.scan.slice(self.start, self.rows).select(columns).collect()

    def locate(self, row: int) -> str:
        return f"{self.name}, row {self.start + row + 1}"


def open_lazy_frame(frame: pl.LazyFrame) -> Source:
    """The query's rows, in a private file. Run twice, it could give them in another order."""
    runner = Runner()
    copy = runner.scratch() / "rows"
    with _reading("the lazy frame"):
        frame.sink_parquet(copy, compression="lz4", statistics=False, row_group_size=2**16)
    return replace(open_parquet("the table", copy), runner=runner)


def open_parquet(name: str, content: Path | bytes) -> Source:
    scan = pl.scan_parquet(content, glob=False, hive_partitioning=False)
    with _reading(name):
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
    with _reading(name):
        first_column = scan.head(most).select(pl.nth(0)).collect(engine="in-memory").to_series()
    group = first_column.chunk_lengths()[0]
    return group * max(most // 2 // group, 1)
