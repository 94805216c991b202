"""Write a table a run of rows at a time: CSV or xlsx in which text stays text, or Parquet."""

import gzip
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import polars as pl

from cutline import limits
from cutline.errors import CutlineError
from cutline.tables.conversion import as_text

_FORMULA = r"^\s*[=+@-]|^[\t\r]"
_HARMLESS = r"^\s*[+-][0-9.,]*(?:[eE][+-]?[0-9]+)?%?\s*$"
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_EXACT_IN_A_SHEET = 10**15
_FORMATS = {".csv.gz": "csv.gz", ".xlsx": "xlsx", ".parquet": "parquet", ".pq": "parquet"}
_NOT_WRITTEN = {
    *(".xls", ".xlsb", ".xlsm", ".ods", ".tsv", ".json", ".jsonl", ".html", ".xml", ".arff"),
    *(".feather", ".arrow", ".dta", ".sav", ".sas7bdat", ".gz", ".zip", ".bz2", ".xz"),
}


def format_of(path: str | os.PathLike[str] | None) -> str:
    """The format that a name asks for. One that names no format gets CSV."""
    name = Path(path or "").name.lower()
    suffix = ".csv.gz" if name.endswith(".csv.gz") else Path(name).suffix
    if suffix in _NOT_WRITTEN:
        raise CutlineError(
            f"Cannot write {path}: a table's name must end in .csv, .csv.gz, .parquet or .xlsx."
        )
    return _FORMATS.get(suffix, "csv")


def is_csv(file_format: str) -> bool:
    return file_format.startswith("csv")


def prepared(frame: pl.DataFrame, file_format: str) -> Any:
    """A frame as `write` takes it. For CSV that is bytes, so that threads share the work."""
    if not is_csv(file_format):
        return frame
    return frame.head(0).write_csv().encode(), frame.write_csv(include_header=False).encode()


def kept_as_text(cells: pl.Series) -> pl.Series:
    """The cells, made safe for CSV.

    A leading apostrophe stops a spreadsheet from running a cell as a formula.
    """
    if cells.dtype.is_numeric():
        return cells
    text = as_text(cells).str.replace_all(_CONTROL, "\ufffd")
    risky = (text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + text).zip_with(risky, text).alias(cells.name) if risky.any() else text


def write(runs: Iterable[Any], file_format: str, file: BinaryIO) -> None:
    """Write runs that `prepared` gave, as one table."""
    if file_format == "csv.gz":
        # With no name or time inside, so that equal tables are equal files.
        with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
            write(runs, "csv", cast(BinaryIO, packed))
        return
    if file_format == "csv":
        for at, (header, lines) in enumerate(runs):
            file.write(lines if at else header + lines)
        return
    with tempfile.TemporaryDirectory(prefix="cutline-") as folder:
        (_write_parquet if file_format == "parquet" else _write_workbook)(runs, file, folder)


def _write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO, folder: str) -> None:
    """Write Parquet by way of a file per run, so that memory stays flat."""
    parts = []
    for at, frame in enumerate(frames):
        frame.write_ipc(part := Path(folder, str(at)))
        parts.append(pl.scan_ipc(part, glob=False))
    pl.concat(parts, how="vertical_relaxed", parallel=False).sink_parquet(file)


def _write_workbook(frames: Iterable[pl.DataFrame], file: BinaryIO, folder: str) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": folder, "default_date_format": "yyyy-mm-dd"}
    options |= {"strings_to_formulas": False, "strings_to_urls": False, "remove_timezone": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet, rows = book.add_worksheet(), 0
        # It would take "{=...}" for a formula whatever the options say.
        sheet.add_write_handler(str, lambda own, *cell: own.write_string(*cell))
        for frame in _within_a_sheet(frames):
            if not rows:
                sheet.write_row(0, 0, frame.columns)
            for row in pl.DataFrame(list(map(_for_a_sheet, frame))).iter_rows():
                rows += 1
                sheet.write_row(rows, 0, row)


def _within_a_sheet(frames: Iterable[pl.DataFrame]) -> list[pl.DataFrame]:
    """The frames, once all are known to fit in a sheet, since writing is slow."""
    counted, rows = [], 0
    for frame in frames:
        limits.SHEET_ROWS.check(rows := rows + frame.height, "The result")
        counted.append(frame)
    return counted


def _for_a_sheet(cells: pl.Series) -> pl.Series:
    """The cells in a type that a sheet holds.

    A sheet keeps 15 digits, so longer whole numbers, such as keys, go as text.
    """
    if cells.dtype.is_float():
        return cells.fill_nan(None).replace([-np.inf, np.inf], None)
    is_long = cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= _EXACT_IN_A_SHEET).any()
    is_plain = cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date)
    return cells if is_plain and not is_long else as_text(cells)
