"""Which files a table is read from, and whether they have changed."""

import glob
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path, PurePath

from cutline.errors import CutlineError

_TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx", ".xls", ".xlsb", ".ods"}
_TABLE_SUFFIXES |= {".bz2", ".xz", ".arff", ".sas7bdat"}


def is_hidden(relative: PurePath) -> bool:
    """Whether a path has a part that marks it as hidden or temporary.

    Spark hides its own files by an underscore. A folder such as `_day=1` is a partition.
    """
    return any(step.startswith((".", "_", "~$")) and "=" not in step for step in relative.parts)


def is_table(relative: PurePath) -> bool:
    return relative.suffix.lower() in _TABLE_SUFFIXES and not is_hidden(relative)


def table_files(name: str) -> list[Path]:
    """The file itself, or the tables in a folder or matching a pattern, in sorted order."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        found = [file for file in path.rglob("*") if is_table(file.relative_to(path))]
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
