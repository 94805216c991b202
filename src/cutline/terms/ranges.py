"""A numeric column cut into ranges."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from cutline.figures import cell
from cutline.terms.base import GAP_COUNTS_AS, Kinds, OfOneColumn, Remark
from cutline.terms.expressions import Expression, Steps


class Ranges(OfOneColumn, frozen=True, tag="ranges"):
    """Level k is for values over cuts[k - 1] and up to cuts[k], that one included."""

    has_levels = True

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

    def lowered(self, weights: np.ndarray) -> Expression:
        return Steps(self.column, self.cuts, self.missing, weights)

    def merged(self, groups: Sequence[int]) -> "Ranges":
        """The term in which level k has become level groups[k]."""
        cuts = tuple(cut for k, cut in enumerate(self.cuts) if groups[k] != groups[k + 1])
        return Ranges(self.column, cuts, groups[self.missing])

    def conditions(self, kinds: Kinds) -> list[str]:
        cuts = [cell(cut, kinds[self.column]) for cut in self.cuts]
        over = "after" if kinds[self.column] == "date" else "over"
        lows, highs = ["", *(f"{over} {c}" for c in cuts)], [*(f"up to {c}" for c in cuts), ""]
        names = [f"{a} {b}".strip() or "any value" for a, b in zip(lows, highs, strict=True)]
        return [*names, "(missing)"][: self.width]

    def remarks(self, kinds: Kinds) -> Iterator[Remark]:
        if not self.has_line_for_gaps:
            yield GAP_COUNTS_AS, self.column, self.conditions(kinds)[self.missing]
