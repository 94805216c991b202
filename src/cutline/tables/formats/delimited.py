"""Text files: CSV, TSV and their kin."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import polars as pl

from cutline.blocks.spill import Spill
from cutline.errors import CutlineError
from cutline.tables.formats.dialect import Dialect
from cutline.tables.formats.first_numbers import plain_columns
from cutline.tables.formats.layout import (
    ROWS_EXAMINED,
    find_layout,
    refuse_second_header,
    refuse_totals,
    rows_below_the_table,
)
from cutline.tables.formats.records import BadRecord, data_records, parse, records
from cutline.tables.formats.text_file import Lines, TextFile
from cutline.tables.options import ReadOptions
from cutline.tables.source import Part, Source

_PART_BYTES = 16 * 2**20
_TAIL_BYTES = 2**14
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class TextPart:
    file: TextFile
    dialect: Dialect
    names: list[str]
    decimal: str
    start: int
    stop: int
    is_last: bool
    rows = None

    def read(self, names: Sequence[str], numbers: Collection[str]) -> pl.DataFrame:
        try:
            cells = parse(self._text(), self.dialect, self.names, numbers, self.decimal)
        except BadRecord as bad:
            raise CutlineError(
                f"{self._place(bad.line)} {bad.fault}. Mend that line, or give --separator or "
                "--skip-last-rows."
            ) from None
        if self.is_last:
            refuse_totals(cells, self.locate)
        refuse_second_header(cells, self.locate)
        return cells

    def locate(self, row: int) -> str:
        rows = data_records(self._text().decode(), self.dialect, len(self.names))
        return self._place(next(islice(rows, row, None))[0])

    def _text(self) -> bytes:
        """The part's text, as UTF-8."""
        raw = self.file.raw(self.start, self.stop)
        return raw if raw.isascii() else self.file.decoded(raw, self.start).encode()

    def _place(self, line: int) -> str:
        return f"{self.file.name}, line {self.file.line_at(self.start) + line - 1}"


def open_text(
    lines: Lines, home: Path | Spill, read_options: ReadOptions, wanted: Collection[str]
) -> Source:
    """`home` is the file itself if the lines lie there as they are, or else room for a copy."""
    skip, name = read_options.skip_rows or 0, lines.name
    head = lines.head(skip + ROWS_EXAMINED)
    # Separators and quotes are ASCII, so they can be found before the encoding is known.
    first = [own.decode("latin-1") for own in head.splitlines()[skip : skip + ROWS_EXAMINED]]
    dialect = Dialect.of(first, read_options.separator, name, head)
    # Each column of a part takes some Python, so a wide table's parts are larger.
    width = max((line.count(dialect.separator) for line in first), default=0)
    file = lines.scanned(dialect, home, _PART_BYTES * min(width // 400 + 1, 8))
    try:
        text = file.decoded(head, file.cuts[0])
        numbered = list(islice(records(text, dialect), skip + ROWS_EXAMINED))
    except BadRecord as bad:
        raise CutlineError(f"{name}, line {bad.line} {bad.fault}.") from None
    rows, separator = [record for _, record in numbered], dialect.separator
    layout = find_layout(rows, read_options, wanted, name)
    names, body = layout.names, rows[layout.first_data_row :]
    if not body:
        return Source(name, names, [], 0, frozenset(), separator=separator)

    above = islice(_LINE.finditer(head), numbered[layout.first_data_row][0] - 1)
    start = file.cuts[0] + max((line.end() for line in above), default=0)
    stop = _end_of_table(file, start, dialect, len(names), read_options.skip_last_rows)
    cuts = [start, *(cut for cut in file.cuts if start < cut < stop), stop]
    plain, decimal = plain_columns(names, body, separator, read_options.decimal)
    parts: list[Part] = [
        TextPart(file, dialect, names, decimal, a, b, b == stop) for a, b in pairwise(cuts) if a < b
    ]
    cells = (stop - start) * (head.count(b"\n") + 1) / len(head) * len(names)
    return Source(name, names, parts, cells, frozenset(names), plain, decimal, separator)


def _end_of_table(
    file: TextFile, start: int, dialect: Dialect, width: int, given: int | None
) -> int:
    """Where the last row ends, above any remarks and empty lines."""
    end, size = file.cuts[-1], _TAIL_BYTES * ((given or 0) + 1)
    place = max(start, end - size)
    lines = file.raw(place, end).rstrip(b"\r\n\x1a").splitlines(keepends=True)
    # A line with an odd quote ends a field of several lines, so nothing above it is a remark.
    odd = [at for at, line in enumerate(lines) if line.count(dialect.quote.encode()) % 2]
    last = (own.decode(file.encoding, "replace") for own in lines[max([-1, *odd]) + 1 :][-20:])
    rows = [next(records(line, dialect), (0, []))[1] for line in last]
    below = rows_below_the_table(rows, width, file.name) if given is None else given
    kept = b"".join(lines[: max(len(lines) - below, 0)])
    return place + len(kept.rstrip(b"\r\n"))
