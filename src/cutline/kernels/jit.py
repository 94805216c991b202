"""How every kernel is compiled: on first use, without the GIL, and cached where possible."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

from cutline.progress import notes

F = TypeVar("F", bound=Callable[..., Any])


def _compiler(**options: Any) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
        dispatcher = compiled(function)
        try:
            dispatcher.enable_caching()
        except RuntimeError:
            _CompileNote.can_cache = False  # Neither the install nor the home folder is writable.
        return dispatcher

    return decorate


kernel = _compiler(fastmath=False)
"""Floating-point operations run exactly as written."""

step = _compiler(fastmath=False, forceinline=True, no_cpython_wrapper=True)
"""A named step of a kernel: inlined there, and not callable from Python."""


class _CompileNote(event.Listener):
    """Say once why this run is slower than the next will be."""

    can_cache = True
    said = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("cutline.")
        if ours and not self.said:
            self.said = True
            notes.info(
                "Compiling kernels for this processor. This happens once; later runs are faster."
                if self.can_cache
                else "Compiling kernels. Set NUMBA_CACHE_DIR to a writable folder to keep them."
            )

    def on_end(self, compiling: Any) -> None:
        """Numba requires this method; there is nothing to say at the end."""


event.register("numba:compile", _CompileNote())
