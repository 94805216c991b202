"""The period and the segments that the tested rows cover."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from cutline import limits
from cutline.certifying.split import Split
from cutline.certifying.tally import segment_keys
from cutline.figures import cell
from cutline.rule.guarantee import Period
from cutline.rule.target import Target
from cutline.tables.cells.text import category_key, number_text
from cutline.tables.chunk import Chunk
from cutline.tables.table import Table

NO_VALUE = "(missing)"


@dataclass(frozen=True)
class Scope:
    period: Period | None = None
    by: str | None = None
    segments: dict[int, str] = field(default_factory=dict)
    """Each segment's value by its key, in the order in which they are shown."""


def find_scope(
    table: Table, target: Target, split: Split, time: str | None, by: str | None
) -> Scope:
    names = [*filter(None, (time, by))]
    if not names:
        return Scope()
    tested = partial(_tested, target=target, split=split, names=names)
    rows, period = table.chunks([target.name, *names, *split.columns]).map(tested), None
    if time and np.isfinite(ends := rows.total(partial(_ends, time=time), _outer)).all():
        first, last = (time_text(end, table.columns[time].kind) for end in (-ends[0], ends[1]))
        period = Period(time, first, last)
    spellings = rows.total(partial(segment_spellings, by=by)) if by else Counter()
    return Scope(period, by, named_segments(spellings, by or ""))


def time_text(time: float, kind: str) -> str:
    """A date without its hour, or a number such as a year as it was written."""
    return cell(np.floor(time), kind) if kind == "date" else number_text(float(time))


def _tested(chunk: Chunk, target: Target, split: Split, names: list[str]) -> Chunk:
    return chunk.only(names).take(
        np.flatnonzero((target.classes(chunk) >= 0) & split.tested(chunk))
    )


def _ends(chunk: Chunk, time: str) -> np.ndarray:
    """Minus the earliest time, and the latest."""
    return np.fmax.reduce([-chunk.numbers[time], chunk.numbers[time]], axis=1, initial=np.nan)


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.fmax(first, second)


def segment_spellings(chunk: Chunk, by: str) -> Counter[tuple[int, str]]:
    """The rows with each key and spelling."""
    text, keys = chunk.texts.get(by), segment_keys(chunk, by)
    limits.SEGMENTS.check(len(np.unique(keys)), f"Column {by!r}")
    _, first, counts = np.unique(text.codes if text else keys, True, False, True)
    values = (
        text.values[text.codes[at]] if text else number_text(float(chunk.numbers[by][at]))
        for at in first
    )
    names = (value if category_key(value) else NO_VALUE for value in values)
    found = Counter[tuple[int, str]]()
    for key, name, count in zip(keys[first].tolist(), names, counts.tolist(), strict=True):
        found[key, name] += count
    return found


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
