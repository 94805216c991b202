"""A table whose columns have types, kept in memory or on disk, or read afresh on every pass."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from cutline.blocks import Blocks, Runner
from cutline.blocks.spill import Spill, Spilled
from cutline.errors import CutlineError
from cutline.tables.chunk import BadRow, Chunk
from cutline.tables.columns import Column
from cutline.tables.conversion import BadCell, extent, to_codes, to_numbers, to_text
from cutline.tables.source import Part
from cutline.tables.stored import StoredFrame


@dataclass(frozen=True)
class Piece:
    """A part, or some of its rows already read, and its place in the table."""

    part: Part
    first_row: int
    rows: int
    offset: int = 0
    frame: pl.DataFrame | StoredFrame | None = None
    ready: Mapping[Column, Chunk | Spilled] = field(default_factory=dict)
    """The columns that have been typed already."""

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        if isinstance(self.frame, StoredFrame):
            return self.frame.load(names)
        frame = self.part.read(names, numbers) if self.frame is None else self.frame
        if frame.height != self.rows and names:
            raise CutlineError(f"{self.locate(0)}: the file changed while it was being read.")
        return frame

    def locate(self, row: int) -> str:
        return self.part.locate(self.offset + row)


@dataclass(frozen=True)
class Reader:
    """Types a piece. It is small, because it travels to wherever the piece is read."""

    columns: dict[str, Column]
    spelling: dict[str, str]
    """The source's own name for each column."""
    plain_numbers: frozenset[str]

    def loaded(self, piece: Piece, names: Sequence[str]) -> Piece:
        """The piece with these columns at hand, so that it is read only once."""
        own = list(dict.fromkeys(self.spelling[name] for name in self._with_anchors(names)))
        return replace(piece, frame=piece.read(own, self.plain_numbers))

    def _with_anchors(self, names: Sequence[str]) -> list[str]:
        anchors = (self.columns[name].before for name in names if name in self.columns)
        return list(dict.fromkeys([*filter(None, anchors), *names]))

    def raw(self, piece: Piece, names: Sequence[str]) -> list[pl.Series]:
        """These columns' cells as the source has them."""
        frame = self.loaded(piece, names).read(names, self.plain_numbers)
        return [frame.get_column(self.spelling[name]) for name in names]

    def typed_and_raw(
        self, piece: Piece, names: Sequence[str], verbatim: Sequence[str]
    ) -> tuple[Chunk, list[pl.Series]]:
        piece = self.loaded(piece, [*names, *verbatim])
        return self.typed(piece, names), self.raw(piece, verbatim)

    def typed(self, piece: Piece, names: Sequence[str]) -> Chunk:
        chunk = Chunk({}, {}, np.arange(piece.first_row, piece.first_row + piece.rows))
        fresh = []
        for name in self._with_anchors(names):
            if (ready := piece.ready.get(self.columns[name])) is None:
                fresh.append(name)
            else:
                chunk.include(ready.load() if isinstance(ready, Spilled) else ready)
        for name, cells in zip(fresh, self.raw(piece, fresh) if fresh else (), strict=True):
            try:
                _add_typed(chunk, self.columns[name], cells)
            except BadCell as bad:
                raise cell_error(piece, bad.row, cells, bad.fault) from None
        return chunk

    def readied(self, piece: Piece, names: Sequence[str], spill: Spill) -> Piece:
        """The piece with these columns typed once and for all, and kept where its cells are."""
        if on_disk := isinstance(piece.frame, StoredFrame):
            names = [name for name in names if self.spelling[name] not in self.plain_numbers]
        chunk = self.typed(piece, names)
        alone = {self.columns[name]: chunk.column(name) for name in names}
        ready = {key: spill.put(own) if on_disk else own for key, own in alone.items()}
        return replace(piece, ready=ready)


def _add_typed(chunk: Chunk, column: Column, cells: pl.Series) -> None:
    name = column.name
    if column.kind == "ignored":
        chunk.numbers[name] = to_codes(cells)
    elif column.kind == "category":
        chunk.texts[name] = to_text(cells, column)
    else:
        numbers = to_numbers(cells, column)
        chunk.numbers[name] = chunk.numbers[column.before] - numbers if column.before else numbers
        if known := extent(chunk.numbers[name]):
            chunk.gapless[name] = known


def cell_error(piece: Piece, row: int, cells: pl.Series, fault: str) -> CutlineError:
    return CutlineError(f"{piece.locate(row)}: {cells[row]!r} in column {cells.name!r} {fault}")


@dataclass(frozen=True)
class Table:
    name: str
    reader: Reader
    pieces: list[Piece]
    runner: Runner
    is_file_of_text: bool

    @property
    def columns(self) -> dict[str, Column]:
        return self.reader.columns

    @property
    def rows(self) -> int:
        return self.pieces[-1].first_row + self.pieces[-1].rows

    @property
    def in_memory(self) -> bool:
        return all(isinstance(piece.frame, pl.DataFrame) for piece in self.pieces)

    def chunks(self, names: Sequence[str]) -> Blocks[Chunk]:
        """Every row, with at least the named columns."""
        typed = partial(self.reader.typed, names=list(dict.fromkeys(names)))
        return Blocks(self.pieces, typed, self.runner)

    def chunks_with_cells(
        self, names: Sequence[str], verbatim: Sequence[str]
    ) -> Blocks[tuple[Chunk, list[pl.Series]]]:
        """Every row with the named columns typed, and the others' cells as the source has them."""
        read = partial(self.reader.typed_and_raw, names=names, verbatim=verbatim)
        return Blocks(self.pieces, read, self.runner)

    def raw(self, *names: str) -> Blocks[list[pl.Series]]:
        """These columns' cells as the source has them."""
        return Blocks(self.pieces, partial(self.reader.raw, names=names), self.runner)

    def for_many_passes(self, names: Sequence[str]) -> "Table":
        """The table with these columns typed once and for all, if its cells are kept."""
        if self.pieces[0].frame is None:
            return self
        ready = partial(self.reader.readied, names=list(dict.fromkeys(names)), spill=Spill())
        return replace(self, pieces=list(Blocks(self.pieces, ready, self.runner)))

    def retyped(self, changed: Iterable[Column]) -> "Table":
        """The table with these columns read anew. Ignored ones give codes that tell cells apart."""
        columns = self.columns | {column.name: column for column in changed}
        return replace(self, reader=replace(self.reader, columns=columns))

    def rows_at(self, rows: np.ndarray, names: Sequence[str]) -> Chunk:
        """The rows at these rising positions. No others are typed."""
        starts = np.searchsorted(rows, [piece.first_row for piece in self.pieces[1:]])
        parts = list(zip(self.pieces, np.split(rows, starts), strict=True))
        typed = partial(_typed_at, reader=self.reader, names=names)
        return Chunk.joined(list(Blocks(parts, typed, self.runner)))

    def head(self, names: Sequence[str], rows: int) -> Chunk:
        pieces = [piece for piece in self.pieces if piece.first_row < max(rows, 1)]
        pieces = [_shortened(piece, rows - piece.first_row) for piece in pieces]
        chunk = Chunk.joined(list(replace(self, pieces=pieces).chunks(names)))
        return chunk if len(chunk) <= rows else chunk.take(np.arange(rows))

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Turn a `BadRow` into an error that says where the row is."""
        try:
            yield
        except BadRow as bad:
            row, fault = bad.args
            piece = next(piece for piece in self.pieces if row < piece.first_row + piece.rows)
            raise CutlineError(f"{piece.locate(row - piece.first_row)}: {fault}") from None


def _typed_at(part: tuple[Piece, np.ndarray], reader: Reader, names: Sequence[str]) -> Chunk:
    piece, rows = part
    cells = [column.gather(rows - piece.first_row) for column in reader.raw(piece, names)]
    few = replace(piece, rows=len(rows), frame=pl.DataFrame(cells), ready={})
    return replace(reader.typed(few, names), row_numbers=rows)


def _shortened(piece: Piece, rows: int) -> Piece:
    if not isinstance(piece.frame, pl.DataFrame):
        return piece
    return replace(piece, rows=min(rows, piece.rows), frame=piece.frame.head(rows), ready={})
