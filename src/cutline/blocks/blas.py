"""Hold BLAS and LAPACK to one thread: their last bits depend on how many they use."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Holders:
    """Where a limit is process-wide, the first caller sets it and the last one lifts it."""

    def __init__(self) -> None:
        self.count = 0
        self.threads_before: list[int] = []
        self.renew_lock()

    def renew_lock(self) -> None:
        self.lock = threading.Lock()


_holders = _Holders()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_holders.renew_lock)


@cache
def _libraries() -> tuple[list[Any], list[Any]]:
    """Those whose limit is for the whole process, and those whose limit is for one thread."""
    import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which must be found too.
    from threadpoolctl import ThreadpoolController

    found = ThreadpoolController().select(user_api="blas").lib_controllers
    local = [
        own
        for own in found
        if own.internal_api == "mkl" or getattr(own, "threading_layer", "") == "openmp"
    ]
    return [own for own in found if own not in local], local


def _set(libraries: Sequence[Any], threads: Sequence[int]) -> list[int]:
    """Set each library's threads, and return what they were."""
    from threadpoolctl import OpenBLASController

    before = [own.get_num_threads() for own in libraries]
    for own, count in zip(libraries, threads, strict=True):
        # Otherwise only the thread that set a limit could lift it, and the last out may be another.
        OpenBLASController.clear_controlling_thread(force=True)
        own.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()
    return before


@contextmanager
def serial_blas() -> Iterator[None]:
    """Run the block with BLAS on one thread, and then put back what it had."""
    with _holders.lock:
        shared, local = _libraries()
        if _holders.count == 0:
            _holders.threads_before = _set(shared, [1] * len(shared))
        _holders.count += 1
    before = _set(local, [1] * len(local))
    try:
        yield
    finally:
        _set(local, before)
        with _holders.lock:
            _holders.count -= 1
            if _holders.count == 0:
                _set(shared, _holders.threads_before)
