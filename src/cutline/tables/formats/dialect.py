"""How a text file is written: its encoding, what separates fields, and what quotes them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cutline.errors import CutlineError
from cutline.progress import notes

_SEPARATORS = "\t;|,"
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SAMPLE_CHARACTERS = 20_000


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str

    @classmethod
    def of(cls, lines: Sequence[str], separator: str | None, place: str, head: bytes) -> "Dialect":
        """From the first lines of the table, and a longer `head` of the file."""
        separator = find_separator(lines, separator, place)
        edge = re.escape(separator)
        quoted = re.findall(rf"(?m)(?:^|{edge}) *'[^'{edge}\n]*' *(?={edge}|$)", "\n".join(lines))
        # A few such fields may just be quoted phrases.
        return cls(
            separator, "'" if 4 * len(quoted) >= len(lines) > 0 and b'"' not in head else '"'
        )


def find_encoding(sample: bytes, place: str) -> str:
    """That of a whole file, from a line of it that has bytes beyond ASCII."""
    from charset_normalizer import from_bytes

    # A table is mostly punctuation, which the default threshold takes for a wrong encoding.
    matches = from_bytes(sample, cp_isolation=["utf_8", "cp1252"], threshold=float("inf"))
    if "utf_8" in (found := [match.encoding for match in matches]):
        return "utf-8"
    if not found:
        raise CutlineError(f"{place} is not UTF-8, UTF-16 or Windows-1252. Give its --encoding.")
    notes.warning("Read %s as Windows-1252. If it is not, give its --encoding.", place)
    return "cp1252"


def find_separator(lines: Sequence[str], given: str | None, place: str) -> str:
    if given is not None:
        separator = _NAMED_SEPARATORS.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise CutlineError(f"--separator must be one character, tab or space, not {given!r}.")
        return separator
    lines = [line for line in lines if line.strip()]
    common = [s for s in _SEPARATORS if 3 * sum(s in line for line in lines) > len(lines)]
    if len(common) < 2:  # Nothing to choose between, and the detector takes 0.1 s to import.
        spaced = all(len(line.split()) > 1 for line in lines[len(lines) // 2 :])
        return common[0] if common else " " if spaced else ","

    from clevercsv import Detector

    sample = "\n".join(lines[: max(3, _SAMPLE_CHARACTERS // len(lines[-1]))])
    dialect = Detector().detect(sample, delimiters=common)
    if dialect is None or dialect.delimiter not in common:
        raise CutlineError(f"Cannot tell what separates the fields of {place}. Give --separator.")
    return dialect.delimiter
