"""The bins in which a column's training rows are counted, and new rows are compared with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.rule.formula import Formula
from cutline.rule.training import Profile
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.terms.base import Kinds
from cutline.terms.categories import Categories
from cutline.terms.expressions import Steps
from cutline.terms.ranges import Ranges


@dataclass(frozen=True)
class Bins:
    """A level of the term for each bin. The last is for gaps."""

    term: Ranges | Categories
    outside: tuple[int, ...] = ()
    """The bins beyond the training range."""
    unseen: tuple[int, ...] = ()
    """The bin of the categories that the rule does not name."""

    @classmethod
    def of(cls, formula: Formula, name: str, profile: Profile) -> "Bins":
        for term in formula.categories:
            if term.column == name:
                return cls._of_categories(term, profile.values)
        if profile.within is None:
            return cls(Ranges(name, (), 1))
        low, high = profile.within
        inside = sorted({cut for cut in profile.cuts if low <= cut < high})
        cuts = (float(np.nextafter(low, -np.inf)), *inside, high)
        return cls(Ranges(name, cuts, len(cuts) + 1), outside=(0, len(cuts)))

    @classmethod
    def _of_categories(cls, term: Categories, common: Sequence[str]) -> "Bins":
        alone = {fold(value): value for value in common if fold(value)}
        named = (value for group in term.groups for value in group)
        rest = tuple(value for value in named if value and fold(value) not in alone)
        groups = (*((value,) for value in alone.values()), rest, (), ("",))
        return cls(Categories(term.column, groups, len(groups) - 2), unseen=(len(groups) - 2,))

    @property
    def width(self) -> int:
        return self.term.width

    def of_rows(self, chunk: Chunk) -> np.ndarray:
        node = self.term.lowered(np.arange(self.width))
        return node.levels(chunk) if isinstance(node, Steps) else node.evaluate(chunk)

    def names(self, kinds: Kinds) -> list[str]:
        names = self.term.conditions(kinds, ())
        if isinstance(self.term, Categories):
            names[-3] = "(other named values)"
        elif self.outside:
            names[0], names[-2] = "(below the training range)", "(above the training range)"
            names[1] = "up to " + names[1].rpartition("up to ")[2]
        return names
