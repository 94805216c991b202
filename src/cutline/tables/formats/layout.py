"""Where a table starts and ends among the rows of a file or sheet, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline import limits
from cutline.errors import CutlineError
from cutline.progress import notes
from cutline.tables.cells.numbers import CURRENCY
from cutline.tables.cells.readings import readings
from cutline.tables.cells.text import MISSING_AMONG_NUMBERS, fold
from cutline.tables.columns import distinct_names
from cutline.tables.options import ReadOptions

ROWS_EXAMINED = 100

_FIGURES = re.compile(
    r"(?=.*\d)(?:[\W\d_]|\d[et]|" + CURRENCY.replace(r"\p{Sc}", r"\W") + ")+", re.DOTALL
)

_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal")

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    first_data_row: int


def find_layout(
    rows: Sequence[Row], read_options: ReadOptions, wanted: Collection[str], place: str
) -> Layout:
    """The columns' names and the first row of data. `wanted` names are a sure sign of a header."""
    filled = [at for at in range(read_options.skip_rows or 0, len(rows)) if _filled(rows[at])]
    if not filled:
        raise CutlineError(f"{place} is empty.")
    limits.COLUMNS.check(len(rows[filled[-1]]), place)
    table = [[fold(cell) for cell in rows[at]] for at in filled]
    named = {fold(name) for name in wanted if not name.isdecimal()}
    top = 0 if read_options.skip_rows is not None else _top_row(table, named)
    has_header = (
        _is_header(table[top:], named) if read_options.header is None else read_options.header
    )
    if has_header:
        below = [rows[at] for at in filled[top + 1 :]]
        return Layout(_names(rows[filled[top]], below, place), filled[top] + 1)
    # Without a header below them, sparse rows of figures are data, not titles.
    first = next((at for at in range(top) if any(map(_FIGURES.fullmatch, table[at]))), top)
    return Layout(distinct_names([None] * len(table[top])), filled[first])


def _names(header: Row, below: list[Row], place: str) -> list[str]:
    """R writes no name above its row names. Other columns with cells but no name get a note."""
    if {len(row) for row in below} == {len(header) + 1} and _has_row_names(below):
        notes.warning("The header of %s is one short, so its first column is row names.", place)
        header = ["", *header]
    whole = [row for row in below if len(row) == len(header)]
    unnamed = [
        str(at + 1)
        for at, name in enumerate(header)
        if at and not name.strip() and any(row[at].strip() for row in whole)
    ]
    if unnamed:
        notes.warning(
            "In %s, column %s has cells but no name. Check that each name is above its own column.",
            place,
            ", ".join(unnamed[:12]),
        )
    return distinct_names(header)


def _has_row_names(rows: list[Row]) -> bool:
    """Whether the first cells are distinct words or row numbers, and the last are in use."""
    names = [row[0].strip() for row in rows]
    is_measured = any(_FIGURES.fullmatch(name) and not name.isdecimal() for name in names)
    return len(set(names)) == len(names) and not is_measured and any(row[-1] for row in rows)


def _filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def _top_row(table: list[list[str]], named: set[str]) -> int:
    """The first row below any titles, which are short or mostly empty."""
    widest = max(map(_filled, table))
    usual = Counter(map(len, reversed(table))).most_common(1)[0][0]
    matches = [len(named.intersection(row)) * (2 * _filled(row) >= widest) for row in table[:20]]
    if max(matches):
        return max(range(len(matches)), key=lambda at: (matches[at], _filled(table[at]), -at))
    if len(table) > 1 and 1 < len(table[0]) == usual - 1 and any(map(_FIGURES.fullmatch, table[1])):
        return 0  # R's header is one cell short.
    full = (at for at, row in enumerate(table) if len(row) == usual and 2 * _filled(row) > widest)
    return next(full, 0)


def _is_header(table: list[list[str]], named: set[str]) -> bool:
    top, below = table[0], [row for row in table[1:] if len(row) == len(table[0])]
    if len(table) > 1 and {len(row) for row in table[1:]} == {len(top) + 1}:
        return not any(map(_FIGURES.fullmatch, top)) or bool(named)
    counts_up = top in ([str(at + first) for at in range(len(top))] for first in (0, 1))
    if named or (counts_up and below and _stands_out(top, below)) or _names_a_label(top, below):
        return True
    votes = [
        not _FIGURES.fullmatch(cell) and cell not in MISSING_AMONG_NUMBERS
        for at, cell in enumerate(top)
        if 2 * sum(bool(_FIGURES.fullmatch(row[at])) for row in below) > len(below)
    ]
    if votes:
        return 2 * sum(votes) > len(votes)
    return bool(below) and not any(cell == row[at] for row in below for at, cell in enumerate(top))


def _names_a_label(top: Row, below: list[list[str]]) -> bool:
    """Whether a word stands above a long column of just two or three other words."""
    if len(below) < 50:
        return False
    for word, *cells in zip(top, *below, strict=True):
        is_new_word = word not in (*cells, *MISSING_AMONG_NUMBERS) and not _FIGURES.fullmatch(word)
        if is_new_word and len(set(cells)) in (2, 3) and not any(map(_FIGURES.fullmatch, cells)):
            return True
    return False


def _stands_out(top: Row, below: list[list[str]]) -> bool:
    """Tells the header 0, 1, 2 of an unnamed frame from a row of data that counts up."""
    return any(all(row[at] != cell for row in below) for at, cell in enumerate(top))


def rows_below_the_table(last: Sequence[Row], width: int, place: str) -> int:
    """How many of the last rows are remarks below an empty row, counting the empty ones."""
    below = 0
    for count, row in enumerate(reversed(last), 1):
        if not _filled(row):
            below = count
        elif not _is_remark(row, width):
            break
    if remarks := [" ".join(row).strip() for row in last[len(last) - below :] if _filled(row)]:
        notes.warning(
            "Left out %d line(s) at the end of %s, from %r on.",
            len(remarks),
            place,
            remarks[0][:80],
        )
    return below if remarks else 0


def _is_remark(row: Row, width: int) -> bool:
    """Whether it is too short to be a row, or else a phrase alone or a caption with one value."""
    filled = [at for at, cell in enumerate(row) if cell.strip()]
    first = row[filled[0]].strip()
    if len(filled) > 2 or not any(map(str.isalpha, first)):
        return False
    is_phrase = (" " in first or ":" in first) and len(filled) == 1
    return len(row) < width or (width > len(filled) and (is_phrase or first.endswith(":")))


def refuse_totals(cells: pl.DataFrame, locate: Callable[[int], str]) -> None:
    """Raise on a last row of totals, which would pass for one enormous case."""
    for column in cells[:, :2] if cells.height > 1 else ():
        last = column[-1]
        is_total = isinstance(last, str) and fold(last).rstrip(":") in _TOTALS
        if is_total and (column == last).sum() == 1 and any(map(_ends_in_a_total, cells)):
            raise CutlineError(
                f"{locate(cells.height - 1)} looks like a row of totals. "
                "Delete it, or give --skip-last-rows."
            )


def _ends_in_a_total(column: pl.Series) -> bool:
    """Whether the last cell is the sum of those above or of still more, or the only gap."""
    if column.dtype.is_temporal():
        return False
    read = readings(column.cast(pl.String), (".", ","))
    numbers = read["."].fill_null(read[","]).fill_null(0).to_numpy()
    last = numbers[-1]
    total, largest = numbers[:-1].sum(), np.abs(numbers[:-1]).max()
    is_sum = abs(last) > largest and abs(last) >= 0.9 * abs(total)
    is_exact = last % 1 and np.isclose(last, total, rtol=1e-4)
    return bool(is_sum or is_exact) or read["missing"].arg_true().to_list() == [len(numbers) - 1]


def refuse_second_header(cells: pl.DataFrame, locate: Callable[[int], str]) -> None:
    """Raise on a repeated header, as in files pasted together. Among text it would pass unseen."""
    repeats = pl.repeat(cells.width > 1 and "1" not in cells.columns, cells.height, eager=True)
    for column in cells:
        if column.dtype != pl.String or not (repeats := repeats & (column == column.name)).any():
            return
    raise CutlineError(f"{locate(repeats.arg_true()[0])} repeats the header. Delete it.")
