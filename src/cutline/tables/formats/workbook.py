"""Excel workbooks."""

import io
import zipfile
from collections.abc import Collection
from pathlib import Path

import fastexcel
import polars as pl

from cutline import limits
from cutline.errors import CutlineError, listing
from cutline.progress import notes
from cutline.tables.cells.text import fold
from cutline.tables.formats.frames import frame_source
from cutline.tables.formats.header import ROWS_EXAMINED, find_layout, refuse_totals
from cutline.tables.options import ReadOptions
from cutline.tables.source import Source


def open_workbook(
    name: str, content: Path | bytes, read_options: ReadOptions, wanted: Collection[str]
) -> Source:
    try:
        with zipfile.ZipFile(content if isinstance(content, Path) else io.BytesIO(content)) as file:
            limits.UNPACKED_BYTES.check(sum(item.file_size for item in file.infolist()), name)
        book = fastexcel.read_excel(content)
        sheet = _choose_sheet(book, read_options.sheet, wanted, name)
        return _read_sheet(book, sheet, read_options, wanted, f"{name} (sheet {sheet!r})")
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        cause = str(error).splitlines()[0]
        raise CutlineError(f"Cannot read {name} as an xlsx workbook: {cause}.") from error


def _first_rows(book: fastexcel.ExcelReader, sheet: str, count: int) -> list[list[str]]:
    head = book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=count, dtypes="string")
    return [[cell or "" for cell in row] for row in head.to_polars().rows()]


def _choose_sheet(
    book: fastexcel.ExcelReader, asked: str | None, wanted: Collection[str], place: str
) -> str:
    """The sheet asked for, or else the first with the most of the wanted columns."""
    sheets = book.sheet_names
    if asked is not None:
        known = {str(at): s for at, s in enumerate(sheets, 1)} | {fold(s): s for s in sheets}
        if fold(str(asked)) not in known:
            raise CutlineError(f"{place} has no sheet {asked!r}. It has {listing(sheets)}.")
        return known[fold(str(asked))]
    if len(sheets) == 1:
        return sheets[0]

    def wanted_columns(sheet: str) -> tuple[int, bool]:
        rows = _first_rows(book, sheet, 20)
        found = (len({fold(cell) for cell in row} & set(map(fold, wanted))) for row in rows)
        return max(found, default=0), bool(rows)

    chosen = max(sheets, key=wanted_columns)
    notes.warning("Read the sheet %r of %s. To read another, give --sheet.", chosen, place)
    return chosen


def _read_sheet(
    book: fastexcel.ExcelReader,
    sheet: str,
    read_options: ReadOptions,
    wanted: Collection[str],
    place: str,
) -> Source:
    head = _first_rows(book, sheet, (read_options.skip_rows or 0) + ROWS_EXAMINED)
    layout = find_layout(head, read_options, wanted, place)

    def body(dtype: "fastexcel.DType | None") -> pl.DataFrame:
        return book.load_sheet(
            sheet,
            header_row=None,
            skip_rows=layout.first_data_row,
            schema_sample_rows=None,
            dtypes=dtype,
        ).to_polars()

    cells = body(None)
    if pl.String in cells.dtypes:
        cells = pl.DataFrame(list(map(_with_exact_numbers, cells, body("float"))))
    cells.columns = layout.names
    filled = cells.select(pl.any_horizontal(map(_is_filled, cells))).to_series()
    row_numbers = (filled.arg_true() + layout.first_data_row + 1).to_list()
    source = frame_source(cells.filter(filled), place, row_numbers)
    refuse_totals(cells.filter(filled), source.parts[0].locate)
    return source


def _with_exact_numbers(cells: pl.Series, numbers: pl.Series) -> pl.Series:
    """The cells with their numbers in full: beside text, the reader keeps only nine decimals."""
    if cells.dtype != pl.String:
        return cells
    rounded = cells.cast(pl.Float64, strict=False) != numbers
    return numbers.cast(pl.String).zip_with(rounded.fill_null(False), cells)


def _is_filled(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().fill_null("") != ""
