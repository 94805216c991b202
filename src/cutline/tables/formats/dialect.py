"""The encoding and the field separator of a text file."""

from collections.abc import Sequence

from cutline.errors import CutlineError
from cutline.progress import notes

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = "\t;|,"
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_SAMPLE_CHARACTERS = 20_000


def to_utf8(raw: bytes, encoding: str | None, place: str, *, announce: bool = False) -> bytes:
    if encoding is None and raw.isascii():
        return raw
    try:
        text = raw.decode(encoding) if encoding else _decode(raw, place, announce)
    except (LookupError, UnicodeError) as error:
        raise CutlineError(f"Cannot read {place} with --encoding {encoding}: {error}.") from error
    return text.removeprefix("\ufeff").encode()


def _decode(raw: bytes, place: str, announce: bool) -> str:
    from charset_normalizer import from_bytes

    # A table is mostly punctuation, which the default threshold takes for a wrong encoding.
    matches = from_bytes(raw, cp_isolation=_ENCODINGS, threshold=float("inf"))
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None:
        raise CutlineError(f"{place} is not UTF-8, UTF-16 or Windows-1252. Give its --encoding.")
    if announce and not best.encoding.startswith("utf"):
        notes.warning("Read %s as Windows-1252. If it is not, give its --encoding.", place)
    return str(best)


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
