"""Which files a table is read from, and whether they have changed."""

import glob
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from cutline.errors import CutlineError

_TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx"}


def _is_table(relative: Path) -> bool:
    is_hidden = any(step.startswith((".", "_", "~$")) for step in relative.parts)
    return relative.suffix.lower() in _TABLE_SUFFIXES and not is_hidden


def table_files(name: str) -> list[Path]:
    """The file itself, or the tables in a folder or matching a pattern, in sorted order."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        found = [file for file in path.rglob("*") if _is_table(file.relative_to(path))]
    elif path.exists() or not any(sign in name for sign in "*?["):
        return [path]
    else:
        found = [Path(match) for match in glob.glob(str(path), recursive=True)]
    return sorted(filter(Path.is_file, found), key=str)


def watch(files: Collection[Path]) -> Callable[[], None]:
    """A check that raises once any of the files is not as it is now."""
    first = {path: _stamp(path) for path in files}

    def check() -> None:
        if changed := [path for path in files if _stamp(path) != first[path]]:
            raise CutlineError(
                f"{min(changed)} changed while it was being read. "
                "Run this again once nothing is writing to it, or on a copy."
            )

    return check


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """A file's size and times. A writer can put back the time of writing, but not of change."""
    with suppress(OSError):
        if path.is_file():
            with open(path, "rb", buffering=0) as file:  # Until it is opened, NFS gives old times.
                status = os.fstat(file.fileno())
            return status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None
