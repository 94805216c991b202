"""Notes and progress bars. Both go to standard error, never among the results."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from cutline.errors import for_the_caller

T = TypeVar("T")

notes = logging.getLogger("cutline")


def _in_the_callers_words(record: logging.LogRecord) -> bool:
    record.msg, record.args = for_the_caller(record.getMessage()), ()
    return True


notes.addFilter(_in_the_callers_words)

_QUIET_SECONDS = 0.5
_visible = ContextVar("visible", default=False)
_stage = ContextVar("stage", default="Working")


def show_bars(visible: bool) -> None:
    """Turn progress bars on or off for the calling thread."""
    _visible.set(visible)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Name the work that the bars inside this block stand for."""
    token = _stage.set(name)
    try:
        yield
    finally:
        _stage.reset(token)


def track(items: Iterable[T], total: int) -> Iterator[T]:
    """Yield `items`, with a bar once they have taken long enough to need one."""
    remaining = iter(items)
    if _visible.get() and total > 1:
        started = time.monotonic()
        for done, item in enumerate(remaining, 1):
            yield item
            if done < total and time.monotonic() - started > _QUIET_SECONDS:
                yield from _with_bar(remaining, done, total)
    yield from remaining


def _with_bar(items: Iterator[T], done: int, total: int) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    _visible.set(False)  # Work nested in this bar draws none of its own.
    try:
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, completed=done, description=_stage.get())
    finally:
        _visible.set(True)


@contextmanager
def unnoted() -> Iterator[None]:
    """Drop this thread's notes, which would be about rows that the user never gave."""
    thread = threading.get_ident()

    def is_anothers(record: logging.LogRecord) -> bool:
        return record.thread != thread

    notes.addFilter(is_anothers)
    try:
        yield
    finally:
        notes.removeFilter(is_anothers)
