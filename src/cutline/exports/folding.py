"""Match categories as Python does: without regard to letter case, in any script.

An engine's own lower-casing depends on its locale, or knows ASCII only. So an export spells out
just those case foldings that could make a cell equal to one of the rule's categories.
"""

import unicodedata
from collections.abc import Collection, Sequence
from functools import cache

from cutline.errors import CutlineError
from cutline.rule.formula import Formula
from cutline.tables.columns import Column
from cutline.terms.categories import Categories

NO_CODE = 0.123456789e300
"""Stands for a text in a category of numbers. No real code equals it."""

_LAST_CASED_CHARACTER = 0x1F000


@cache
def all_foldings() -> dict[str, str]:
    characters = map(chr, range(_LAST_CASED_CHARACTER))
    return {c: folded for c in characters if (folded := c.casefold()) != c}


def spellings(column: Column, key: str) -> Sequence[str]:
    """What a cell with this key is once its letter case is folded, with accents in either form."""
    keys = [key] if key else column.missing_words
    forms = (own for key in keys for own in (key, unicodedata.normalize("NFD", key)))
    return list(dict.fromkeys(own.casefold() for own in forms))


def known_texts(formula: Formula, column: Column) -> list[str]:
    """The folded cells that a formula may tell apart in a column, those for missing among them."""
    terms = (own for part in formula.terms for own in part.term.simple_terms)
    keys = [
        key
        for term in terms
        if isinstance(term, Categories) and term.column == column.name
        for key in term.level_of()
    ]
    return list(dict.fromkeys(text for key in ("", *keys) for text in spellings(column, key)))


def foldings(texts: Collection[str]) -> dict[str, str]:
    joined = "\n".join(texts)
    return {c: fold for c, fold in all_foldings().items() if fold in joined}


def foldings_before_lower(texts: Collection[str]) -> dict[str, str]:
    """Those that an engine's own lower-casing, if it knows all scripts, may get wrong."""
    needed = foldings(texts)
    dotted = {"\u0130": "\u0130".casefold()} if "I" in needed else {}
    return dotted | {c: fold for c, fold in needed.items() if c.lower() != fold or c == "\u03a3"}


def codes_among(column: Column, keys: Collection[str]) -> tuple[float, ...]:
    """The keys of a category of numbers, for engines that compare them as numbers."""
    codes = tuple(dict.fromkeys(float(key) for key in keys if key[-1:].isdigit()))
    if not all(abs(code) < 2**53 for code in codes):
        raise CutlineError(f"The codes in {column.name!r} are too long to compare as numbers.")
    return codes + column.missing_numbers if "" in keys else codes
