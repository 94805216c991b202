"""Delimited text to a frame of cells, with every row's field count checked.

Polars does the work on well-formed text. It pads short rows silently and names no lines, so
whatever it cannot vouch for goes to the csv module, which is slower and does both.
"""

import csv
import io
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl

from cutline import limits
from cutline.progress import notes
from cutline.tables.formats.dialect import Dialect
from cutline.tables.formats.quotes import are_regular


class BadRecord(Exception):
    """A fault on a line, counted from the start of the text."""

    def __init__(self, line: int, fault: str) -> None:
        self.line, self.fault = line, fault


def records(text: str, dialect: Dialect, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Every record, empty ones too, with the line that it starts on."""
    lines: Iterator[str] = io.StringIO(text, newline=None)
    if dialect.separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES.most))
    marks: dict[str, Any] = {"delimiter": dialect.separator, "quotechar": dialect.quote}
    reader = csv.reader(lines, skipinitialspace=True, strict=strict, **marks)
    line = 1
    try:
        for record in reader:
            yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadRecord(line, f"has a quote that is not closed properly ({error})") from error


def data_records(
    text: str, dialect: Dialect, width: int, skipped: list[int] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """The records that are rows. In a table of one column, an empty line is a missing value."""
    for line, record in records(text, dialect, strict=True):
        if any(map(str.strip, record)):
            if len(record) != width:
                raise BadRecord(line, f"has {len(record)} field(s), where the table has {width}")
            yield line, record
        elif width == 1:
            yield line, [""]
        elif skipped is not None and len(record) == width:
            skipped.append(line)


def parse(
    text: bytes, dialect: Dialect, names: Sequence[str], numbers: Collection[str], decimal: str
) -> pl.DataFrame:
    """Cells as text, except that columns among `numbers` are floats if all their cells are."""
    separator, quoted = dialect.separator, dialect.quote.encode() in text
    if separator == " " and not quoted:
        text = b"\n".join(b" ".join(line.split()) for line in text.splitlines())
    if not (quoted and (separator == " " or not are_regular(text, dialect))):
        for as_numbers in (numbers, ()) if numbers else ((),):
            frame = _parse_with_polars(text, dialect, names, as_numbers, decimal)
            if frame is not None and _is_whole(frame, text, separator, quoted):
                return frame
    skipped: list[int] = []
    rows = [record for _, record in data_records(text.decode(), dialect, len(names), skipped)]
    if skipped:
        notes.warning("Left out %d row(s) in which every cell is empty.", len(skipped))
    return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row")


def _parse_with_polars(
    text: bytes, dialect: Dialect, names: Sequence[str], numbers: Collection[str], decimal: str
) -> pl.DataFrame | None:
    schema = {name: pl.Float64 if name in numbers else pl.String for name in names}
    missing = dict.fromkeys(numbers, "?" if b"?" in text else "NA") if numbers else None
    try:
        frame = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema=schema,
            null_values=missing,
            decimal_comma=decimal == ",",
        )
    except (pl.exceptions.PolarsError, OSError):  # It takes text that starts with x^ for zlib.
        return None
    # Polars would take the thousands mark in 1.234 for a second decimal mark.
    may_hold_points = decimal == "," and numbers and b"." in text
    return None if may_hold_points and _count(text, ".") != _count_in_text(frame, ".") else frame


def _count(text: bytes, character: str) -> int:
    """`bytes.count`, but several times faster, and it lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _count_in_text(frame: pl.DataFrame, character: str) -> int:
    texts = (column for column in frame if column.dtype == pl.String)
    return sum(int(column.str.count_matches(character, literal=True).sum()) for column in texts)


def _is_whole(frame: pl.DataFrame, text: bytes, separator: str, quoted: bool) -> bool:
    """Whether no row is short or empty. Either kind ends in an empty cell."""
    if frame.width == 1 or not (is_empty := _blank(frame[:, -1])).any():
        return True
    if all((is_empty := is_empty & _blank(column)).any() for column in frame):
        return False
    inside = _count_in_text(frame, separator) if quoted else 0
    return _count(text, separator) - inside == frame.height * (frame.width - 1)


def _blank(column: pl.Series) -> pl.Series:
    if column.dtype == pl.String:
        return (column.str.strip_chars() == "").fill_null(True)
    return column.is_null()
