"""The command that repeats a job."""

import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from cutline.arguments import as_list

_FILES = {"test": "TABLE", "spec": "SPEC"}
"""The flags that name a file, and what stands for one that Python gave as an object."""


def command_line(name: str, files: Sequence[Any], named: Mapping[str, Any], *options: Any) -> str:
    """The command for these flags by name, and these dataclasses of more.

    A page gets passed around, so no path shows.
    """
    flags = {key: value for key, value in named.items() if value is not None and value is not False}
    for group in options:
        given = ((field, getattr(group, field.name)) for field in fields(group))
        flags |= {f.name: own for f, own in given if own is not None and not _is(own, f.default)}
    words = (word for key, value in flags.items() for word in _words(key, value))
    return shlex.join(["cutline", name, *(_file_name(file, "TABLE") for file in files), *words])


def _is(value: object, default: object) -> bool:
    return isinstance(value, type(default)) and value == default


def _words(key: str, value: Any) -> Iterator[str]:
    flag = key.replace("_", "-")
    if key in _FILES:
        yield from (f"--{flag}", _file_name(value, _FILES[key]))
    elif isinstance(value, bool) and key not in ("accept", "reject", "flag"):
        yield f"--{flag}" if value else f"--no-{flag}"
    elif key == "scale" and not isinstance(value, str):
        yield from ("--scale", ":".join(as_list(value)))
    else:
        yield from (word for item in as_list(value) for word in (f"--{flag}", item))


def _file_name(data: Any, otherwise: str) -> str:
    if not isinstance(data, str | os.PathLike):
        return otherwise
    return os.path.basename(data) or os.fspath(data)
