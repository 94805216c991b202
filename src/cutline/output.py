"""Write a file completely or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cutline.errors import CutlineError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of `path` only if the block ends without an error."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            with open(path, "wb") as device:  # A pipe or /dev/null must not be replaced.
                yield device
        else:
            yield from _draft(Path(path).resolve())
    except OSError as error:
        raise CutlineError(f"Cannot write {path}: {error.strerror or error}.") from error


def _draft(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".cutline-{secrets.token_hex(6)}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
