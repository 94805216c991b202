"""How every kernel is compiled: on first use, without the GIL, and cached where possible."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from cutline.progress import notes

F = TypeVar("F", bound=Callable[..., Any])


# Numba's cache watches only a kernel's own file, not the steps that it takes from others. Cache
# files are named after the function, so a digest of them all in the name keeps stale code out.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_EDITION = f"_{crc32(b''.join(source.read_bytes() for source in _SOURCES)):08x}"


class _LeanCache(FunctionCache):
    """Numba readies its whole compiler before it reads the cache, which takes a fifth of a second.

    Machine code that allocates nothing runs without that.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compiler(cache: type[FunctionCache], **options: Any) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        function.__qualname__ += _EDITION
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        dispatcher = compiled(function)
        try:
            dispatcher._cache = cache(function)
        except RuntimeError:
            _compiling.can_cache = False  # Neither the install nor the home folder is writable.
        return dispatcher

    return decorate


kernel = _compiler(_LeanCache, _nrt=False)
"""It allocates nothing, and so does without Numba's reference counts, which are atomic."""

allocating_kernel = _compiler(FunctionCache)

step = _compiler(FunctionCache, _nrt=False, forceinline=True, no_cpython_wrapper=True)
"""A named step of a kernel: inlined there, and not callable from Python."""


class _Compiling(event.Listener):
    """Says once why this run is slower than the next will be, and times the delay."""

    can_cache = True
    said = False
    depth = 0
    seconds = 0.0

    def on_start(self, compiling: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            self.started = time.monotonic()
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("cutline.")
        if ours and not self.said:
            self.said = True
            notes.info(
                "Compiling kernels for this processor. This happens once; later runs are faster."
                if self.can_cache
                else "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
            )

    def on_end(self, compiling: Any) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += time.monotonic() - self.started


_compiling = _Compiling()
event.register("numba:compile", _compiling)


def working_clock() -> float:
    """Seconds on a clock that stands still while kernels are compiled."""
    return time.monotonic() - _compiling.seconds
