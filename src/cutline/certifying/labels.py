"""Find a table's labels, and check its rows against them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial

import numpy as np
import polars as pl

from cutline import limits
from cutline.errors import CutlineError, listing
from cutline.progress import notes
from cutline.rule.target import UNKNOWN, Label, Target
from cutline.tables.cells.text import fold, number_text
from cutline.tables.chunk import Chunk
from cutline.tables.conversion import to_numbers
from cutline.tables.table import Table

_MOST_AMBIGUOUS_VALUES = 20
_STRAY_ROWS = 3


@dataclass(frozen=True)
class _Values:
    """The distinct cells of the target, with counts, until there are too many to be labels."""

    counts: Counter[str | float]

    def __add__(self, other: "_Values") -> "_Values":
        is_full = len(self.counts) > limits.CLASSES.most
        return self if is_full else _Values(self.counts + other.counts)


def find_target(table: Table, name: str, task: str | None) -> Target:
    """Decide the task, and list the labels in sorted order."""
    column = table.columns[name]
    if column.kind == "ignored":
        raise CutlineError(f"Column {name!r} of {table.name} is empty, so no row has a label.")
    if column.kind == "date":
        raise CutlineError(f"Column {name!r} holds dates. A target holds labels or numbers.")
    if task == "regress" and column.kind != "number":
        raise CutlineError(f"Column {name!r} holds text, so --task regress cannot predict it.")
    chunks, count = table.chunks([name]), partial(_distinct_values, name=name)
    if task != "classify" and column.kind == "number":
        many = len(count(chunks.first()).counts) > _MOST_AMBIGUOUS_VALUES
        if many:
            return Target(column)
    values = chunks.total(count).counts
    if column.kind == "number":
        labels = _numeric_labels(table, name, sorted(map(float, values)), task)
    else:
        labels = _text_labels(table, name, values, task)
    if labels is None:
        return Target(column)
    if len(labels) < 2:
        found = f"only one class, {labels[0].text!r}" if labels else "no labels"
        raise CutlineError(
            f"Column {name!r} of {table.name} has {found}. A rule needs two classes."
        )
    return Target(column, tuple(labels))


def _distinct_values(chunk: Chunk, name: str) -> _Values:
    if name in chunk.texts:
        cells, counts = chunk.texts[name], Counter[str | float]()
        for value, times in zip(cells.values, np.bincount(cells.codes).tolist(), strict=False):
            counts[value] += times
        return _Values(counts)
    numbers = np.unique(chunk.numbers[name])[: limits.CLASSES.most + 2]
    return _Values(Counter(numbers[~np.isnan(numbers)].tolist()))


def _text_labels(
    table: Table, name: str, values: Counter[str | float], task: str | None
) -> list[Label]:
    limits.CLASSES.check(len(values), f"Column {name!r}")
    spelling: dict[str, str] = {}
    for text in sorted(map(str, values), key=lambda text: (-values[text], text)):
        spelling.setdefault(fold(text), text)
    spelling.pop("", None)
    if task is None:
        _refuse_strays(name, spelling, values)
    is_boolean = set(spelling) == {"false", "true"} and (
        table.is_file_of_text or table.raw(name).first()[0].dtype == pl.Boolean
    )
    return [
        Label(key == "true" if is_boolean else text, text) for key, text in sorted(spelling.items())
    ]


def _refuse_strays(name: str, spelling: dict[str, str], values: Counter[str | float]) -> None:
    """Raise on a rare label that is a common one mistyped, as it would become a class."""
    rows = Counter[str]()
    for text, count in values.items():
        rows[fold(str(text))] += count
    rare = [key for key in spelling if rows[key] <= _STRAY_ROWS] if len(spelling) > 2 else []
    common = [key for key in spelling if rows[key] >= 10 * _STRAY_ROWS]
    for key in rare:
        alike = (own for own in common if _is_mistyped(key, own))
        if (meant := next(alike, None)) is not None:
            raise CutlineError(
                f"Column {name!r} has {spelling[key]!r} in {rows[key]} row(s), and "
                f"{spelling[meant]!r} in {rows[meant]:,}. Mend it, give it to --missing, "
                "or if it is a class of its own give --task classify."
            )


def _is_mistyped(text: str, meant: str) -> bool:
    """Whether a text is a slip for another. Grades such as A+ and A differ on purpose."""
    if text.strip(" .,;:!'\"") == meant:
        return True
    is_word = (text + meant).isalpha() and len(meant) > 3
    return is_word and SequenceMatcher(None, text, meant).ratio() >= 0.85


def _numeric_labels(
    table: Table, name: str, values: list[float], task: str | None
) -> list[Label] | None:
    """The labels of a column of numbers, or None if it holds amounts."""
    if len(values) > 1 and (task == "regress" or (task is None and len(values) > 2)):
        are_few = len(values) <= _MOST_AMBIGUOUS_VALUES
        if task is None and are_few and all(map(float.is_integer, values)):
            raise CutlineError(
                f"Column {name!r} holds {len(values)} whole numbers, which could be classes or "
                "amounts. Give --task classify or --task regress."
            )
        return None
    limits.CLASSES.check(len(values), f"Column {name!r}")
    given: dict[float, int | float | str] = {}
    for [cells] in table.raw(name):
        distinct = cells.unique(maintain_order=True)
        numbers = to_numbers(distinct, table.columns[name]).tolist()
        for number, cell in zip(numbers, distinct, strict=True):
            given.setdefault(number, cell)
        if given.keys() >= set(values):
            break
    return [_numeric_label(value, given[value], table.is_file_of_text) for value in values]


def _numeric_label(number: float, cell: int | float | str, from_text_file: bool) -> Label:
    """The label of a number, as its cell gave it.

    A text file has no types, so what looks like a number there is one.
    """
    if not isinstance(cell, str):
        return Label(cell if isinstance(cell, int) else number, str(cell))
    text = cell.strip()
    if from_text_file or pl.Series([text]).cast(pl.Float64, strict=False).has_nulls():
        return Label(int(text) if text.lstrip("+-").isdecimal() else number, text)
    return Label(text, text)


def check_labelled(chunk: Chunk, target: Target, groups: Collection[str]) -> np.ndarray:
    """The mask of labelled rows. Each must have a known label and, if asked, a group."""
    classes = target.classes(chunk)
    known = listing(own.text for label in target.labels for own in label.members)
    chunk.refuse(
        classes == UNKNOWN,
        target.name,
        f"is not one of the rule's labels, {known}. If its outcome is unknown, empty it.",
    )
    labelled = classes >= 0
    for group in groups:
        chunk.refuse(
            chunk.is_missing(group) & labelled, group, "names no group. Give every row one."
        )
    return labelled


def note_unlabelled(table: Table, target: Target, labelled: int) -> None:
    if not labelled:
        raise CutlineError(f"No row of {table.name} has a label in column {target.name!r}.")
    if labelled < table.rows:
        label = "label under --accept or --reject" if target.leaves_others_out else "label"
        notes.warning(
            "Left out %d row(s) of %s with no %s.", table.rows - labelled, table.name, label
        )


def note_code_in_target(name: str, amounts: np.ndarray) -> None:
    """Name an amount that repeats far from all others, as -200 for missing does beside 0 to 12."""
    values, rows = np.unique(amounts, return_counts=True)
    if len(values) <= 5:
        return
    for end, others in ((0, values[1:]), (-1, values[:-1])):
        is_far = np.abs(others - values[end]).min() > 2 * np.ptp(others)
        if is_far and values[end] and rows[end] >= 3:
            code = number_text(float(values[end]))
            notes.warning(
                "Column %r is often %s, far from its other values. If that means missing, give "
                "--missing=%s.",
                name,
                code,
                code,
            )
