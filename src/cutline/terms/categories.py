"""A column of text, in groups of its values."""

import re
from collections.abc import Sequence

import numpy as np

from cutline.tables.cells.text import BLANKS, fold
from cutline.terms.base import Kinds, OfOneColumn
from cutline.terms.expressions import Expression, LookUp

_WHOLE = re.compile(r"(0|-?[1-9][0-9]{0,14})(\.0)?")
_TRUTH_VALUES = ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y"), ("0", "1")
_TYPED_TRUTH = ("false", "f", "0"), ("true", "t", "1")
"""How databases spell a boolean column."""


class Categories(OfOneColumn, frozen=True, tag="categories"):
    """Level k is for the values in groups[k]. The empty string there stands for missing."""

    has_levels = True

    groups: tuple[tuple[str, ...], ...]
    other: int
    """The level of every value that no group names."""

    def __post_init__(self) -> None:
        if not 0 <= self.other < len(self.groups):
            raise ValueError("other values have no level")
        values = [value.strip(BLANKS).casefold() for group in self.groups for value in group]
        if len(set(values)) < len(values):
            raise ValueError("a category is listed twice")

    @property
    def width(self) -> int:
        return len(self.groups)

    def _named(self) -> dict[str, int]:
        return {fold(v): level for level, group in enumerate(self.groups) for v in group}

    def level_of(self) -> dict[str, int]:
        """Each value's level by its `fold`, and by the other spellings of typed columns."""
        named = self._named()
        keys, others = named.keys() - {""}, dict[str, int]()
        for key in filter(_WHOLE.fullmatch, named):
            digits = key.removesuffix(".0")
            others |= dict.fromkeys((digits, f"{digits}.0"), named[key])
        # A file may be read with its single quotes or without, by what else it holds.
        others |= {key[1:-1]: named[key] for key in named if re.fullmatch("'.+'", key)}
        for pair in _TRUTH_VALUES:
            for key, spellings in zip(pair, _TYPED_TRUTH, strict=True):
                if key in keys and keys <= set(pair):
                    others |= dict.fromkeys(spellings, named[key])
        return named | {key: level for key, level in others.items() if key not in named}

    def suits(self, kinds: Kinds) -> bool:
        return kinds.get(self.column) == "category"

    def lowered(self, weights: np.ndarray) -> Expression:
        return LookUp(self.column, self.level_of(), self.other, weights)

    def merged(self, groups: Sequence[int]) -> "Categories":
        """The term in which level k has become level groups[k]."""
        members: list[list[str]] = [[] for _ in range(max(groups) + 1)]
        for values, group in zip(self.groups, groups, strict=True):
            members[group] += values
        return Categories(self.column, tuple(map(tuple, members)), groups[self.other])

    def conditions(self, kinds: Kinds, weights: tuple[float, ...]) -> list[str]:
        groups = [[value or "(missing)" for value in group] for group in self.groups]
        groups[self.other].append("(any other)")
        return [", ".join(group) for group in groups]
