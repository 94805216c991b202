"""Parameters and printing that several commands share."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import Parameter

from cutline.tables.options import ReadOptions

Data = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help="A CSV, Parquet or xlsx file, a folder or quoted pattern, or - for standard input.",
    ),
]
RuleFile = Annotated[Path, Parameter(help="A file that `cutline fit -o` saved.")]
Output = Annotated[Path | None, Parameter(alias="-o")]
Report = Annotated[Path | None, Parameter(help="Write one HTML page for a reviewer.")]
Json = Annotated[bool, Parameter(help="Print one JSON object in place of the screen.")]
# For `predict`, which starts faster without the modules that `flags.py` imports.
Reading = Annotated[
    ReadOptions, Parameter(name="*", group="Reading files", negative_bool="no-", negative=None)
]

AS_DETECTED = ReadOptions()


def print_json(result: object) -> None:
    print_text(msgspec.json.format(msgspec.json.encode(result)).decode())


def print_text(text: object) -> None:
    """In UTF-8 when piped, whatever the locale, so that names in any script survive."""
    encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
    sys.stdout.buffer.write(f"{text}\n".encode(encoding, "backslashreplace"))
