"""Room on disk for what has been worked out once and does not fit in memory."""

import pickle
import tempfile
import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from cutline.errors import CutlineError

_BYTES_IN_MEMORY = 2**24


class Spill:
    """A temporary file that threads add to and read from.

    It has no name, so no other user can open it, and it is gone however the process ends.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._lock = threading.Lock()
        self.size = 0
        weakref.finalize(self, _close, self._file)

    def append(self, *buffers: Any) -> int:
        """Write these one after another, and return where the first starts."""
        with self._lock:
            start = self._file.seek(self.size)
            try:
                self.size += sum(map(self._file.write, buffers))
                self._file.flush()
            except OSError as error:
                raise CutlineError(
                    f"Cannot keep the rows in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room."
                ) from error
        return start

    def read(self, start: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(start)
            return self._file.read(size)

    def put(self, value: Any) -> "Spilled":
        """Store a value. Its arrays are written and read back without a copy."""
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
        buffers = [memoryview(rest), *(array.raw() for array in arrays)]
        return Spilled(self, self.append(*buffers), tuple(own.nbytes for own in buffers))


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # On a full disk it fails again to write what nobody will read.
        file.close()


@dataclass(frozen=True)
class Spilled:
    spill: Spill
    start: int
    sizes: tuple[int, ...]

    def load(self) -> Any:
        starts = (np.cumsum([0, *self.sizes[:-1]]) + self.start).tolist()
        rest, *arrays = map(self.spill.read, starts, self.sizes)
        return pickle.loads(rest, buffers=arrays)  # We wrote it, where nobody else can.
