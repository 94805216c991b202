"""Typed cells of a run of rows: floats with NaN for missing, or dictionary-coded text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from cutline.blocks import row_ranges
from cutline.tables.cells.text import fold
from cutline.tables.hashing import mix_in, splitmix, text_hashes

MOST_UNCUT_WIDTH = 16
"""Up to this many numbers for each row, a whole chunk's are small enough to hold."""

_NOISY_BITS = np.uint64(12)
"""Other tools may round a decimal differently in its last bits, and it is still the same row."""


class BadRow(Exception):
    """Its arguments are a row's position in the table and what is wrong with the row."""


@dataclass(frozen=True)
class Text:
    """Row i holds values[codes[i]]. Values are as spelt, or empty for a gap, and may repeat."""

    codes: np.ndarray
    values: list[str]

    @cached_property
    def hashes(self) -> np.ndarray:
        """Per row. Equal where the values' `fold` is, and 0 where they are missing."""
        return text_hashes(self.values).take(self.codes)

    def map(self, function: Callable[[str], Any], dtype: Any) -> np.ndarray:
        """Per row, a function of its value's `fold`, computed once per value."""
        keys = map(fold, self.values)
        return np.fromiter(map(function, keys), dtype, len(self.values)).take(self.codes)

    def take(self, rows: np.ndarray) -> "Text":
        codes = self.codes.take(rows)
        used = np.bincount(codes, minlength=len(self.values)) > 0
        renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
        return Text(renumbered.take(codes), list(compress(self.values, used.tolist())))

    @classmethod
    def joined(cls, texts: Sequence["Text"]) -> "Text":
        index: dict[str, int] = {}
        codes = [
            np.array([index.setdefault(v, len(index)) for v in text.values], np.int32)[text.codes]
            for text in texts
        ]
        return cls(np.concatenate(codes), list(index))


@dataclass(frozen=True)
class Chunk:
    numbers: dict[str, np.ndarray]
    texts: dict[str, Text]
    row_numbers: np.ndarray
    """Each row's position in the whole table, from 0."""
    gapless: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Numeric columns that are known to have no missing value, and a range that holds them."""

    def __len__(self) -> int:
        return len(self.row_numbers)

    def take(self, rows: np.ndarray) -> "Chunk":
        """The rows at these positions."""
        numbers = {name: cells.take(rows) for name, cells in self.numbers.items()}
        texts = {name: cells.take(rows) for name, cells in self.texts.items()}
        return Chunk(numbers, texts, self.row_numbers.take(rows), self.gapless)

    def cut(self, width: int) -> Iterator[tuple[slice, "Chunk"]]:
        """In runs that are short enough to hold this many numbers for each row."""
        if width <= MOST_UNCUT_WIDTH:
            yield slice(0, len(self)), self
            return
        for run in row_ranges(len(self), width):
            yield run, self.take(np.arange(run.start, run.stop))

    def only(self, names: Sequence[str]) -> "Chunk":
        numbers = {name: self.numbers[name] for name in names if name in self.numbers}
        texts = {name: self.texts[name] for name in names if name in self.texts}
        return Chunk(numbers, texts, self.row_numbers, self.gapless)

    def column(self, name: str) -> "Chunk":
        """One column's cells and what is known of them, for `include`."""
        known = {name: self.gapless[name]} if name in self.gapless else {}
        return replace(self.only([name]), row_numbers=np.zeros(0, np.intp), gapless=known)

    def include(self, other: "Chunk") -> None:
        """Add other columns of the same rows."""
        self.numbers.update(other.numbers)
        self.texts.update(other.texts)
        self.gapless.update(other.gapless)

    def has_gaps(self, name: str) -> bool:
        return name not in self.gapless and bool(self.is_missing(name).any())

    def is_within(self, name: str, low: float, high: float) -> bool:
        """Whether a numeric column is known, without a look, to lie in this range."""
        least, largest = self.gapless.get(name, (-np.inf, np.inf))
        return low <= least and largest <= high

    def is_missing(self, name: str) -> np.ndarray:
        if name in self.numbers:
            return np.isnan(self.numbers[name])
        return self.texts[name].hashes == 0

    def cell_keys(self, name: str) -> np.ndarray:
        """A whole number per row, equal where the cells are."""
        if name in self.texts:
            return self.texts[name].hashes
        bits = (self.numbers[name] + 0.0).view(np.uint64)  # Adding 0 turns -0 into 0.
        bits >>= _NOISY_BITS
        return bits

    def row_hashes(self, names: Sequence[str]) -> np.ndarray:
        """Per row, a hash of the named cells."""
        hashes = np.zeros(len(self), np.uint64)
        for name in names:
            mix_in(hashes, self.cell_keys(name))
        return splitmix(hashes, 0)

    def refuse(self, bad: np.ndarray, name: str, fault: str) -> None:
        """Raise `BadRow` for the first row of this mask, quoting its cell in the named column."""
        if bad.any():
            at = bad.argmax()
            text = self.texts.get(name)
            cell = text.values[text.codes[at]] if text else float(self.numbers[name][at])
            quoted = "The gap" if self.is_missing(name)[at] else repr(cell)
            raise BadRow(int(self.row_numbers[at]), f"{quoted} in column {name!r} {fault}")

    @classmethod
    def joined(cls, chunks: Sequence["Chunk"]) -> "Chunk":
        first = chunks[0]
        if len(chunks) == 1:
            return first
        numbers = {n: np.concatenate([c.numbers[n] for c in chunks]) for n in first.numbers}
        texts = {n: Text.joined([c.texts[n] for c in chunks]) for n in first.texts}
        gapless = {
            name: (min(c.gapless[name][0] for c in chunks), max(c.gapless[name][1] for c in chunks))
            for name in set(first.gapless).intersection(*(chunk.gapless for chunk in chunks))
        }
        return cls(numbers, texts, np.concatenate([c.row_numbers for c in chunks]), gapless)
