"""Workbooks: xlsx, xls, xlsb and ods, as a person sees the sheet."""

import zipfile
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from cutline import limits
from cutline.errors import CutlineError, listing
from cutline.progress import notes
from cutline.tables.cells.text import MISSING_AMONG_NUMBERS, fold
from cutline.tables.formats.frames import frame_source
from cutline.tables.formats.layout import (
    ROWS_EXAMINED,
    find_layout,
    refuse_totals,
    rows_below_the_table,
)
from cutline.tables.formats.sheet_markup import Markup
from cutline.tables.options import ReadOptions
from cutline.tables.source import Source

_DAY_ZERO, _FIRST_REAL_DATE = datetime(1899, 12, 31), datetime(1900, 3, 1)
_PROBES = "float", "boolean"


@dataclass(frozen=True)
class _Book:
    name: str
    reader: fastexcel.ExcelReader
    markup: Markup
    measured: set[str] = field(default_factory=set)

    def load(self, sheet: str, skip_rows: int = 0, **how: Any) -> fastexcel.ExcelSheet:
        """The reader makes room for every cell up to the farthest, so that is looked at first."""
        if sheet not in self.measured:
            cells, corner = self.markup.empty_cells(sheet, limits.EMPTY_CELLS.most)
            limits.EMPTY_CELLS.check(cells, f"{self.place(sheet)} reaches to {corner}, so it")
            self.measured.add(sheet)
        try:
            return self.reader.load_sheet(sheet, header_row=None, skip_rows=skip_rows, **how)
        except fastexcel.CalamineCellError as error:
            fault = self.markup.first_error(sheet) or str(error).splitlines()[0]
            raise CutlineError(f"In {self.place(sheet)}, {fault}. Mend or empty it.") from error

    def first_rows(self, sheet: str, count: int) -> tuple[list[list[str]], bool]:
        """As text, and whether the sheet is visible."""
        head = self.load(sheet, n_rows=count, dtypes="string")
        return _as_rows(head.to_polars()), head.visible == "visible"

    def place(self, sheet: str) -> str:
        return f"{self.name} (sheet {sheet!r})"


def open_workbook(
    name: str,
    content: Path | bytes,
    archive: zipfile.ZipFile | None,
    read_options: ReadOptions,
    wanted: Collection[str],
) -> Source:
    """`archive` is the same content opened as a zip, which all but xls are."""
    if archive:
        limits.UNPACKED_BYTES.check(sum(item.file_size for item in archive.infolist()), name)
    try:
        content = content.read_bytes() if isinstance(content, Path) else content  # Names can lie.
        book = _Book(name, fastexcel.read_excel(content), Markup(archive))
        if book.markup.has_lost_lengths():
            raise CutlineError(f"{name} has lengths of 24 hours or more. Save it as xlsx or CSV.")
        return _read_sheet(
            book, _choose_sheet(book, read_options.sheet, wanted), read_options, wanted
        )
    except (fastexcel.FastExcelError, ParseError) as error:
        cause = str(error).splitlines()[0]
        raise CutlineError(f"Cannot read {name} as a workbook: {cause}. Save it as CSV.") from error


def _as_rows(cells: pl.DataFrame) -> list[list[str]]:
    return [["" if cell is None else str(cell) for cell in row] for row in cells.rows()]


def _choose_sheet(book: _Book, asked: str | None, wanted: Collection[str]) -> str:
    """The sheet asked for, or else the first visible one with the most of the wanted columns."""
    sheets = book.reader.sheet_names
    if asked is not None:
        known = {str(at): s for at, s in enumerate(sheets, 1)} | {fold(s): s for s in sheets}
        if fold(str(asked)) not in known:
            raise CutlineError(f"{book.name} has no sheet {asked!r}. It has {listing(sheets)}.")
        return known[fold(str(asked))]
    if len(sheets) == 1:
        return sheets[0]

    def merit(sheet: str) -> tuple[bool, int, bool]:
        rows, is_visible = book.first_rows(sheet, 20)
        found = (len({fold(cell) for cell in row} & set(map(fold, wanted))) for row in rows)
        return is_visible, max(found, default=0), bool(rows)

    chosen = max(sheets, key=merit)
    notes.warning("Read the sheet %r of %s. To read another, give --sheet.", chosen, book.name)
    return chosen


def _read_sheet(
    book: _Book, sheet: str, read_options: ReadOptions, wanted: Collection[str]
) -> Source:
    place = book.place(sheet)
    head, _ = book.first_rows(sheet, (read_options.skip_rows or 0) + ROWS_EXAMINED)
    layout = find_layout(head, read_options, wanted, place)
    missing = (*MISSING_AMONG_NUMBERS, *read_options.missing_words)
    cells = _body(book, sheet, layout.first_data_row, missing)
    cells.columns = layout.names
    is_filled = pl.DataFrame(list(map(_is_filled, cells))).to_numpy().any(axis=1)
    rows = np.flatnonzero(is_filled)
    end, below = int(rows.max(initial=-1)) + 1, read_options.skip_last_rows
    if below is None:
        below = rows_below_the_table(_as_rows(cells.head(end).tail(20)), cells.width, place)
    rows = rows[rows < end - below]
    cells = cells[rows]
    source = frame_source(cells, place, (rows + layout.first_data_row + 1).tolist())
    refuse_totals(cells, source.parts[0].locate)
    return source


def _body(book: _Book, sheet: str, top: int, missing: Collection[str]) -> pl.DataFrame:
    """The cells from this row down. A merged cell's value stands in each of its rows."""
    loaded = book.load(sheet, top, schema_sample_rows=None)
    columns = loaded.to_polars().get_columns()
    if any(own.dtype == pl.String and _has_numbers(own) for own in columns):
        # Asked for booleans, the reader gives one for a number, and none for digits typed as text.
        numbers, truths = (book.load(sheet, top, dtypes=own).to_polars() for own in _PROBES)
        columns = [
            _with_exact_numbers(cells, own, truth.is_not_null(), missing)
            for cells, own, truth in zip(columns, numbers, truths, strict=True)
        ]
    columns = [_with_times(own, missing) for own in columns]
    places = {own.absolute_index: at for at, own in enumerate(loaded.selected_columns)}
    origins: dict[int, np.ndarray] = {}
    for column, rows in book.markup.merged(sheet):
        if rows.start >= top and column in places:
            if (at := places[column]) not in origins:
                origins[at] = np.arange(loaded.height)
            origins[at][rows.start - top : rows.stop - top] = rows.start - top
    return pl.DataFrame(
        [own.gather(origins[at]) if at in origins else own for at, own in enumerate(columns)]
    )


def _has_numbers(cells: pl.Series) -> bool:
    return cells.cast(pl.Float64, strict=False).null_count() < len(cells)


def _is_gap(cells: pl.Series, missing: Collection[str]) -> pl.Series:
    return cells.str.strip_chars().str.to_lowercase().is_in(list(missing)).fill_null(True)


def _with_exact_numbers(
    cells: pl.Series, numbers: pl.Series, is_number: pl.Series, missing: Collection[str]
) -> pl.Series:
    """The cells with their numbers in full: beside text, the reader keeps only nine decimals."""
    if cells.dtype != pl.String:
        return cells
    # One word for missing turns a column to text, in which 1.504 could be over a thousand.
    if (is_number | _is_gap(cells, missing)).all() and (numbers != numbers.floor()).any():
        return numbers
    rounded = cells.cast(pl.Float64, strict=False) != numbers
    return numbers.cast(pl.String).zip_with(rounded.fill_null(False), cells)


def _with_times(cells: pl.Series, missing: Collection[str]) -> pl.Series:
    """The cells with times as lengths. The reader gives them as dates around the start of 1900."""
    if cells.dtype == pl.String and cells.str.contains("^1899-12-3|^1900-0[12]").any():
        moments = cells.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
        cells = moments if (moments.is_not_null() | _is_gap(cells, missing)).all() else cells
    if (
        cells.dtype == pl.Datetime
        and cells.null_count() < len(cells)
        and (cells < _FIRST_REAL_DATE).all()
    ):
        return cells - _DAY_ZERO
    return cells


def _is_filled(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_not_null()
    return cells.str.strip_chars().fill_null("") != ""
