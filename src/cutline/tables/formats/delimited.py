"""Text files: CSV, TSV and their kin, plain or gzipped, and standard input."""

import codecs
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import BinaryIO

import polars as pl

from cutline.errors import CutlineError
from cutline.tables.formats.dialect import find_separator, to_utf8
from cutline.tables.formats.first_numbers import plain_columns
from cutline.tables.formats.header import (
    ROWS_EXAMINED,
    find_layout,
    refuse_second_header,
    refuse_totals,
)
from cutline.tables.formats.records import BadRecord, data_records, parse, records
from cutline.tables.formats.text_file import TextFile
from cutline.tables.options import ReadOptions
from cutline.tables.source import Source

_PART_BYTES = 16 * 2**20
_HEAD_BYTES = 2**20
_SCANNED_BYTES = 2**16
_USUAL_PACKING = 4
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class TextPart:
    file: TextFile
    separator: str
    names: list[str]
    start: int = 0
    stop: int | None = None
    skipped_lines: int = 0
    decimal: str = "."
    rows = None

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        try:
            cells = parse(self._text(), self.separator, self.names, numbers, self.decimal)
        except BadRecord as bad:
            raise CutlineError(
                f"{self._place(bad.line)} {bad.fault}. Mend that line, or give --separator."
            ) from None
        refuse_totals(cells, self.locate)
        refuse_second_header(cells, self.locate)
        return cells

    def locate(self, row: int) -> str:
        rows = data_records(self._text().decode(), self.separator, len(self.names))
        return self._place(next(islice(rows, row, None))[0])

    def _text(self) -> bytes:
        raw = self.file.raw(self.start, self.stop)
        text = to_utf8(raw, self.file.encoding, self.file.name)
        start, stop = 0, len(text)
        for line in islice(_LINE.finditer(text), self.skipped_lines):
            start = line.end()
        if text.endswith((b"\n\n", b"\n\r\n", b"\x1a")):
            stop = len(text.rstrip(b"\r\n\x1a"))
        return text[start:stop]

    def _place(self, line: int) -> str:
        earlier = range(0, self.start, _PART_BYTES)
        above = (self.file.raw(at, min(at + _PART_BYTES, self.start)) for at in earlier)
        line += self.skipped_lines + sum(raw.count(b"\n") for raw in above)
        return f"{self.file.name}, line {line}"


def open_text(
    name: str, content: Path | bytes, read_options: ReadOptions, wanted: Collection[str]
) -> Source:
    file = TextFile(name, content, read_options.encoding)
    wide = file.starts_with(codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) or bool(
        re.search("16|32", read_options.encoding or "")
    )
    head = _head(file, wide)
    skip = read_options.skip_rows or 0
    separator = find_separator(
        head.splitlines()[skip : skip + ROWS_EXAMINED], read_options.separator, name
    )
    try:
        numbered = list(islice(records(head, separator), skip + ROWS_EXAMINED))
    except BadRecord as bad:
        raise CutlineError(f"{name}, line {bad.line} {bad.fault}.") from None
    rows = [record for _, record in numbered]
    layout = find_layout(rows, read_options, wanted, name)
    if layout.first_data_row >= len(rows):
        return Source(name, layout.names, [], 0, frozenset(), separator=separator)

    plain, decimal = plain_columns(
        layout.names, rows[layout.first_data_row :], separator, read_options.decimal
    )
    skipped_lines = numbered[layout.first_data_row][0] - 1
    whole = TextPart(file, separator, layout.names, skipped_lines=skipped_lines, decimal=decimal)
    packed = file.is_packed()
    lines = file.size() * (_USUAL_PACKING if packed else 1) * (head.count("\n") + 1) / len(head)
    return Source(
        name,
        layout.names,
        [whole] if wide or packed else list(_cut(whole)),
        cells=lines * len(layout.names),
        text=frozenset(layout.names),
        plain_numbers=plain,
        decimal=decimal,
        separator=separator,
    )


def _head(file: TextFile, wide: bool) -> str:
    """The first lines. Bytes of UTF-16 cannot be cut at line ends, so it is decoded whole."""
    raw = file.raw(0, None if wide else _HEAD_BYTES)
    if len(raw) == _HEAD_BYTES and not wide:
        raw = raw[: raw.rfind(b"\n") + 1] or raw
    head = to_utf8(raw, file.encoding, file.name, announce=True)[:_HEAD_BYTES]
    if b"\0" in head:
        raise CutlineError(f"{file.name} is not a table in text. If it is, give its --encoding.")
    return head.decode(errors="ignore")


def _cut(whole: TextPart) -> Iterator[TextPart]:
    # Each column of a part takes some Python, so a wide table's parts are larger.
    part_bytes, size = _PART_BYTES * min(len(whole.names) // 400 + 1, 8), whole.file.size()
    with whole.file.open() as file:
        cuts = [0, *_record_ends(file, size, part_bytes), size]
    for start, stop in pairwise(cuts):
        yield replace(
            whole, start=start, stop=stop, skipped_lines=0 if start else whole.skipped_lines
        )


def _record_ends(file: BinaryIO, size: int, part_bytes: int) -> Iterator[int]:
    """Line ends, a part apart, that are not inside a quoted field."""
    while file.tell() + part_bytes < size:
        # In pieces that stay in cache, and are mostly ruled out by a search, which is faster.
        step = min(part_bytes, _SCANNED_BYTES)
        pieces = (file.read(step) for _ in range(part_bytes // step))
        quotes = sum(piece.count(b'"') for piece in pieces if b'"' in piece)
        quotes, end = quotes + file.readline().count(b'"'), file.tell()
        while quotes % 2 and file.tell() < min(end + _HEAD_BYTES, size):
            quotes += file.readline().count(b'"')
        if quotes % 2:  # No field is that long: the odd quote was a plain character, as in 5".
            file.seek(end)
        if file.tell() < size:
            yield file.tell()
