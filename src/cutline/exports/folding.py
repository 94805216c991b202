"""Match categories as Python does: without regard to letter case, in any script.

An engine's own lower-casing depends on its locale, or knows ASCII only. So an export spells out
just those case foldings that could make a cell equal to one of the rule's categories.
"""

from collections.abc import Collection, Sequence
from functools import cache

from cutline.errors import CutlineError
from cutline.rule.formula import Formula
from cutline.tables.cells.text import MISSING
from cutline.terms.categories import Categories

_LAST_CASED_CHARACTER = 0x1F000


@cache
def all_foldings() -> dict[str, str]:
    characters = map(chr, range(_LAST_CASED_CHARACTER))
    return {c: folded for c in characters if (folded := c.casefold()) != c}


def spellings(key: str) -> Sequence[str]:
    """The folded cells that have this `fold`."""
    return (key,) if key else MISSING


def known_texts(formula: Formula, column: str) -> list[str]:
    """The folded cells that a formula may tell apart in a column, those for missing among them."""
    terms = (own for part in formula.terms for own in part.term.simple_terms)
    keys = [
        key
        for term in terms
        if isinstance(term, Categories) and term.column == column
        for key in term.level_of()
    ]
    return list(dict.fromkeys(text for key in ("", *keys) for text in spellings(key)))


def foldings(texts: Collection[str]) -> dict[str, str]:
    joined = "\n".join(texts)
    return {c: fold for c, fold in all_foldings().items() if fold in joined}


def foldings_before_lower(texts: Collection[str]) -> dict[str, str]:
    """Those that an engine's own lower-casing, if it knows all scripts, may get wrong."""
    needed = foldings(texts)
    dotted = {"\u0130": "\u0130".casefold()} if "I" in needed else {}
    return dotted | {c: fold for c, fold in needed.items() if c.lower() != fold or c == "\u03a3"}


def codes_among(name: str, keys: Collection[str]) -> tuple[float, ...]:
    """The keys of a category of numbers, for engines that compare them as numbers."""
    codes = tuple(dict.fromkeys(float(key) for key in keys if key[-1:].isdigit()))
    if not all(abs(code) < 2**53 for code in codes):
        raise CutlineError(f"The codes in {name!r} are too long to compare as numbers.")
    return codes
