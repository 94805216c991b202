"""Raw cells to the arrays of a chunk, strictly: a cell that does not fit its type is named."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from cutline.errors import CutlineError
from cutline.tables.cells.dates import SECONDS_PER_DAY, with_iso_dates_parsed
from cutline.tables.cells.floats import short_decimals
from cutline.tables.cells.numbers import plain_numbers
from cutline.tables.cells.readings import readings
from cutline.tables.cells.text import BLANKS, fold, number_text, one_spelling
from cutline.tables.chunk import Text
from cutline.tables.columns import Column

_PLAIN_TYPES = frozenset([pl.Float64, pl.Int64, pl.Int32])
_FIRST_ROWS = 512
_CODE_BITS = 40
"""Whole numbers of this size are compared in full by `Chunk.cell_keys`."""
_MAYBE_NUMBER, _PLAIN_INTEGER = r"(?i)^[\W\d_einfaty]*$", r"^-?[1-9][0-9]*$"
_REMEDY = (
    "Mend the cell, give it to --missing, or fit with this column under --categorical or --ignore."
)


@dataclass
class BadCell(Exception):
    row: int
    fault: str


def _distinct(cells: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """Codes and distinct values, with null as the empty string."""
    cells = cells.fill_null("") if cells.has_nulls() else cells
    # The first rows usually show every value, which spares hashing the column twice.
    values = pl.Series(list(dict.fromkeys(cells.head(_FIRST_ROWS).to_list())), dtype=pl.String)
    codes = cells.cast(pl.Enum(values), strict=False)
    if codes.has_nulls():
        values.append(cells.filter(codes.is_null()).unique(maintain_order=True))
        codes = cells.cast(pl.Enum(values))
    return codes.to_physical().to_numpy().astype(np.int32), values


def has_text_form(cells: pl.Series) -> bool:
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration))


def as_text(cells: pl.Series) -> pl.Series:
    if not has_text_form(cells):
        raise CutlineError(f"Column {cells.name!r} holds {cells.dtype}. Give it to --ignore.")
    return cells if cells.dtype == pl.String else cells.cast(pl.String)


def _gaps_among(
    values: Sequence[str], words: Collection[str], numbers: Collection[float]
) -> list[int]:
    """The places of the trimmed values that are one of these words or numbers."""
    longest, spelt = max(map(len, words)), set(map(number_text, numbers))
    return [
        at
        for at, value in enumerate(values)
        if (len(value) <= longest and fold(value) in words)
        or (spelt and one_spelling(value) in spelt)
    ]


def without_missing(cells: pl.Series, words: tuple[str, ...]) -> pl.Series:
    """The cells, with nulls for the user's own words for missing."""
    if not (words and (cells.dtype == pl.String or cells.dtype.is_numeric())):
        return cells
    numbers = Column(cells.name, "number", missing=words).missing_numbers
    floats = cells.cast(pl.Float64, strict=False)
    is_gap = floats.is_in(list(numbers)).fill_null(False)
    if cells.dtype == pl.String:
        others = cells.filter(floats.is_null()).drop_nulls().unique().to_list()
        gaps = _gaps_among([own.strip(BLANKS) for own in others], words, numbers)
        is_gap |= cells.is_in([others[at] for at in gaps]).fill_null(False) if gaps else False
    return cells.zip_with(~is_gap, cells.clear(len(cells)))


def to_text(cells: pl.Series, column: Column) -> Text:
    codes, distinct = _distinct(as_text(cells))
    values = [value.strip(BLANKS) for value in distinct.to_list()]
    gaps = _gaps_among(values, column.missing_words, column.missing_numbers)
    if (column.coded or cells.dtype.is_float()) and not cells.dtype.is_integer():
        respelt = distinct.str.contains(_MAYBE_NUMBER) & ~distinct.str.contains(_PLAIN_INTEGER)
        for at in respelt.arg_true():
            values[at] = one_spelling(values[at])
    for at in gaps:
        values[at] = ""
    return Text(codes, values)


def to_codes(cells: pl.Series) -> np.ndarray:
    """Numbers that are equal where cells of any kind are: their own, or else a hash of the text."""
    if not has_text_form(cells):
        return np.full(len(cells), np.nan)
    cells = cells if cells.dtype.is_numeric() else as_text(cells).str.strip_chars(BLANKS)
    codes = cells.cast(pl.Float64, strict=False).to_numpy()
    if len(words := np.flatnonzero(~(np.abs(codes) < 2**_CODE_BITS))):
        hashes = to_text(cells.gather(words), Column(cells.name, "category", coded=True)).hashes
        codes = codes.copy()
        codes[words] = np.where(hashes, hashes >> np.uint64(64 - _CODE_BITS), np.nan)
    return codes


def to_numbers(cells: pl.Series, column: Column) -> np.ndarray:
    """Numbers, dates as days since 1970, and lengths and times of day in days."""
    numbers = _as_numbers(without_missing(cells, column.missing or ()), column)
    codes = column.missing_numbers
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def _as_numbers(cells: pl.Series, column: Column) -> np.ndarray:
    if column.kind == "date":
        return _to_seconds(cells, column) / SECONDS_PER_DAY
    kind = type(cells.dtype)
    if kind in _PLAIN_TYPES:
        return cells.to_numpy().astype(np.float64, copy=False)
    if kind is pl.Float32:
        return short_decimals(cells)
    if kind in (pl.Duration, pl.Time):
        microseconds = cells.cast(pl.Duration("us")).dt.total_microseconds()
        return microseconds.cast(pl.Float64).to_numpy() / 1e6 / SECONDS_PER_DAY
    if kind.is_numeric() or kind is pl.Boolean:
        return cells.cast(pl.Float64).to_numpy()
    return _parsed(as_text(cells), column.style or ".", "number")


def extent(numbers: np.ndarray) -> tuple[float, float] | None:
    """The least and the largest, or None if any is missing. An infinite one is a `BadCell`."""
    low, high = float(numbers.min(initial=np.inf)), float(numbers.max(initial=-np.inf))
    if -np.inf < low <= high < np.inf:
        return low, high
    if (infinite := np.isinf(numbers)).any():
        raise BadCell(int(infinite.argmax()), "is infinite. Mend or empty the cell.")
    return None


def _to_seconds(cells: pl.Series, column: Column) -> np.ndarray:
    cells = with_iso_dates_parsed(cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return (cells.dt.epoch("ms") // 1000).cast(pl.Float64).to_numpy()
    return _parsed(as_text(cells), column.style or "dmy", "date")


def _parsed(cells: pl.Series, style: str, kind: str) -> np.ndarray:
    if kind == "number":
        plain = plain_numbers(cells, style)
        if plain.null_count() == cells.null_count():
            return plain.to_numpy()
        numbers, rest = plain.to_numpy(writable=True), plain.is_null().arg_true().to_numpy()
    else:
        numbers, rest = np.empty(len(cells)), np.arange(len(cells))
    codes, values = _distinct(cells.gather(rest))
    read = readings(values, (style,))
    stray = (read[style].is_null() & ~read["missing"]).to_numpy()
    if stray.any():
        fault = f"is not a {kind} like the rest of the column. {_REMEDY}"
        raise BadCell(int(rest[stray[codes].argmax()]), fault)
    numbers[rest] = read[style].to_numpy().take(codes)
    return numbers
