"""What an xlsx sheet's XML says that the reader does not: its extent, merges and errors."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from xml.etree import ElementTree

_BYTES_AT_ONCE = 2**22
_CELL = rb"([A-Z]+)([0-9]+)"
_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z0-9]+:)?' + _CELL)
_FILLED = re.compile(rb'c r="' + _CELL + rb'"[^>]*[^/>]?(?<!/)><(?!/)')
_MERGED = re.compile(rb'mergeCell ref="' + _CELL + b":" + _CELL)
_ERROR = re.compile(rb'r="([A-Z]+[0-9]+)"[^>]* t="e"[^>]*>(?:<f.*?>)?<v>(#[^<]*)')
_LONG_TIME = re.compile(rb'time-value="(?!PT([01]?[0-9]|2[0-3])H)')
_MEAN_MISSING = (b"#N/A", b"#DIV/0!", b"#VALUE!", b"#REF!", b"#NUM!", b"#NULL!")


def _column(letters: bytes) -> int:
    """The position of the column with these letters, from 0."""
    return reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) - 1


@dataclass(frozen=True)
class Markup:
    """A workbook's XML. An xls or xlsb file has none, so nothing is found in it."""

    archive: zipfile.ZipFile | None

    @cached_property
    def _paths(self) -> dict[str, str]:
        if not self.archive or "xl/workbook.xml" not in self.archive.namelist():
            return {}
        book, links = (
            ElementTree.fromstring(self.archive.read(f"xl/{path}"))
            for path in ("workbook.xml", "_rels/workbook.xml.rels")
        )
        targets = {link.get("Id"): link.get("Target", "").split("xl/")[-1] for link in links}
        return {
            sheet.get("name", ""): f"xl/{targets[value]}"
            for sheet in book.iterfind(".//{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id") and value in targets
        }

    def _blocks(self, sheet: str) -> Iterator[bytes]:
        """A sheet's XML, cut where a row or a merge starts."""
        if self.archive and self._paths.get(sheet) in self.archive.namelist():
            with self.archive.open(self._paths[sheet]) as file:
                rest = b""
                while block := file.read(_BYTES_AT_ONCE):
                    block = rest + block
                    cut = max(block.rfind(b"row "), block.rfind(b"mergeCell "))
                    cut = cut if cut > 0 else len(block)
                    yield block[:cut]
                    rest = block[cut:]
                yield rest

    def empty_cells(self, sheet: str, most: int) -> tuple[int, str]:
        """How many cells up to the far corner are surely empty, and that corner's name.

        A filled cell takes many bytes. The stated extent counts cells that only have a format, so
        past `most` the filled ones are looked through.
        """
        if not (self.archive and self._paths.get(sheet) in self.archive.namelist()):
            return 0, ""
        size = self.archive.getinfo(self._paths[sheet]).file_size
        corners = _DIMENSION.findall(next(self._blocks(sheet), b""))
        if not corners or corners[0] == (b"A", b"1") or _area(*corners[0]) - size > most:
            corners = [_corner(_FILLED.findall(block)) for block in self._blocks(sheet)]
        letters, row = _corner(corners)
        return _area(letters, row) - size, (letters + row).decode()

    def has_lost_lengths(self) -> bool:
        """Whether it is an ods file with lengths of a day or more, which the reader drops."""
        if not (self.archive and "content.xml" in self.archive.namelist()):
            return False
        return bool(_LONG_TIME.search(self.archive.read("content.xml")))

    def merged(self, sheet: str) -> list[tuple[int, range]]:
        """The first column and the rows of each merged range, counted from 0."""
        found = (own for block in self._blocks(sheet) for own in _MERGED.findall(block))
        return [(_column(left), range(int(top) - 1, int(end))) for left, top, _, end in found]

    def first_error(self, sheet: str) -> str | None:
        found = (own for block in self._blocks(sheet) for own in _ERROR.findall(block))
        errors = (
            b"cell %b holds the error %b" % own for own in found if own[1] not in _MEAN_MISSING
        )
        return next(map(bytes.decode, errors), None)


def _corner(cells: list[tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    letters = max({own for own, _ in cells}, key=_column, default=b"A")
    return letters, max({row for _, row in cells}, key=int, default=b"1")


def _area(letters: bytes, row: bytes) -> int:
    return (_column(letters) + 1) * int(row)
