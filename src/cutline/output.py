"""Write a file completely or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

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


def check_outputs(outputs: Iterable[Any], inputs: Iterable[Any]) -> None:
    """Before any work: refuse to write over an input, or where no file can be."""
    taken = {os.path.realpath(path) for path in inputs if isinstance(path, str | os.PathLike)}
    for path in (Path(output) for output in outputs if output is not None):
        if os.path.realpath(path) in taken and (path.is_file() or not path.exists()):
            raise CutlineError(f"Writing {path} would replace another file of this command.")
        if path.is_dir() or not path.parent.is_dir():
            raise CutlineError(f"Cannot write {path}: name a file in a folder that exists.")
        taken.add(os.path.realpath(path))
