"""The kinds of term. A dense term gives each row a number; a coded one gives it a level."""

from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np

from cutline.tables.cells.text import category_key
from cutline.tables.chunk import Chunk
from cutline.terms.digits import digit_features


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A piece of the rule file."""


class Factor(Stored, frozen=True):
    """A numeric column less `centre`, with `fill` in place of missing values."""

    column: str
    fill: float
    centre: float = 0.0
    within: tuple[float, float] | None = None
    """A value outside this range counts as its nearer end."""

    def __post_init__(self) -> None:
        if self.within and self.within[0] > self.within[1]:
            raise ValueError("a range must rise")

    def values(self, chunk: Chunk) -> np.ndarray:
        cells = chunk.numbers[self.column]
        if chunk.has_gaps(self.column):
            cells = np.where(np.isnan(cells), self.fill, cells)
        if self.within and not chunk.is_within(self.column, *self.within):
            cells = cells.clip(*self.within)
        return cells - self.centre if self.centre else cells


class Product(Stored, frozen=True, tag_field="kind", tag="product"):
    """One factor, or several multiplied from left to right."""

    factors: tuple[Factor, ...]

    def __post_init__(self) -> None:
        if not self.factors:
            raise ValueError("a product needs a factor")

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for factor in self.factors))

    def values(self, chunk: Chunk) -> np.ndarray:
        values = self.factors[0].values(chunk)
        for factor in self.factors[1:]:
            values = values * factor.values(chunk)
        return values


class OfOneColumn(Stored, frozen=True):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)


class IsMissing(OfOneColumn, frozen=True, tag_field="kind", tag="missing"):
    """1 where a numeric column is missing, else 0."""

    @property
    def has_line_for_gaps(self) -> bool:
        return True

    def values(self, chunk: Chunk) -> np.ndarray:
        return chunk.is_missing(self.column).astype(float)


class DigitFeature(Stored, frozen=True, tag_field="kind", tag="digit"):
    """The intensity or symmetry of a square image, whose pixels are columns, row by row."""

    feature: Literal["intensity", "symmetry"]
    columns: tuple[str, ...]
    ink_range: tuple[float, float]

    def __post_init__(self) -> None:
        if not self.columns or self.side**2 != len(self.columns) or len(set(self.ink_range)) < 2:
            raise ValueError("an image needs a square number of pixels and a range of ink")

    @property
    def side(self) -> int:
        return round(len(self.columns) ** 0.5)

    def values(self, chunk: Chunk) -> np.ndarray:
        pixels = np.column_stack([chunk.numbers[name] for name in self.columns])
        pixels[np.isnan(pixels)] = self.ink_range[0]
        features = digit_features(pixels.reshape(-1, self.side, self.side), self.ink_range)
        return features[:, int(self.feature == "symmetry")]


class Ranges(OfOneColumn, frozen=True, tag_field="kind", tag="ranges"):
    """Level k is for values over cuts[k - 1] and up to cuts[k], that one included."""

    cuts: tuple[float, ...]
    missing: int
    """The level of missing values: one of the ranges, or one more after them."""

    def __post_init__(self) -> None:
        if any(a >= b for a, b in pairwise(self.cuts)):
            raise ValueError("cuts must rise")
        if not 0 <= self.missing <= len(self.cuts) + 1:
            raise ValueError("missing values have no level")

    @property
    def width(self) -> int:
        return max(len(self.cuts), self.missing) + 1

    @property
    def has_line_for_gaps(self) -> bool:
        return self.missing > len(self.cuts)

    def levels(self, chunk: Chunk) -> np.ndarray:
        cells = chunk.numbers[self.column]
        levels = np.zeros(len(cells), np.min_scalar_type(self.width))
        for cut in self.cuts:  # For so few cuts this is several times faster than a search.
            levels += (cells > cut).view(np.uint8)
        if self.column not in chunk.gapless:
            levels[np.isnan(cells)] = self.missing
        return levels


class Categories(OfOneColumn, frozen=True, tag_field="kind", tag="categories"):
    """Level k is for the values in groups[k]. The empty string there stands for missing."""

    groups: tuple[tuple[str, ...], ...]
    other: int
    """The level of every value that no group names."""

    def __post_init__(self) -> None:
        if not 0 <= self.other < len(self.groups):
            raise ValueError("other values have no level")
        if len(self.level_of()) < sum(map(len, self.groups)):
            raise ValueError("a category is listed twice")

    @property
    def width(self) -> int:
        return len(self.groups)

    def level_of(self) -> dict[str, int]:
        levels = {category_key(v): level for level, group in enumerate(self.groups) for v in group}
        if levels.keys() - {""} == {"false", "true"}:  # Some databases have only 0 and 1.
            levels |= {"0": levels["false"], "1": levels["true"]}
        return levels

    def levels(self, chunk: Chunk) -> np.ndarray:
        known = self.level_of()
        return chunk.texts[self.column].map(lambda key: known.get(key, self.other), np.int32)


Dense = Product | IsMissing | DigitFeature
Coded = Ranges | Categories
Term = Dense | Coded
