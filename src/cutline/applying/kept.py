"""Columns that are copied from a file of text: numbers as numbers, and keys as they are written."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from cutline.blocks.spill import Spill, Spilled
from cutline.files import table_files
from cutline.tables.cells.text import BLANKS, MISSING
from cutline.tables.formats.kinds import kind_of_file

_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
"""With a leading zero or a plus, or with more digits than a sheet keeps, it is a key."""
_NUMBER = rf"{_WHOLE}(\.[0-9]+)?([eE][+-][0-9]{{1,2}})?"
_DIGITS_OF_A_FLOAT = 17
_TYPES = pl.Null, pl.Int64, pl.Float64, pl.String
"""Each holds all that those before it hold."""


def is_untyped(data: Any) -> bool:
    """Whether it names files of text. A pipe counts as one, since it can be read only once."""
    if not isinstance(data, str | os.PathLike):
        return False
    return not any(map(_is_typed, table_files(os.fspath(data))))


def _is_typed(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return kind_of_file(file.read(2**12)) not in ("text", "gzip", "bzip2", "xz")


def with_numbers(frames: Iterable[pl.DataFrame], last: int) -> Iterator[pl.DataFrame]:
    """The frames, with those of their `last` columns typed that hold only plain numbers.

    Any row may show that a column does not, so the frames wait on disk until all are seen.
    """
    spill, parts, widest = Spill(), list[Spilled](), dict[str, int]()
    for frame in frames:
        parts.append(spill.put(frame))
        for cells in frame.get_columns()[-last:]:
            widest[cells.name] = max(widest.get(cells.name, 0), _TYPES.index(_type_of(cells)))
    types = {name: _TYPES[at] for name, at in widest.items() if _TYPES[at].is_numeric()}
    for frame in map(Spilled.load, parts):
        yield pl.DataFrame(
            [_filled(own).cast(types[own.name]) if own.name in types else own for own in frame]
        )


def _filled(cells: pl.Series) -> pl.Series:
    """Without blanks, and null where missing."""
    text = cells.cast(pl.String).str.strip_chars(BLANKS)
    return text.set(text.str.to_lowercase().is_in(MISSING).fill_null(False), None)


def _type_of(cells: pl.Series) -> type[pl.DataType]:
    if not len(text := _filled(cells).drop_nulls()):
        return pl.Null
    if text.str.contains(f"^{_WHOLE}$").all():
        return pl.Int64
    digits = text.str.replace_all(r"[eE].*|[-.]", "").str.strip_chars("0").str.len_bytes()
    is_plain = text.str.contains(f"^{_NUMBER}$") & (digits <= _DIGITS_OF_A_FLOAT)
    return pl.Float64 if is_plain.all() else pl.String
