"""Match categories in SQL as Python does: without regard to blanks or letter case, in any script.

A database's own LOWER depends on its locale, or knows ASCII only. So the query spells out just
those case foldings that could make a cell equal to one of the rule's categories.
"""

from collections.abc import Collection, Sequence
from functools import cache

from cutline.errors import CutlineError
from cutline.exports.sql.dialects import Dialect, Sqlite
from cutline.tables.cells.text import BLANKS, MISSING

_LAST_CASED_CHARACTER = 0x1F000
_MOST_NESTED_REPLACEMENTS = 15


@cache
def _foldings() -> dict[str, str]:
    characters = map(chr, range(_LAST_CASED_CHARACTER))
    return {c: folded for c in characters if (folded := c.casefold()) != c}


@cache
def _other_cases() -> dict[str, str]:
    cases: dict[str, str] = {}
    for character, folded in _foldings().items():
        cases[folded] = cases.get(folded, "") + character
    return cases


def spellings(key: str) -> Sequence[str]:
    """The folded cells that have this `category_key`."""
    return (key,) if key else MISSING


def folded(dialect: Dialect, column: str, keys: Collection[str]) -> str:
    """The column, trimmed and folded as far as `matches` needs."""
    texts = "\n".join(text for key in keys for text in spellings(key))
    needed = {c: fold for c, fold in _foldings().items() if fold in texts}
    cell = f"TRIM(COALESCE(CAST({column} AS TEXT), ''), {dialect.text(BLANKS)})"
    is_sqlite = isinstance(dialect, Sqlite)
    replaced = {
        c: fold
        for c, fold in needed.items()
        if len(fold) > 1 or (is_sqlite and fold.isascii() and not c.isascii())
    }
    if is_sqlite and len(replaced) > _MOST_NESTED_REPLACEMENTS:
        raise CutlineError(
            f"SQLite cannot match the letter cases in {column}. Use another database."
        )
    for character, fold in replaced.items():
        cell = f"REPLACE({cell}, {dialect.text(character)}, {dialect.text(fold)})"
    if is_sqlite:
        return f"LOWER({cell})"
    single = {c: fold for c, fold in needed.items() if c not in replaced}
    upper, lower = (dialect.text("".join(side)) for side in (single, single.values()))
    return f"TRANSLATE({cell}, {upper}, {lower})"


def matches(dialect: Dialect, cell: str, keys: Collection[str]) -> list[str]:
    """Conditions, one of which holds when a `folded` cell has one of these keys."""
    texts = [text for key in keys for text in spellings(key)]
    patterned = [
        t for t in texts if isinstance(dialect, Sqlite) and _pattern(t) != _pattern(t, False)
    ]
    plain = [dialect.text(text) for text in texts if text not in patterned]
    globs = [f"{cell} GLOB {dialect.text(_pattern(text))}" for text in patterned]
    return [f"{cell} IN ({', '.join(plain)})", *globs] if plain else globs


def _pattern(text: str, any_case: bool = True) -> str:
    """For SQLite's GLOB, whose sets of characters know every script."""
    sets = (c + _other_cases().get(c, "") if any_case and not c.isascii() else c for c in text)
    return "".join(f"[{s}]" if len(s) > 1 or s in "*?[" else s for s in sets)
