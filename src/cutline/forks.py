"""Notice a fork: Polars' threads do not survive one, and a child that uses them waits for ever."""

import os
import re
from contextlib import suppress
from pathlib import Path

from cutline.errors import CutlineError

_had_threads = _lost_threads = False


def _before() -> None:
    global _had_threads
    for thread in Path("/proc/self/task").glob("*/comm"):  # Only Linux forks by default.
        with suppress(OSError):
            _had_threads |= bool(re.match(rb"polars-[0-9]|async-executor", thread.read_bytes()))


def _in_the_child() -> None:
    global _lost_threads
    _lost_threads = _had_threads


def watch_for_forks() -> None:
    """Have each fork note whether Polars' threads were running."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=_before, after_in_child=_in_the_child)


def check_not_forked() -> None:
    """Refuse to read a table in a forked child, where Polars would hang."""
    if _lost_threads:
        raise CutlineError(
            "This process was forked from one that had already read a table, and Polars cannot run "
            "here. Start workers with multiprocessing.get_context('spawn') or with joblib, or fork "
            "before any table is read."
        )
