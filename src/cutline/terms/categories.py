"""A column of text, in groups of its values."""

from collections.abc import Sequence

import numpy as np

from cutline.tables.cells.text import category_key
from cutline.terms.base import Kinds, OfOneColumn
from cutline.terms.expressions import Expression, LookUp


class Categories(OfOneColumn, frozen=True, tag="categories"):
    """Level k is for the values in groups[k]. The empty string there stands for missing."""

    has_levels = True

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
