"""Which columns of a text file can be parsed as it is read, judging by their first rows."""

import re

from cutline.tables.cells.text import MISSING, fold

_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")
_SWAP_MARKS = str.maketrans(".,", ",.")


def plain_columns(
    names: list[str], rows: list[list[str]], separator: str, decimal: str | None
) -> tuple[frozenset[str], str]:
    """The columns with no mark but a decimal one, and that mark. `decimal` is the user's word."""
    whole_rows = (row for row in rows if len(row) == len(names))
    columns = {
        name: [cell for cell in cells if fold(cell) not in MISSING]
        for name, *cells in zip(names, *whole_rows, strict=True)
    }
    with_points = frozenset(name for name, cells in columns.items() if _is_plain(cells))
    if separator == "," or decimal == "." or any("." in "".join(columns[n]) for n in with_points):
        return with_points, "."
    swapped = {name: [c.translate(_SWAP_MARKS) for c in cells] for name, cells in columns.items()}
    with_commas = frozenset(name for name, cells in swapped.items() if _is_plain(cells))
    cells = (cell for name in with_commas for cell in swapped[name])
    is_proven = any("." in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in cells)
    return (with_commas, ",") if is_proven else (with_points, ".")


def _is_plain(cells: list[str]) -> bool:
    """Whether all are numbers with one reading. Beside 840, 1.504 could be over a thousand."""
    dotted = [cell for cell in cells if "." in cell]
    in_doubt = 0 < len(dotted) < len(cells) and all(map(_MAYBE_THOUSANDS.fullmatch, dotted))
    return (
        bool(cells) and all(map(_PLAIN.fullmatch, cells)) and not (in_doubt or _like_codes(cells))
    )


def _like_codes(cells: list[str]) -> bool:
    """Whether they have leading zeros, or are all so long that later ones may."""
    digits = [cell for cell in cells if cell.isdecimal() and len(cell) > 1]
    is_even = len(digits) == len(cells) and len(set(map(len, digits))) == 1
    return is_even or any(cell.startswith("0") for cell in digits)
