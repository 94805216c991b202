"""When two spellings are the same name, label or category, and when a cell is missing."""

import unicodedata
from contextlib import suppress

BLANKS = " \t\r\n\xa0\u3000"
MISSING = ("", "?", "na", "n/a", "#n/a", "nan", "null")
MISSING_AMONG_NUMBERS = (
    *MISSING,
    "-",
    "--",
    ".",
    "\u2013",
    "\u2014",
    "none",
    "n.a.",
    "<na>",
    "nat",
)
"""In a column of text these may be real answers, as `none` is for a guarantor."""


def fold(text: str) -> str:
    """The form in which texts are compared: without surrounding blanks or letter case.

    An accent is the same whether it is part of its letter or follows it, as macOS writes it.
    """
    return unicodedata.normalize("NFC", text.strip(BLANKS).casefold())


def number_text(number: float) -> str:
    """The one spelling of a number that serves as a category."""
    return repr(number + 0.0).removesuffix(".0")


def one_spelling(text: str) -> str:
    """The same for a text that may be a number."""
    with suppress(ValueError):
        return str(int(text))
    with suppress(ValueError):
        return number_text(float(text))
    return text
