"""Blocks of rows, and passes over them."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial, reduce
from typing import Any, Generic, TypeVar

from cutline.blocks.threads import map_in_threads
from cutline.progress import track

T = TypeVar("T")
R = TypeVar("R")

_BLOCK_CELLS = 2**19
_FEWEST_ROWS = 2048


def _nothing() -> None:
    pass


@dataclass(eq=False)
class Runner:
    """Runs a pass on this machine's threads."""

    check: Callable[[], None] = _nothing
    """Raises if the rows are no longer those that were opened. It is called around each pass."""

    def each(self, task: Callable[[Any], R], parts: Sequence[Any]) -> Iterator[R]:
        with self.checking():
            yield from track(self._results(task, parts), len(parts))

    def total(self, task: Callable[[Any], R], parts: Sequence[Any], add: Callable[[R, R], R]) -> R:
        return reduce(add, self.each(task, parts))

    def _results(self, task: Callable[[Any], R], parts: Sequence[Any]) -> Iterator[R]:
        return map_in_threads(task, parts)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Check before and after the block, and when it fails, since a change may be the cause."""
        self.check()
        try:
            yield
        except Exception:
            self.check()
            raise
        self.check()


def _itself(part: T) -> T:
    return part


def _chain(first: Callable[[Any], T], second: Callable[[T], R], part: Any) -> R:
    return second(first(part))


@dataclass(frozen=True)
class Blocks(Generic[T]):
    """One or more parts, and the reader that turns a part into a block when a pass needs it."""

    parts: Sequence[Any]
    read: Callable[[Any], T] = _itself
    runner: Runner = field(default_factory=Runner)

    def map(self, change: Callable[[T], R]) -> "Blocks[R]":
        """The same blocks, changed afresh on every pass."""
        return Blocks(self.parts, partial(_chain, self.read, change), self.runner)

    def total(self, measure: Callable[[T], R], add: Callable[[R, R], R] = operator.add) -> R:
        """One pass: the sum of `measure` over all blocks."""
        return self.runner.total(partial(_chain, self.read, measure), self.parts, add)

    def __iter__(self) -> Iterator[T]:
        return self.runner.each(self.read, self.parts)

    def first(self) -> T:
        [block] = self.runner.each(self.read, self.parts[:1])
        return block

    def kept(self) -> "Blocks[T]":
        """The same blocks, read once and held in memory."""
        return Blocks(list(self))


def row_ranges(rows: int, columns: int, cells: int = _BLOCK_CELLS) -> list[slice]:
    """Cut rows into even blocks of a few megabytes, about a millisecond of work each."""
    count = max(-(-rows // max(_FEWEST_ROWS, cells // max(columns, 8))), 1)
    count += count > 1 and count % 2  # So that two threads or more finish together.
    return [slice(rows * at // count, rows * (at + 1) // count) for at in range(count)]
