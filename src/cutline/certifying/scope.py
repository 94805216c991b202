"""The period and the segments that the tested rows cover."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from cutline import limits
from cutline.blocks import Blocks
from cutline.certifying.split import Split
from cutline.errors import CutlineError
from cutline.figures import cell
from cutline.rule.guarantee import Period
from cutline.rule.target import Target
from cutline.tables.cells.text import fold, number_text
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.table import Table

NO_VALUE = "(missing)"


@dataclass(frozen=True)
class Scope:
    """The period of the tested rows, and their segments under `--by`."""

    period: Period | None = None
    by: str | None = None
    segments: dict[int, str] = field(default_factory=dict)
    """Each segment's value by its key, in the order in which they are shown."""


Mask = Callable[[Chunk], np.ndarray]


def find_scope(
    table: Table, target: Target, split: Split, time: str | None, by: str | None
) -> Scope:
    period = find_period(table, target, split.columns, split.tested, time)
    if by is None:
        return Scope(period)
    rows = _labelled_rows(table, target, split.columns, split.tested, by)
    spellings = rows.total(partial(segment_spellings, column=table.columns[by]))
    return Scope(period, by, named_segments(spellings, by))


def find_period(
    table: Table, target: Target, columns: list[str], mask: Mask, time: str | None
) -> Period | None:
    """The period of the labelled rows in a mask, which reads these columns."""
    if time is None:
        return None
    rows = _labelled_rows(table, target, columns, mask, time)
    ends: np.ndarray = rows.total(partial(_ends, time=time), np.fmax)
    if not np.isfinite(ends).all():
        return None
    return Period(time, *(time_text(end, table.columns[time].kind) for end in (-ends[0], ends[1])))


def _labelled_rows(
    table: Table, target: Target, columns: list[str], mask: Mask, name: str
) -> Blocks[Chunk]:
    return table.chunks([target.name, name, *columns]).map(
        partial(_taken, target=target, mask=mask, name=name)
    )


def _taken(chunk: Chunk, target: Target, mask: Mask, name: str) -> Chunk:
    return chunk.only([name]).take(np.flatnonzero((target.classes(chunk) >= 0) & mask(chunk)))


def check_time_column(table: Table, name: str) -> None:
    if table.columns[name].kind not in ("date", "number"):
        [cells] = table.raw(name).first()
        example = next(iter(cells.drop_nulls().cast(pl.String)), "")
        raise CutlineError(
            f"--time needs dates or numbers, and column {name!r} holds {example!r}, which cannot "
            "be read as one. Write dates as in 2024-01-31."
        )


def time_text(time: float, kind: str) -> str:
    """A date without its hour, or a number such as a year as it was written."""
    return cell(np.floor(time), kind) if kind == "date" else number_text(float(time))


def _ends(chunk: Chunk, time: str) -> np.ndarray:
    """Minus the earliest time, and the latest."""
    return np.fmax.reduce([-chunk.numbers[time], chunk.numbers[time]], axis=1, initial=np.nan)


def segment_spellings(chunk: Chunk, column: Column) -> Counter[tuple[int, str]]:
    """The rows with each key and spelling."""
    by, is_date = column.name, column.kind == "date" and not column.before
    text, keys = chunk.texts.get(by), segment_keys(chunk, by)
    limits.SEGMENTS.check(len(np.unique(keys)), f"Column {by!r}")
    spellings = text.codes if text else keys
    _, first, counts = np.unique(spellings, return_index=True, return_counts=True)
    values = (
        text.values[text.codes[at]] if text else _spelt(float(chunk.numbers[by][at]), is_date)
        for at in first
    )
    names = (value if fold(value) else NO_VALUE for value in values)
    found = Counter[tuple[int, str]]()
    for key, name, count in zip(keys[first].tolist(), names, counts.tolist(), strict=True):
        found[key, name] += count
    return found


def _spelt(number: float, is_date: bool) -> str:
    """A number or a date as text, which for a gap is empty."""
    if np.isnan(number):
        return ""
    return cell(number, "date") if is_date else number_text(number)


def named_segments(spellings: Counter[tuple[int, str]], by: str) -> dict[int, str]:
    """Each key's commonest spelling. Numbers come in their order, and then words."""
    names = dict(sorted(spellings, key=lambda own: (spellings[own], own)))
    limits.SEGMENTS.check(len(names), f"Column {by!r}")
    return dict(sorted(names.items(), key=lambda item: _place(item[1])))


def _place(value: str) -> tuple[float, bool, str]:
    try:
        return float(value), False, ""
    except ValueError:
        return np.inf, value == NO_VALUE, value.casefold()


def segment_keys(chunk: Chunk, by: str) -> np.ndarray:
    """A whole number per row, equal within a segment."""
    return np.where(chunk.is_missing(by), np.uint64(2**64 - 1), chunk.cell_keys(by))
