"""One look through a text file: where its bytes lie, their encoding, and where it can be cut."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, Any

from cutline import limits
from cutline.blocks.spill import Spill
from cutline.errors import CutlineError
from cutline.tables.formats.dialect import Dialect, find_encoding
from cutline.tables.formats.quotes import ends_in_quotes

_BLOCK_BYTES = 2**18
"""Small enough to stay in cache while it is searched."""
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class TextFile:
    name: str
    home: Path | Spill
    """The file itself, or where its text was put once unpacked."""
    encoding: str
    cuts: list[int]
    """Where the text starts, some places between two records, and where it ends."""

    def raw(self, start: int, stop: int) -> bytes:
        if isinstance(self.home, Spill):
            return self.home.read(start, stop - start)
        with self.home.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)

    def line_at(self, place: int) -> int:
        earlier = range(self.cuts[0], place, _BLOCK_BYTES)
        return 1 + sum(self.raw(at, min(at + _BLOCK_BYTES, place)).count(b"\n") for at in earlier)

    def decoded(self, raw: bytes, start: int) -> str:
        """The text of bytes that were read from this place."""
        try:
            return raw.decode(self.encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            raise CutlineError(
                f"{self.name}, line {self.line_at(start + error.start)} has a byte "
                f"({raw[error.start]:#x}) that is not {self.encoding}, as the rest is. "
                "Mend that line, or give --encoding."
            ) from None


@dataclass
class Lines:
    """A stream as blocks of whole lines, in an encoding that agrees with ASCII."""

    name: str
    first: bytes
    rest: Iterator[bytes]
    encoding: str | None
    is_recoded: bool

    @classmethod
    def of(cls, name: str, stream: Any, encoding: str | None) -> "Lines":
        try:
            "a".encode(encoding or "ascii")  # Only this refuses codecs such as hex.
            encoding = encoding and codecs.lookup(encoding).name.removesuffix("-sig")
        except LookupError:
            raise CutlineError(f"--encoding {encoding!r} is not an encoding.") from None
        if not encoding and stream.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            encoding = "utf-16"
        if is_recoded := bool(re.match("utf-(16|32)", encoding or "")):
            blocks, encoding = _recoded(stream, encoding, name), "utf-8"
        else:
            blocks = _blocks(stream, name)
        first = next(blocks, b"")
        if b"\0" in first:
            raise CutlineError(f"{name} is not a table in text. If it is, give its --encoding.")
        if b"\r" in first.rstrip() and b"\n" not in first.rstrip():  # As old Macs end lines.
            blocks, is_recoded = (own.replace(b"\r", b"\n") for own in chain([first], blocks)), True
            first = next(blocks)
        return cls(name, first, blocks, encoding, is_recoded)

    def head(self, count: int) -> bytes:
        """At least so many lines from the start, if there are as many."""
        while self.first.count(b"\n") < count and (more := next(self.rest, b"")):
            self.first += more
        return self.first

    def scanned(self, dialect: Dialect, home: Path | Spill, part_bytes: int) -> TextFile:
        """Read to the end, copying the text to `home` unless that is the file."""
        cuts = [place := home.size if isinstance(home, Spill) else 0]
        encoding, is_open = self.encoding, False
        for block in chain([self.first], self.rest):
            if place - cuts[-1] >= part_bytes and not is_open:
                cuts.append(place)
            if isinstance(home, Spill):
                home.append(block)
            if not encoding and not block.isascii():
                encoding = find_encoding(_typical(block.splitlines()), self.name)
            was_open, is_open = is_open, ends_in_quotes(block, dialect, is_open)
            place += len(block)
            if was_open and is_open and place - cuts[-1] > part_bytes + limits.ROW_BYTES.most:
                break  # A quote was never closed, and parsing this far will name its line.
        return TextFile(self.name, home, encoding or "utf-8", [*cuts, place])


def _typical(lines: Iterable[bytes]) -> bytes:
    """A line with the commonest bytes beyond ASCII. It speaks for the file, so is no stray."""
    kinds = {line: odd for line in lines if (odd := line.translate(None, _ASCII))}
    times = Counter(kinds.values())
    return max(kinds, key=lambda line: (times[kinds[line]], len(kinds[line])))


def _blocks(stream: IO[Any], name: str) -> Iterator[Any]:
    while block := stream.read(_BLOCK_BYTES):
        rest = stream.readline(limits.ROW_BYTES.most + 1)
        limits.ROW_BYTES.check(len(rest), name)
        yield block + rest


def _recoded(stream: Any, encoding: str | None, name: str) -> Iterator[bytes]:
    """UTF-16 and UTF-32 cannot be cut at line ends, so they become UTF-8 first."""
    text = io.TextIOWrapper(stream, encoding, newline="")
    try:
        yield from map(str.encode, _blocks(text, name))
    except UnicodeError as error:
        raise CutlineError(f"Cannot read {name} as {encoding}: {error}.") from error
    finally:
        if not stream.closed:
            text.detach()
