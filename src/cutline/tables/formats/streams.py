"""From a stream of bytes to a `Source`, unpacking it on the way."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from cutline import limits
from cutline.blocks.spill import Spill
from cutline.errors import CutlineError, listing
from cutline.files import is_hidden, is_table
from cutline.tables.formats import statistical
from cutline.tables.formats.delimited import open_text
from cutline.tables.formats.kinds import kind_of_file
from cutline.tables.formats.parquet import open_parquet
from cutline.tables.formats.text_file import Lines
from cutline.tables.options import ReadOptions
from cutline.tables.source import Source

_UNPACKERS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, OSError, NotImplementedError)
_NOTES = ("README", "LICENSE", "LICENCE")
_START_BYTES, _BYTES_AT_ONCE = 2**16, 2**24


@dataclass(frozen=True)
class Opener:
    read_options: ReadOptions
    wanted: Collection[str]
    spill: Spill = field(default_factory=Spill)
    packings_left: int = 2

    def file(self, name: str, path: Path) -> Source:
        with path.open("rb", buffering=_START_BYTES) as stream:
            return self._open(name, stream, path if path.is_file() else None)

    def stream(self, name: str, stream: Any) -> Source:
        buffered = io.BufferedReader(stream, _START_BYTES)
        try:
            return self._open(name, buffered, None)
        finally:
            buffered.detach()

    def _open(self, name: str, stream: Any, path: Path | None) -> Source:
        """`path` is a file that holds just the stream's bytes, if there is one."""
        kind = kind_of_file(stream.peek(_START_BYTES))
        if kind == "Parquet" or (kind == "text" and name.lower().endswith(".parquet")):
            return open_parquet(name, path or _all_of(stream, name))
        if kind == "text":
            lines = Lines.of(name, stream, self.read_options.encoding)
            home = path if path and not lines.is_recoded else self.spill
            return open_text(lines, home, self.read_options, self.wanted)
        if kind in statistical.KINDS:
            content, encoding = _all_of(stream, name), self.read_options.encoding
            return statistical.open_statistical(name, kind, content, encoding, self.wanted)
        if kind == "xls":
            return self._workbook(name, path or _all_of(stream, name))
        if kind in (*_UNPACKERS, "zip") and self.packings_left:
            return replace(self, packings_left=self.packings_left - 1)._unpacked(
                name, kind, stream, path
            )
        raise CutlineError(
            f"{name} is a file of the kind {kind}, which cutline does not read. "
            "Save the table as CSV, Parquet or xlsx."
        )

    def _unpacked(self, name: str, kind: str, stream: Any, path: Path | None) -> Source:
        try:
            if kind == "zip":
                return self._zip(name, path or _all_of(stream, name))
            return self.stream(name, _UNPACKERS[kind](stream))
        except _DAMAGE as error:
            what = "zip or xlsx" if kind == "zip" else kind
            raise CutlineError(f"{name} is a damaged {what} file: {error}.") from error

    def _zip(self, name: str, content: Path | bytes) -> Source:
        with zipfile.ZipFile(content if isinstance(content, Path) else io.BytesIO(content)) as file:
            if {"[Content_Types].xml", "mimetype"}.intersection(file.namelist()):
                return self._workbook(name, content, file)
            member = _only_table(file, name)
            if member.flag_bits & 1:
                raise CutlineError(f"{name} needs a password. Unpack it first.")
            with file.open(member) as stream:
                return self.stream(f"{name} ({member.filename})", stream)

    def _workbook(
        self, name: str, content: Path | bytes, archive: zipfile.ZipFile | None = None
    ) -> Source:
        from cutline.tables.formats.workbook import open_workbook

        return open_workbook(name, content, archive, self.read_options, self.wanted)


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    """A zip may hold notes beside its table."""
    paths = {PurePosixPath(own.filename): own for own in archive.infolist() if not own.is_dir()}
    shown = [path for path in paths if not (is_hidden(path) or path.stem.upper() in _NOTES)]
    if len(tables := list(filter(is_table, shown)) or shown) != 1:
        found = listing(map(str, tables)) or "nothing"
        raise CutlineError(f"{name} must hold one table, and holds {found}. Unpack it first.")
    return paths[tables[0]]


def _all_of(stream: Any, name: str) -> bytes:
    whole = io.BytesIO()
    while piece := stream.read(_BYTES_AT_ONCE):
        whole.write(piece)
        limits.UNPACKED_BYTES.check(whole.tell(), name)
    return whole.getvalue()
