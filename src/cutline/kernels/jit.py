"""How every kernel is compiled: on first use, without the GIL, and cached where possible."""

import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
from numba.core import event
from numba.extending import intrinsic, register_jitable

from cutline.progress import notes

F = TypeVar("F", bound=Callable[..., Any])

# Numba's cache watches only a kernel's own file, not the steps that it takes from others. Cache
# files are named after the function, so a digest of them all in the name keeps stale code out.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_EDITION = f"_{crc32(b''.join(source.read_bytes() for source in _SOURCES)):08x}"


step = register_jitable(error_model="numpy", forceinline=True)
"""A named step of a kernel, which is inlined there."""


def kernel(function: F) -> F:
    """A compiled function for Python to call. What kernels share must be a `step`."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except (EOFError, UnpicklingError):  # A cache file was cut short, as by a full disk.
            for file in Path(compiled.stats.cache_path).glob(f"*.{function.__qualname__}-*"):
                file.unlink(missing_ok=True)
            return compiled(*arguments)
        except OSError:  # It could not be saved, but it has been compiled.
            return compiled(*arguments)

    function.__qualname__ += _EDITION
    try:
        compiled = numba.njit(function, error_model="numpy", nogil=True, cache=True)
    except RuntimeError:  # Neither the install nor the home folder is writable.
        compiled = numba.njit(function, error_model="numpy", nogil=True)
        _compiling.note = (
            "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
        )
    _compiling.kernels.append(compiled)
    return cast(F, run)


@intrinsic
def borrowed(typing: Any, arguments: Any) -> Any:
    """A kernel's arguments, with arrays that count no references, since its caller holds them.

    The counts are atomic, and in a kernel of many small steps they take nearly half the time.
    """

    def disowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, numba.types.Array):
            at = context.data_model_manager[kind].get_field_position("meminfo")
            return builder.insert_value(value, value.type.elements[at](None), at)
        for at, member in enumerate(kind if isinstance(kind, numba.types.BaseTuple) else ()):
            inner = disowned(context, builder, member, builder.extract_value(value, at))
            value = builder.insert_value(value, inner, at)
        return value

    return arguments(arguments), lambda context, builder, _, args: disowned(
        context, builder, arguments, args[0]
    )


class _Compiling(event.Listener):
    """Says once why this run is slower than the next will be, and times the delay.

    It hears of all that Numba compiles in this process, and heeds only `kernels`.
    """

    note = "Compiling kernels for this processor. This happens once; later runs are faster."
    seconds = 0.0

    def __init__(self) -> None:
        self.kernels: list[Any] = []

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.kernels:
            self.started = time.monotonic()
            if not self.seconds:
                notes.info(self.note)

    def on_end(self, compiling: Any) -> None:
        if compiling.data["dispatcher"] in self.kernels:
            self.seconds += time.monotonic() - self.started


_compiling = _Compiling()
event.register("numba:compile", _compiling)


def working_clock() -> float:
    """Seconds on a clock that stands still while kernels are compiled."""
    return time.monotonic() - _compiling.seconds
