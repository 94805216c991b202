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
from cutline.blocks.spill import Spill
from cutline.errors import CutlineError, listing
from cutline.files import table_files, watch
from cutline.forks import check_not_forked
from cutline.progress import unnoted
from cutline.tables.cells.text import fold
from cutline.tables.formats.dask_frames import open_dask_frame
from cutline.tables.formats.frames import open_frame, open_lazy_frame
from cutline.tables.formats.partitions import with_partitions
from cutline.tables.formats.streams import Opener
from cutline.tables.options import ReadOptions
from cutline.tables.source import Part, Source


def open_source(data: Any, read_options: ReadOptions, wanted: Collection[str]) -> Source:
    """The raw cells of a path or a frame. `wanted` names the columns that will be asked for."""
    check_not_forked()
    cluster = None if read_options.scheduler is None else connect(read_options.scheduler)
    if isinstance(data, pl.LazyFrame):
        return open_lazy_frame(data)
    if isinstance(data, str | os.PathLike):
        return _open_files(os.fspath(data), Opener(read_options, wanted), cluster)
    if is_dask(data) and hasattr(data, "columns"):
        return open_dask_frame(data, cluster, wanted)
    return open_frame(data, wanted)


def _open_files(name: str, opener: Opener, cluster: Runner | None) -> Source:
    try:
        if name == "-":
            return opener.stream("standard input", sys.stdin.buffer)
        if not (paths := table_files(name)):
            raise CutlineError(f"There are no CSV, Parquet or xlsx files at {name}.")
        runner = cluster if cluster and all(map(Path.is_file, paths)) else Runner()
        runner.check = watch([path.resolve() for path in paths])
        with runner.checking():
            sources = [_open_file(path, opener, runner is cluster) for path in paths]
    except OSError as error:
        raise CutlineError(f"Cannot read {error.filename or name}: {error.strerror}.") from error
    if paths != [Path(os.path.expanduser(name))]:
        sources = with_partitions(sources, paths, name)
    return replace(sources[0] if len(sources) == 1 else _joined(name, sources), runner=runner)


def _open_file(path: Path, opener: Opener, on_cluster: bool) -> Source:
    real = path.resolve() if path.is_file() else path
    if not on_cluster:
        return opener.file(str(path), real)
    source = (own := replace(opener, spill=Spill())).file(str(path), real)
    if not own.spill.size:
        return source
    return replace(source, parts=[_Packed(str(path), real, opener.read_options, opener.wanted)])


@dataclass(frozen=True)
class _Packed:
    """A file that a worker must unpack for itself, since it cannot see our copy of the text."""

    name: str
    path: Path
    read_options: ReadOptions
    wanted: Collection[str]
    rows = None

    def _parts(self) -> list[Part]:
        with unnoted():
            return Opener(self.read_options, self.wanted).file(self.name, self.path).parts

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        frames = [part.read(names, numbers) for part in self._parts()]
        return pl.concat(frames, how="vertical_relaxed")

    def locate(self, row: int) -> str:
        for part in self._parts():
            if row < (rows := part.read([], ()).height):
                break
            row -= rows
        return part.locate(row)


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
