"""Parameters and printing that several commands share."""

import os
import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from cutline.errors import CutlineError
from cutline.tables.file_format import FileFormat

Data = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A CSV, Parquet or xlsx file, a folder or quoted pattern, or - for standard input.",
    ),
]
RuleFile = Annotated[Path, Parameter(help="A file that `cutline fit -o` saved.")]
Json = Annotated[bool, Parameter(help="Print one JSON object in place of the screen.")]
Reading = Annotated[
    FileFormat, Parameter(name="*", group="Reading files", negative_bool="no-", negative=None)
]

AS_DETECTED = FileFormat()


def print_json(result: object) -> None:
    print_text(msgspec.json.format(msgspec.json.encode(result)).decode())


def print_text(text: object) -> None:
    """In UTF-8 when piped, whatever the locale, so that names in any script survive."""
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    sys.stdout.buffer.write(f"{text}\n".encode(encoding, "backslashreplace"))


def check_outputs(outputs: list[Path | None], inputs: list[object]) -> None:
    """Before any work: refuse to write over an input, or where no file can be."""
    taken = {os.path.realpath(str(path)) for path in inputs if path is not None}
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise CutlineError(f"Writing {path} would replace another file of this command.")
        if path.is_dir() or not path.parent.is_dir():
            raise CutlineError(f"Cannot write {path}: name a file in a folder that exists.")
        taken.add(os.path.realpath(path))
