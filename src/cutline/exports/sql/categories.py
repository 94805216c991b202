"""A cell of text, trimmed and folded as in Python, and compared whatever its column's collation."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from cutline.errors import CutlineError
from cutline.exports.folding import all_foldings, foldings
from cutline.exports.sql.base import Dialect
from cutline.tables.cells.text import BLANKS

_MOST_NESTED_IN_SQLITE = 15
_EXACT = {
    "duckdb": '{} COLLATE "C"',
    "snowflake": "COLLATE({}, '')",
    "bigquery": "COLLATE({}, '')",
    "tsql": "{} COLLATE Latin1_General_100_BIN2",
    "spark": "{} COLLATE UTF8_BINARY",
}
_TRIMMED = {"spark": "TRIM(BOTH {1} FROM {0})", "tsql": "TRIM({1} FROM {0})"}


def folded(dialect: Dialect, column: str, texts: Collection[str]) -> str:
    """The column, trimmed, and folded as far as it takes to tell whether it is one of the texts."""
    cell, needed = f"COALESCE({dialect.exact_text(column)}, '')", foldings(texts)
    if dialect.name == "postgres":
        return _in_postgres(cell, needed)
    if dialect.name == "mysql":
        blanks = dialect.text(f"\\A[{BLANKS}]+|[{BLANKS}]+\\z")
        cell = f"REGEXP_REPLACE({cell} COLLATE utf8mb4_bin, {blanks}, '')"
        return f"CAST({_replaced(dialect, cell, needed)} AS BINARY)"
    cell = _EXACT.get(dialect.name, "{}").format(cell)
    cell = _TRIMMED.get(dialect.name, "TRIM({}, {})").format(cell, dialect.text(BLANKS))
    if dialect.name == "sqlite":
        return _in_sqlite(dialect, cell, needed, column)
    single = {c: fold for c, fold in needed.items() if len(fold) == 1}
    upper, lower = (dialect.text("".join(side)) for side in (single, single.values()))
    longer = {c: fold for c, fold in needed.items() if c not in single}
    return f"TRANSLATE({_replaced(dialect, cell, longer)}, {upper}, {lower})"


def matches(dialect: Dialect, cell: str, texts: Collection[str]) -> list[str]:
    """Conditions, one of which holds when a `folded` cell is one of these texts."""
    is_sqlite = dialect.name == "sqlite"
    patterned = [text for text in texts if is_sqlite and _pattern(text) != _pattern(text, False)]
    plain = [_compared(dialect, text) for text in texts if text not in patterned]
    globs = [f"{cell} GLOB {dialect.text(_pattern(text))}" for text in patterned]
    return [f"{cell} IN ({', '.join(plain)})", *globs] if plain else globs


def _compared(dialect: Dialect, text: str) -> str:
    if dialect.name == "mysql" and not text.isascii():  # Whatever the connection's character set.
        return f"X'{text.encode().hex()}'"
    return _escaped(text) if dialect.name == "postgres" else dialect.text(text)


def _replaced(dialect: Dialect, cell: str, changes: Mapping[str, str]) -> str:
    for change in changes.items():
        old, new = (
            _in_mysql(own) if dialect.name == "mysql" else dialect.text(own) for own in change
        )
        cell = f"REPLACE({cell}, {old}, {new})"
    return cell


def _in_mysql(letters: str) -> str:
    return f"'{letters}'" if letters.isascii() else f"_utf8mb4 X'{letters.encode().hex()}'"


def _in_postgres(cell: str, needed: Mapping[str, str]) -> str:
    """On the cell's UTF-8 bytes, spelt in ASCII, which any server encoding can hold."""
    cell = f"ENCODE(CONVERT_TO({cell}, 'UTF8'), 'escape') COLLATE \"C\""
    blank = "|".join(_bytes(blank).replace("\\", "\\\\") for blank in BLANKS)
    cell = f"REGEXP_REPLACE({cell}, {_literal(f'^({blank})+|({blank})+$')}, '', 'g')"
    for character, fold in needed.items():
        if not character.isascii():
            cell = f"REPLACE({cell}, {_escaped(character)}, {_escaped(fold)})"
    return f"LOWER({cell})"


def _bytes(text: str) -> str:
    """As PostgreSQL's `escape` encoding spells it."""
    doubled = text.replace("\\", "\\\\").encode()
    return "".join(chr(byte) if 0 < byte < 128 else f"\\{byte:03o}" for byte in doubled)


def _escaped(text: str) -> str:
    return _literal(_bytes(text))


def _literal(text: str) -> str:
    """Of ASCII text. After an E, backslashes mean the same under any setting."""
    spelt = re.sub(r"[\x01-\x1f\x7f\\']", lambda found: f"\\x{ord(found[0]):02x}", text)
    return f"'{text}'" if spelt == text else f"E'{spelt}'".replace("\\x5c", "\\\\")


def _in_sqlite(dialect: Dialect, cell: str, needed: Mapping[str, str], column: str) -> str:
    """Its LOWER knows ASCII only, and its parser takes few brackets. GLOB does the rest."""
    changes = {
        c: fold for c, fold in needed.items() if len(fold) > 1 or fold.isascii() > c.isascii()
    }
    if len(changes) > _MOST_NESTED_IN_SQLITE:
        raise CutlineError(
            f"SQLite cannot match the letter cases in {column}. Use another database."
        )
    return f"LOWER({_replaced(dialect, cell, changes)}) COLLATE BINARY"


@cache
def _other_cases() -> dict[str, str]:
    cases: dict[str, str] = {}
    for character, fold in all_foldings().items():
        cases[fold] = cases.get(fold, "") + character
    return cases


def _pattern(text: str, any_case: bool = True) -> str:
    """For SQLite's GLOB, whose sets of characters know every script."""
    sets = (c + _other_cases().get(c, "") if any_case and not c.isascii() else c for c in text)
    return "".join(f"[{s}]" if len(s) > 1 or s in "*?[" else s for s in sets)
