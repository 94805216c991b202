"""Which quotes in delimited text open and close fields, and which are plain characters."""

import re

import numpy as np

from cutline.tables.formats.dialect import Dialect


def are_regular(text: bytes, dialect: Dialect) -> bool:
    """Whether every other quote starts a field or is doubled, unlike the one in `5" pipe`."""
    return _count_if_regular(text, dialect) is not None


def _count_if_regular(text: bytes, dialect: Dialect) -> int | None:
    characters, quote = np.frombuffer(text, np.uint8), ord(dialect.quote)
    quotes = np.flatnonzero(characters == quote)
    before = characters.take(quotes[::2][quotes[::2] > 0] - 1)
    is_start = (before == ord(dialect.separator)) | (before == ord("\n")) | (before == quote)
    return len(quotes) if is_start.all() else None


def ends_in_quotes(lines: bytes, dialect: Dialect, starts_in_quotes: bool) -> bool:
    """Whether these whole lines end inside a quoted field."""
    quote = dialect.quote.encode()
    if quote not in lines:
        return starts_in_quotes
    text = quote + lines if starts_in_quotes else lines.removeprefix(b"\xef\xbb\xbf")
    if (count := _count_if_regular(text, dialect)) is not None:
        return bool(count % 2)
    edge = re.escape(dialect.separator.encode())
    field = rb"(?:^|[%b\n]) *%b(?:[^%b]++|%b%b)*+(%b?)" % (edge, *[quote] * 5)
    return b"" in re.findall(field, text)
