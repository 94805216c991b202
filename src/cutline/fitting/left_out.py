"""Columns that are no input unless the user asks: identifiers, row counters and dates.

New rows have values there that training never saw. Numbers given out after sorting also leak the
target, and a fresh number makes every copy of a row look new.
"""

from collections.abc import Collection

import numpy as np

from cutline.certifying.keys import FEWEST_NAMED_VALUES
from cutline.certifying.names import names_an_identifier, names_people
from cutline.progress import notes
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

IDENTIFIER = "looks like an identifier"
_COUNTER = "counts the rows"
_DATE = "holds dates, and new rows will have later ones"
_LATER = "holds dates after the row's time, which may not be known then"
_FEW_LATER = 0.05

_ROWS_JUDGED, _FEWEST_ROWS = 10_000, 30
_TELLING_TIES = 12


def left_out(table: Table, inputs: list[str], wanted: Collection[str]) -> list[str]:
    """The inputs to leave out, each with a note. `wanted` ones are kept, and so is a sole input."""
    judged = [name for name in inputs if name not in wanted]
    head = table.head(judged, _ROWS_JUDGED)
    reasons = {name: reason for name in judged if (reason := _reason(table, head, name))}
    if len(others := [name for name in inputs if reasons.get(name) != IDENTIFIER]) == 1:
        reasons.pop(others[0], None)
    for name, reason in reasons.items():
        note_left_out(name, reason)
    return list(reasons)


def note_left_out(name: str, reason: str) -> None:
    by_time = " To test on the latest rows, give --time." if reason == _DATE else ""
    notes.warning("Left out column %r, which %s. To use it, give --use.%s", name, reason, by_time)


def _reason(table: Table, head: Chunk, name: str) -> str | None:
    """Why the column is left out, as the end of a sentence. None if it is not."""
    if table.columns[name].before:
        days = head.numbers[name]
        return _LATER if np.sum(days < 0) > _FEW_LATER * np.sum(~np.isnan(days)) else None
    if table.columns[name].kind == "date":
        return _DATE
    # A blank first name among real ones, which became "1", is a data frame's saved index.
    is_index = name == "1" and "2" not in table.columns
    if (name in head.texts or is_index or names_an_identifier(name)) and _identifies(head, name):
        return IDENTIFIER
    return _COUNTER if name in head.numbers and _counts(head.numbers[name]) else None


def _identifies(rows: Chunk, name: str) -> bool:
    """Whether text or whole numbers are nearly all different, or many under a name for people."""
    present = ~rows.is_missing(name)
    cells = (rows.numbers[name] if name in rows.numbers else rows.cell_keys(name))[present]
    if len(cells) < FEWEST_NAMED_VALUES or (cells % 1).any():
        return False
    if name in rows.numbers and np.abs(cells).min() > 2**53:
        return True  # Floats cannot tell such long whole numbers apart.
    distinct = len(np.unique(cells))
    return distinct > 0.9 * len(cells) or (names_people(name) and distinct >= FEWEST_NAMED_VALUES)


def _counts(cells: np.ndarray) -> bool:
    """Whether these are whole numbers that never repeat, though measurements as close would."""
    if len(cells) < _FEWEST_ROWS or (cells[:_FEWEST_ROWS] % 1).any():
        return False
    steps = np.diff(np.sort(cells))
    if not steps.all() or (steps % 1).any() or steps.min() > 1:
        return False
    return len(cells) ** 2 / 2 > _TELLING_TIES * steps.sum()
