"""Columns that name or number rows.

As inputs they would falsify the guarantee: numbers given out after sorting leak the target, and a
fresh number makes every copy of a row look new.
"""

import re

import numpy as np

from cutline.certifying.contents import ContentScan
from cutline.certifying.copies import has_copies
from cutline.progress import notes
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

_ROWS_JUDGED, _FEWEST_ROWS = 10_000, 30
_TELLING_TIES = 12
_ROW_NUMBER_NAME = re.compile(
    r".*[a-z](ID|Id|No|Nr)|(?i:(.*[ _.-])?(id|no\.?|nr\.?|key|#)|index|row|rownames|unnamed: 0)"
)
_VARIABLE_NAME = re.compile(
    r"(?!X$)(?i:[a-htx-z]_?[0-9]*|time|second|minute|hour|day|week|month|quarter|year|period|age)"
)
"""These may count up by design. A bare X is what R calls the row numbers that it reads back."""


def find_identifiers(table: Table, inputs: list[str], target: str, codes: set[str]) -> list[str]:
    """Text that is nearly always different, and such whole numbers that only number the rows.

    Columns that the user named as `codes` are never among them.
    """
    # A blank first name among real ones, which became "1", is a data frame's saved index.
    index = "1" if "2" not in table.columns else None
    head = table.head([*inputs, target], _ROWS_JUDGED)
    found = [
        name
        for name in inputs
        if (name in head.texts or name == index or _ROW_NUMBER_NAME.fullmatch(name))
        and name not in codes
        and _is_mostly_distinct(head, name)
    ]
    others = [name for name in inputs if name not in found]
    counters = [name for name in others if len(others) > 1 and _counts(head, name)]
    measured = [name for name in others if name not in counters]
    hide_copies = bool(counters and measured) and _has_copies(head, [target, *measured])
    for name in counters:
        if not _VARIABLE_NAME.fullmatch(name) and (hide_copies or _sorts(head, name, target)):
            found.append(name)
        else:
            notes.warning("Column %r counts the rows. If that is all, --ignore it.", name)
    for name in found:
        notes.warning("Ignored column %r, which looks like an identifier.", name)
    return found


def _is_mostly_distinct(rows: Chunk, name: str) -> bool:
    present = ~rows.is_missing(name)
    cells = (rows.numbers[name] if name in rows.numbers else rows.cell_keys(name))[present]
    if name in rows.numbers and (cells % 1).any():
        return False
    # Floats cannot tell longer whole numbers apart.
    is_long = name in rows.numbers and np.abs(cells).min(initial=np.inf) > 2**53
    return len(cells) >= 10 and (is_long or len(np.unique(cells)) > 0.9 * len(cells))


def _counts(rows: Chunk, name: str) -> bool:
    """Whether it holds whole numbers that never repeat, though measurements as close would."""
    cells = rows.numbers.get(name)
    if cells is None or len(cells) < _FEWEST_ROWS or (cells[:_FEWEST_ROWS] % 1).any():
        return False
    steps = np.diff(np.sort(cells))
    if not steps.all() or (steps % 1).any() or steps.min() > 1:
        return False
    return len(cells) ** 2 / 2 > _TELLING_TIES * steps.sum()


def _sorts(rows: Chunk, counter: str, target: str) -> bool:
    """Whether the counter runs through the rows in the order of their targets."""
    rows = rows.only([counter, target]).take(np.flatnonzero(~rows.is_missing(target)))
    rows = rows.take(np.argsort(rows.numbers[counter]))
    labels = rows.cell_keys(target)
    if np.count_nonzero(np.diff(labels)) < len(np.unique(labels)) <= len(rows) // 10:
        return True
    if target not in rows.numbers:
        return False
    rises = np.diff(rows.numbers[target])
    # Sorted amounts rise by fits and starts, and a formula of the counter smoothly.
    is_rough = np.abs(np.diff(rises)).sum() > np.abs(rises).sum() / 2
    return bool(is_rough and ((rises >= 0).all() or (rises <= 0).all()))


def _has_copies(rows: Chunk, names: list[str]) -> bool:
    every = np.ones(len(rows), bool)
    return has_copies(ContentScan(names, len(rows))(rows, every, ~every))
