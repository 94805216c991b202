"""The bytes of a text file, which may be gzipped or come from a pipe."""

import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from cutline import limits
from cutline.errors import CutlineError

_BYTES_AT_ONCE = 2**24
_GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class TextFile:
    name: str
    content: Path | bytes
    encoding: str | None

    def open(self) -> BinaryIO:
        return (
            self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)
        )

    def starts_with(self, *prefixes: bytes) -> bool:
        with self.open() as file:
            return file.read(4).startswith(prefixes)

    def is_packed(self) -> bool:
        return self.starts_with(_GZIP)

    def size(self) -> int:
        with self.open() as file:
            return file.seek(0, io.SEEK_END)

    def raw(self, start: int, stop: int | None) -> bytes:
        """A stretch of the file's bytes, unpacked. No `stop` means all of them."""
        with self.open() as file:
            if not self.is_packed():
                file.seek(start)
                return file.read(-1 if stop is None else stop - start)
            try:
                return _unpack(gzip.GzipFile(fileobj=file), stop, self.name)
            except (OSError, EOFError, zlib.error) as error:
                raise CutlineError(f"{self.name} is a damaged gzip file: {error}.") from error


def _unpack(packed: gzip.GzipFile, stop: int | None, place: str) -> bytes:
    if stop is not None:
        return packed.read(stop)
    unpacked = io.BytesIO()
    while piece := packed.read(_BYTES_AT_ONCE):
        unpacked.write(piece)
        limits.UNPACKED_BYTES.check(unpacked.tell(), place)
    return unpacked.getvalue()
