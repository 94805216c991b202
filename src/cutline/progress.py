"""Notes and progress bars. Both go to standard error, never among the results."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from cutline.errors import for_the_caller

T = TypeVar("T")

notes = logging.getLogger("cutline")


def _in_the_callers_words(record: logging.LogRecord) -> bool:
    record.msg, record.args = for_the_caller(record.getMessage()), ()
    return True


notes.addFilter(_in_the_callers_words)

_QUIET_SECONDS = 0.5
_visible = ContextVar("visible", default=False)


def show_bars(visible: bool) -> None:
    """Turn progress bars on or off for the calling thread."""
    _visible.set(visible)


class _Bar:
    """A progress bar, drawn by a thread of its own.

    It appears once the work has taken long enough to need it, even within one step.
    """

    def __init__(self, name: str) -> None:
        self.name, self.done, self.total = name, 0, 0
        self._ended = threading.Event()
        self._drawing = threading.Thread(target=self._draw, daemon=True)
        self._drawing.start()

    def _draw(self) -> None:
        if self._ended.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = "{task.description}", BarColumn(), TimeElapsedColumn()
        how: dict[str, Any] = {"transient": True, "redirect_stdout": False, "auto_refresh": False}
        with Progress(*columns, console=Console(stderr=True), **how) as bar:
            task = bar.add_task(self.name, total=None)
            while not self._ended.wait(0.1):
                bar.tasks[0].total = self.total or None  # `update` cannot make it unknown.
                bar.update(task, completed=self.done, refresh=True)

    def end(self) -> None:
        self._ended.set()
        self._drawing.join()


_bar = ContextVar[_Bar | None]("bar", default=None)


@contextmanager
def stage(name: str) -> Iterator[_Bar | None]:
    """Show a bar of this name while the block runs, unless one is showing already."""
    if _bar.get() or not _visible.get():
        yield _bar.get()
        return
    _bar.set(bar := _Bar(name))
    try:
        yield bar
    finally:
        _bar.set(None)
        bar.end()


def track(items: Iterable[T], total: int) -> Iterator[T]:
    """Yield `items`, and move the bar along unless an outer loop does."""
    if total < 2 or not _visible.get():
        yield from items
        return
    with stage("Working") as bar:
        if bar is None or bar.total:
            yield from items
            return
        bar.done, bar.total = 0, total
        try:
            for item in items:
                yield item
                bar.done += 1
        finally:
            bar.total = 0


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
