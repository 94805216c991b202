"""From whatever a user calls a table to a `Source`."""

import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from cutline.blocks import Runner
from cutline.blocks.cluster import connect, is_dask
from cutline.errors import CutlineError, listing
from cutline.files import table_files, watch
from cutline.tables.cells.text import fold
from cutline.tables.formats.dask_frames import open_dask_frame
from cutline.tables.formats.delimited import open_text
from cutline.tables.formats.frames import open_frame
from cutline.tables.formats.parquet import open_lazy_frame, open_parquet
from cutline.tables.options import ReadOptions
from cutline.tables.source import Part, Source


def open_source(data: Any, read_options: ReadOptions, wanted: Collection[str]) -> Source:
    """The raw cells of a path or a frame. `wanted` names the columns that will be asked for."""
    cluster = None if read_options.scheduler is None else connect(read_options.scheduler)
    if isinstance(data, pl.LazyFrame):
        return open_lazy_frame(data)
    if isinstance(data, str | os.PathLike):
        return _open_files(os.fspath(data), read_options, wanted, cluster or Runner())
    if is_dask(data) and hasattr(data, "columns"):
        return open_dask_frame(data, cluster)
    return open_frame(data)


def _open_files(
    name: str, read_options: ReadOptions, wanted: Collection[str], runner: Runner
) -> Source:
    try:
        contents = _contents(name)
        runner.check = watch([path for path in contents.values() if isinstance(path, Path)])
        with runner.checking():
            sources = [
                _open_file(own, content, read_options, wanted) for own, content in contents.items()
            ]
    except OSError as error:
        raise CutlineError(f"Cannot read {error.filename or name}: {error.strerror}.") from error
    return replace(sources[0] if len(sources) == 1 else _joined(name, sources), runner=runner)


def _contents(name: str) -> dict[str, Path | bytes]:
    """Each file by its name. A pipe can be read only once, so its bytes are kept."""
    if name == "-":
        return {"standard input": sys.stdin.buffer.read()}
    if not (paths := table_files(name)):
        raise CutlineError(f"There are no CSV, Parquet or xlsx files at {name}.")
    return {str(path): path.resolve() if path.is_file() else path.read_bytes() for path in paths}


def _open_file(
    name: str, content: Path | bytes, read_options: ReadOptions, wanted: Collection[str]
) -> Source:
    if isinstance(content, Path):
        with content.open("rb") as file:
            magic = file.read(4)
    else:
        magic = content[:4]
    if magic == b"PAR1" or name.lower().endswith(".parquet"):
        return open_parquet(name, content)
    if magic == b"PK\x03\x04":
        from cutline.tables.formats.workbook import open_workbook

        return open_workbook(name, content, read_options, wanted)
    return open_text(name, content, read_options, wanted)


@dataclass(frozen=True)
class _Respelt:
    """A part of a file that spells its column names in other letter case than the first file."""

    part: Part
    own: dict[str, str]

    @property
    def rows(self) -> int | None:
        return self.part.rows

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        frame = self.part.read([self.own[n] for n in names], {self.own[n] for n in numbers})
        return pl.DataFrame({name: frame[self.own[name]] for name in names}) if names else frame

    def locate(self, row: int) -> str:
        return self.part.locate(row)


def _joined(name: str, sources: list[Source]) -> Source:
    first, parts, text = sources[0], list[Part](), set[str]()
    for source in sources:
        own = _same_columns(first, source)
        alike = all(theirs == ours for ours, theirs in own.items())
        parts += source.parts if alike else [_Respelt(part, own) for part in source.parts]
        text |= {ours for ours, theirs in own.items() if theirs in source.text}
    cells = sum(source.cells for source in sources)
    joined = replace(first, name=name, parts=parts, cells=cells, text=frozenset(text))
    agree = all(source.decimal == first.decimal for source in sources)
    return joined if agree else replace(joined, plain_numbers=frozenset(), decimal=".")


def _same_columns(first: Source, other: Source) -> dict[str, str]:
    """The other file's spelling of each of the first file's columns."""
    spellings = {fold(name): name for name in other.names} | {name: name for name in other.names}
    own = {name: spellings.get(name) or spellings.get(fold(name), "") for name in first.names}
    odd = [name for name in own if not own[name]] + sorted(set(other.names) - set(own.values()))
    if odd:
        raise CutlineError(
            f"{other.name} and {first.name} have different columns: only one has {listing(odd)}."
        )
    return own
