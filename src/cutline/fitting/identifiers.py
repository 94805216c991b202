"""Columns that name or number rows. In a file sorted by its labels, they would leak them."""

import re

import numpy as np

from cutline.progress import notes
from cutline.tables.chunk import Chunk
from cutline.tables.hashing import cell_keys
from cutline.tables.table import Table

_ROWS_JUDGED = 10_000
_VARIABLE_NAME = re.compile(r"(?i)[a-hx-z]_?[0-9]*")
_ROW_NUMBER_NAME = re.compile(
    r".*[a-z](ID|Id|No|Nr)|(?i:(.*[ _.-])?(id|no\.?|nr\.?|key|#)|index|row|rownames|unnamed: 0)"
)


def find_identifiers(table: Table, inputs: list[str], target: str) -> list[str]:
    """Text that is nearly always different, and such whole numbers that only number the rows."""
    # A blank first name among real ones, which became "1", is a data frame's saved index.
    index = "1" if "2" not in table.columns else None
    suspects = [
        name
        for name in inputs
        if table.columns[name].kind == "category"
        or name == index
        or _ROW_NUMBER_NAME.fullmatch(name)
    ]
    if not inputs:
        return []
    head = table.head(list(dict.fromkeys([*suspects, *inputs[:3], target])), _ROWS_JUDGED)
    found = [name for name in suspects if _identifies(head, name)]
    counters = [n for n in inputs[:3] if n not in found and len(inputs) > 1 and _counts(head, n)]
    for name in counters:
        if _is_in_runs(head, target) and not _VARIABLE_NAME.fullmatch(name):
            found.append(name)
        else:
            notes.warning("Column %r counts the rows. If that is all, --ignore it.", name)
    for name in found:
        notes.warning("Ignored column %r, which looks like an identifier.", name)
    return found


def _counts(rows: Chunk, name: str) -> bool:
    return len(rows) >= 50 and name in rows.numbers and (np.diff(rows.numbers[name]) == 1).all()


def _is_in_runs(rows: Chunk, target: str) -> bool:
    """Whether the rows are sorted by a few labels, which their position then gives away."""
    labels = cell_keys(rows, target)
    return int(np.count_nonzero(np.diff(labels))) < len(np.unique(labels)) <= len(rows) // 10


def _identifies(rows: Chunk, name: str) -> bool:
    present = ~rows.is_missing(name)
    if name in rows.numbers and (rows.numbers[name][present] % 1).any():
        return False
    distinct = len(np.unique(cell_keys(rows, name)[present]))
    return present.sum() >= 10 and distinct > 0.9 * present.sum()
