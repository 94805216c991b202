"""Numbers as people write them: decimal commas, thousands marks, currency and percent signs."""

from typing import Literal

import polars as pl

Mark = Literal[".", ","]

CURRENCY = r"(?:(?:us|r|a|c)?\p{Sc}|usd|eur|gbp|chf|jpy|cad|aud|inr|kr\.?)"


def _grammar(decimal: Mark) -> str:
    thousands = "[,_]" if decimal == "." else "[._]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}}"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)"
    return rf"^[+-]?(?:{digits}(?:e[+-]?[0-9]+|%)?|inf|infinity)$"


def parse_numbers(cells: pl.Expr, decimal: Mark) -> pl.Expr:
    """Stripped, lower-case cells as floats. Null where a cell is no number with this mark."""
    bare = (
        cells.str.replace("_", "?", literal=True)  # Below, `_` stands for a gap between digits.
        .str.replace(CURRENCY, "")
        .str.replace("\u2212", "-", literal=True)
        .str.replace_all("([0-9])[\\s'\u2019]([0-9])", "${1}_${2}")
        .str.replace_all(r"\s", "")
        .str.replace(r"^\((.*)\)$|^(.*[0-9])-$", "-${1}${2}")
    )
    plain = (
        bare.str.replace_all("[,_]" if decimal == "." else "[._]", "")
        .str.replace(",", ".", literal=True)
        .str.replace("%", "e-2", literal=True)
    )
    return pl.when(bare.str.contains(_grammar(decimal))).then(plain.cast(pl.Float64, strict=False))


def plain_numbers(cells: pl.Series, decimal: str) -> pl.Series:
    """Floats of the cells with no mark but the decimal one, else null. Far faster than parsing."""
    if decimal == ",":
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)
