"""A numeric column cut into ranges, with lines for its special codes."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from cutline.figures import cell
from cutline.tables.chunk import Chunk
from cutline.terms.base import GAP_COUNTS_AS, Kinds, OfOneColumn, Remark
from cutline.terms.expressions import (
    Add,
    Cell,
    Codes,
    Constant,
    Divide,
    Expression,
    Multiply,
    Steps,
)


class Ranges(OfOneColumn, frozen=True, tag="ranges"):
    """Level k is for values over cuts[k - 1] and up to cuts[k], that one included.

    After the ranges come the levels of the `codes`, and then perhaps one for missing values.
    """

    has_levels = True

    cuts: tuple[float, ...]
    missing: int
    """The level of missing values."""
    tops: tuple[float, ...] = ()
    """If any, the weight moves evenly from level k's at cuts[k] to the next one's at tops[k]."""
    codes: tuple[tuple[float, ...], ...] = ()
    """Groups of numbers that are no amounts."""
    blanks: tuple[float, ...] = ()
    """Codes that count as missing."""
    fill: float | None = None
    """The amount that a missing value counts as, if it counts as one."""

    def __post_init__(self) -> None:
        if any(a >= b for a, b in pairwise(self.cuts)):
            raise ValueError("cuts must rise")
        if not 0 <= self.missing <= len(self.cuts) + len(self.codes) + 1:
            raise ValueError("missing values have no level")
        if self.tops and not self._tops_fit():
            raise ValueError("a ramp must end within its range")
        if len(set(codes := [*self.blanks, *chain(*self.codes)])) < len(codes) or () in self.codes:
            raise ValueError("a code is listed twice, or a line has none")
        if self.fill is not None and self.missing != (k := np.searchsorted(self.cuts, self.fill)):
            raise ValueError(f'"fill" lies in level {k}, so "missing" must be {k}')

    def _tops_fit(self) -> bool:
        ends = zip(self.cuts, self.tops, (*self.cuts[1:], np.inf), strict=False)
        return len(self.tops) == len(self.cuts) and all(a <= top <= b for a, top, b in ends)

    @property
    def width(self) -> int:
        return max(len(self.cuts) + len(self.codes), self.missing) + 1

    @property
    def has_line_for_gaps(self) -> bool:
        return self.missing > len(self.cuts)

    @property
    def ramps(self) -> list[int]:
        """The cuts at which one starts."""
        return [k for k, top in enumerate(self.tops) if top > self.cuts[k]]

    @property
    def gives_its_weights(self) -> bool:
        return not self.ramps

    def values(self, chunk: Chunk) -> np.ndarray:
        return self._with_codes(np.arange(self.width), ramps=[]).evaluate(chunk)

    def lowered(self, weights: np.ndarray) -> Expression:
        return self._with_codes(weights, self.ramps)

    def _with_codes(self, weights: np.ndarray, ramps: list[int]) -> Expression:
        amounts = self._of_amounts(weights, ramps) if ramps else self._of_steps(weights)
        levels = enumerate(self.codes, len(self.cuts) + 1)
        cases = [(group, weights[..., [level]]) for level, group in levels]
        if self.blanks:
            gap = Chunk({self.column: np.array([np.nan])}, {}, np.arange(1))
            cases.append((self.blanks, amounts.evaluate(gap)))
        return Codes(self.column, tuple(cases), amounts) if cases else amounts

    def _of_steps(self, weights: np.ndarray) -> Expression:
        return Steps(self.column, self.cuts, self.missing, weights)

    def _of_amounts(self, weights: np.ndarray, ramps: list[int]) -> Expression:
        """What the steps give, plus each ramp's rise times the share of it that is climbed."""
        rises = np.zeros_like(weights[..., : len(self.cuts) + 1])
        rises[..., np.add(ramps, 1)] = np.diff(weights)[..., ramps]
        stepped = weights[..., : len(self.cuts) + 1] - rises.cumsum(axis=-1)
        steps = [k for k in range(len(self.cuts)) if k not in ramps]
        gap = (weights if self.fill is None else stepped)[..., [self.missing]]
        given = np.concatenate([stepped[..., [0, *(k + 1 for k in steps)]], gap], axis=-1)
        total: Expression = Steps(
            self.column, tuple(self.cuts[k] for k in steps), len(steps) + 1, given
        )
        for k in ramps:
            start, top = self.cuts[k], self.tops[k]
            held = Cell(self.column, start if self.fill is None else self.fill, (start, top))
            share = Divide(Add(held, Constant(-start)), Constant(top - start))
            total = Add(total, Multiply(Constant(rises[..., [k + 1]]), share))
        return total

    def conditions(self, kinds: Kinds, weights: tuple[float, ...]) -> list[str]:
        kind = kinds[self.column]
        cuts, over = [cell(cut, kind) for cut in self.cuts], "after" if kind == "date" else "over"
        lows, highs = ["", *(f"{over} {c}" for c in cuts)], [*(f"up to {c}" for c in cuts), ""]
        names = [f"{a} {b}".strip() or "any value" for a, b in zip(lows, highs, strict=True)]
        for k in self.ramps:
            way = "rising" if weights[k + 1] > weights[k] else "falling"
            is_whole_range = self.tops[k] in self.cuts
            until = "" if is_whole_range else f" until {cell(self.tops[k], kind)}"
            names[k + 1] += f", {way} evenly{until}"
        groups = [*(list(group) for group in self.codes), []]
        if self.has_line_for_gaps:
            groups[self.missing - len(names)] += [*self.blanks, np.nan]
        return names + [_listed(group) for group in groups if group]

    def remarks(self, kinds: Kinds, weights: tuple[float, ...]) -> Iterator[Remark]:
        if not self.has_line_for_gaps:
            line = self.conditions(kinds, weights)[self.missing]
            counts_as = line if self.fill is None else cell(self.fill, kinds[self.column])
            too = f" (so does {_listed(list(self.blanks))})" if self.blanks else ""
            yield GAP_COUNTS_AS, self.column, counts_as + too


def code_name(code: float) -> str:
    return f"code {cell(code, 'number')}"


def _listed(codes: list[float]) -> str:
    return ", ".join("(missing)" if np.isnan(code) else code_name(code) for code in codes)
