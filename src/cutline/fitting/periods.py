"""`--time`: test on the latest rows, and count other dates back from each row's time."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

import numpy as np
import polars as pl

from cutline.certifying.doubts import Splits
from cutline.certifying.scope import find_period, time_text
from cutline.certifying.split import Since, Split, Unit
from cutline.errors import CutlineError
from cutline.rule.guarantee import Period
from cutline.rule.target import Target
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.tables.conversion import BadCell, to_numbers
from cutline.tables.table import Table

_SAMPLED_ROWS = 100_000
_NEAR_ENOUGH = 0.05
"""The test period starts at midnight if that moves no more than this share of the rows."""


def latest_rows(table: Table, target: Target, name: str, start: object, share: float) -> Since:
    """The rows to test: from `start` on, or the whole dates that come nearest to this share."""
    column = table.columns[name]
    stated = None if start is None else _parsed(start, column)
    look = partial(_times, target=target, name=name, rate=_SAMPLED_ROWS / table.rows)
    with table.locating():
        ends, sampled = zip(*table.chunks([target.name, name]).map(look), strict=True)
    times = np.sort(np.concatenate([*ends, *sampled]))
    if not len(times):
        raise CutlineError(f"No row of {table.name} has a label in column {target.name!r}.")
    if stated is None and times[0] < times[-1]:
        return Since(name, _nearest(times, share, column.kind == "date"))
    if stated is None or not times[0] < stated <= times[-1]:
        _refuse_period(column, start, stated is not None and stated > times[-1], times)
    return Since(name, stated)


def _times(chunk: Chunk, target: Target, name: str, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Of the labelled rows, the earliest and latest times, and a sample of them."""
    labelled, times = target.classes(chunk) >= 0, chunk.numbers[name]
    chunk.refuse(labelled & np.isnan(times), name, "is no time. Give every labelled row one.")
    sampled, times = times[labelled & Split(0, 0, Unit()).sampled(chunk, rate)], times[labelled]
    return np.array([times.min(), times.max()] if len(times) else []), sampled


def _nearest(times: np.ndarray, share: float, are_dates: bool) -> float:
    """The time from which about this share of the sorted times follow."""

    def later(starts: np.ndarray) -> np.ndarray:
        return 1 - np.searchsorted(times, starts) / len(times)

    starts = np.unique(times)[1:]
    start = starts[np.abs(later(starts) - share).argmin()]
    midnight = np.floor(start)
    is_near = midnight > times[0] and later(midnight) - later(start) <= _NEAR_ENOUGH
    return float(midnight if are_dates and is_near else start)


def _parsed(start: object, column: Column) -> float:
    """`--test-from` as a time. A date is read as the column's are, and a year as its first day."""
    text = str(start).strip()
    if column.kind == "date":
        text = re.sub(r"^(\d{4})$", r"\1-01-01", text)
    orders = [column.style] if column.style or column.kind == "number" else ["dmy", "mdy"]
    found = {_as_time(text, Column(column.name, column.kind, order)) for order in orders} - {None}  # type: ignore[arg-type]
    if len(found) != 1:
        remedy = "Write it as in 2024-01-31" if column.kind == "date" else "Give a number"
        raise CutlineError(f"--test-from {start!r} is no clear time for {column.name!r}. {remedy}.")
    return float(found.pop() or 0.0)


def _as_time(text: str, column: Column) -> float | None:
    try:
        time = to_numbers(pl.Series([text]), column).item()
    except BadCell:
        return None
    return time if math.isfinite(time) else None


def _refuse_period(column: Column, start: object, is_late: bool, times: np.ndarray) -> NoReturn:
    first, last = (time_text(end, column.kind) for end in times[[0, -1]])
    if start is None:
        raise CutlineError(f"Every row has the time {first} in {column.name!r}, so none is later.")
    raise CutlineError(
        f"--test-from {start} leaves no rows to {'test' if is_late else 'train'} on: the labelled "
        f"rows of {column.name!r} run from {first} to {last}."
    )


def training_period(
    table: Table, target: Target, splits: Splits, time: str | None
) -> Period | None:
    return find_period(table, target, splits.columns, splits.kept, time)


def without_trained_subjects(table: Table, target: Target, splits: Splits) -> Splits:
    """The splits that test no later row of a group, or copy of a row, that training saw."""

    def told(split: Split) -> Split:
        if not split.since or split.unit.name == "row":
            return split
        seen = partial(_trained, target=target, splits=splits, unit=split.unit)
        keys = list(table.chunks([target.name, *splits.columns]).map(seen))
        return replace(split, trained=np.unique(np.concatenate(keys)))

    return Splits(told(splits.stated), splits.doubt, splits.second and told(splits.second))


def _trained(chunk: Chunk, target: Target, splits: Splits, unit: Unit) -> np.ndarray:
    training = (target.classes(chunk) >= 0) & splits.kept(chunk)
    return np.unique(np.array(unit.subjects(chunk))[:, training])


def as_days_before(table: Table, names: Sequence[str], time: str | None) -> Table:
    """The table with the dates among these columns counted back from the time, if it is a date."""
    if time is None or table.columns[time].kind != "date":
        return table
    dates = (table.columns[name] for name in names if table.columns[name].kind == "date")
    return table.retyped(Column(date.name, "date", date.style, before=time) for date in dates)
