"""Write a file completely or not at all, and never over an input."""

import os
import secrets
import shutil
import stat
import sys
import tempfile
import unicodedata
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from cutline.errors import CutlineError
from cutline.files import table_files

PathLike = str | os.PathLike[str]

_SPOOLED_IN_MEMORY = 2**24
_MOST_LINKS = 40


def destination(path: PathLike | None) -> AbstractContextManager[BinaryIO]:
    """A file to write to, as `replacing` gives it, or standard output if `path` is None."""
    return _spooled(sys.stdout.buffer) if path is None else replacing(path)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft that reaches `path` only if the block ends without an error.

    It takes the place of a file. To a pipe, a device or an open stream it is added.
    """
    target = Path(os.path.expanduser(path))
    try:
        number = _descriptor(target)
        if number is None and (target.is_file() or not target.exists()):
            yield from _draft(Path(os.path.realpath(target)))
        else:
            with (
                open(target if number is None else os.dup(number), "wb") as stream,
                _spooled(stream) as spool,
            ):
                yield spool
    except OSError as error:
        raise CutlineError(f"Cannot write {path}: {error.strerror or error}.") from error


def _descriptor(path: Path) -> int | None:
    """The stream of this process that a name like /dev/stdout stands for.

    To open the name itself would open the file behind the stream afresh, and empty it.
    """
    folders = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/thread-self/fd")}
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in folders:
            return int(path.name)
        if path.is_symlink():
            path = path.parent / path.readlink()
    return None


@contextmanager
def _spooled(stream: BinaryIO) -> Iterator[BinaryIO]:
    with tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY) as spool:
        yield cast(BinaryIO, spool)
        spool.seek(0)
        sys.stdout.flush()  # What was printed earlier comes first, if the stream is the same.
        shutil.copyfileobj(spool, stream)
        stream.flush()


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


def check_outputs(outputs: Iterable[Any], inputs: Collection[Any]) -> None:
    """Before any work: refuse to write over an input or another output, or where no file can be.

    An input is a path, a pattern, a folder, "-", a frame or None.
    """
    paths = [Path(os.path.expanduser(output)) for output in outputs if output is not None]
    if not paths:
        return
    taken = {_identity(file) for data in inputs for file in _files_behind(data)} - {None}
    for path in paths:
        real = Path(os.path.realpath(path))
        if path.is_dir() or not (path.exists() or real.parent.is_dir()):
            raise CutlineError(f"Cannot write {path}: name a file in a folder that exists.")
        identity = _identity(path) if path.exists() else _place(real)
        if identity in taken:
            raise CutlineError(
                f"Writing {path} would replace another file of this command. Choose another name."
            )
        if any(hasattr(type(data), "sink_parquet") for data in inputs) and _may_be_table(path):
            raise CutlineError(
                f"Writing {path} would replace a file that the lazy frame may be reading. "
                "Choose another name, or remove the file first."
            )
        taken |= {identity} - {None}


def _may_be_table(path: Path) -> bool:
    """Whether it has content and is named unlike a rule or a report.

    Polars does not tell which files a lazy frame scans, so it could be any of these.
    """
    is_ours = path.resolve().suffix.lower() in (".json", ".html", ".htm")
    return path.is_file() and path.stat().st_size > 0 and not is_ours


def _files_behind(data: Any) -> Iterable[Path | int]:
    if not isinstance(data, str | os.PathLike):
        return []
    if os.fspath(data) != "-":
        return table_files(os.fspath(data))
    with suppress(AttributeError, OSError, ValueError):  # It may be closed, or no real stream.
        return [sys.stdin.fileno()]
    return []


def _identity(file: Path | int) -> Hashable:
    """What all names of one file share. None for a pipe or a device, which has nothing to lose."""
    with suppress(OSError):
        if stat.S_ISREG((status := os.stat(file)).st_mode):
            return status.st_dev, status.st_ino
    return None


def _place(path: Path) -> Hashable:
    """An identity for a file yet to be made. Many file systems take `R` and `r` for one name."""
    folder = path.parent.stat()
    return folder.st_dev, folder.st_ino, unicodedata.normalize("NFD", path.name).casefold()
