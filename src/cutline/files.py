"""Which files a table is read from, and whether they have changed."""

import glob
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from cutline.errors import CutlineError

_TABLE_SUFFIXES = {".csv", ".tsv", ".gz", ".parquet", ".pq", ".xlsx"}
_PLAN_HEADER_BYTES = 79


def _is_table(relative: Path) -> bool:
    is_hidden = any(step.startswith((".", "_", "~$")) for step in relative.parts)
    return relative.suffix.lower() in _TABLE_SUFFIXES and not is_hidden


def table_files(name: str, is_table: Callable[[Path], bool] = _is_table) -> list[Path]:
    """The file itself, or the tables in a folder or matching a pattern, in sorted order."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        found = [file for file in path.rglob("*") if is_table(file.relative_to(path))]
    elif path.exists() or not any(sign in name for sign in "*?["):
        return [path]
    else:
        found = [Path(match) for match in glob.glob(str(path), recursive=True)]
    return sorted(filter(Path.is_file, found), key=str)


def scanned_names(frame: Any) -> list[str]:
    """The paths, patterns and URLs that a Polars lazy frame scans, if it is one and will tell."""
    polars = sys.modules.get("polars")
    if polars is not None and isinstance(frame, polars.LazyFrame):
        with suppress(polars.exceptions.PolarsError, msgspec.DecodeError, OSError, ImportError):
            # `explain` cuts a list of files short, but it spares serializing rows held in memory.
            if re.search(r"SCAN \[(?!\d+ in-mem)", frame.explain(optimized=False)):
                plan = memoryview(frame.serialize())[_PLAN_HEADER_BYTES:]
                return list(_names_in(msgspec.msgpack.decode(plan)))
    return []


def _names_in(node: Any) -> Iterator[str]:
    match node:
        case {"sources": {"Paths": paths}}:
            yield from (path["inner"] for path in paths if "inner" in path)
        case dict() | list():
            for child in node.values() if isinstance(node, dict) else node:
                yield from _names_in(child)


def scanned_files(names: Iterable[str]) -> list[Path]:
    """The files at these names. Polars takes all that a folder holds, whatever their endings."""
    return [file for name in names for file in table_files(name, lambda _: True)]


def watch(files: Callable[[], Iterable[Path]]) -> Callable[[], None]:
    """A check that raises once any of the files is not as it is now, or they are other files."""
    first = {path: _stamp(path) for path in files()}

    def check() -> None:
        now = {path: _stamp(path) for path in files()}
        if changed := first.items() ^ now.items():
            raise CutlineError(
                f"{min(path for path, _ in changed)} changed while it was being read. "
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
