"""Hold BLAS and LAPACK to one thread: their last bits depend on how many they use."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Holders:
    """The limit is process-wide, so the first caller sets it and the last one lifts it."""

    def __init__(self) -> None:
        self.count = 0
        self.limiter: Any = None
        self.renew_lock()

    def renew_lock(self) -> None:
        self.lock = threading.Lock()


_holders = _Holders()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_holders.renew_lock)


@cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401  # It brings a BLAS of its own, which must be found too.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    with _holders.lock:
        if _holders.count == 0:
            _holders.limiter = _libraries().limit(limits=1)
        _holders.count += 1
    try:
        yield
    finally:
        with _holders.lock:
            _holders.count -= 1
            if _holders.count == 0:
                _holders.limiter.restore_original_limits()
