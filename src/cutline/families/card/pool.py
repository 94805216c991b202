"""The candidate terms of a card. Each is a vector over its column's fine levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from cutline.families.card.levels import Levels
from cutline.kernels.cards import FREE
from cutline.terms.categories import Categories
from cutline.terms.pairs import Gate

_RAMP_KNOTS = 12
_MOST_SETS = 32
_PRIOR_ROWS = 10
_GAIN_BY_CHANCE = 1.1
"""What picking the best set of categories gains by chance or loses by noise, per category."""

_CLEAR = 3
_TRENDS = {"up": 1, "down": -1, "free": FREE, None: 0}


@dataclass(frozen=True)
class Candidates:
    """The candidate terms of one column."""

    levels: Levels
    vectors: np.ndarray
    """A row each. Outside the order, a step or a ramp has its mean, which is neutral."""
    stretches: np.ndarray
    """The start, end and direction of each, as `kernels.cards` takes them. Knot k is at 2k."""
    by_chance: np.ndarray
    """What each would gain if the column were noise."""
    is_stated: np.ndarray
    """Whether the modeller asked for it, so that it has no price."""
    leaning: int
    """+1 or -1 if the target clearly rises or falls along the column, taken alone."""

    @property
    def traits(self) -> tuple[int, int, int]:
        """The trend, the lines that come with the column's first term, and the leaning."""
        term, ordered = self.levels.term, self.levels.ordered
        outside = term.width - ordered - isinstance(term, Categories)
        return _TRENDS[self.levels.spec.trend], 1 + (ordered > 0 and outside > 0), self.leaning

    def in_a_pair(self, at: int, is_flipped: bool) -> np.ndarray:
        """A candidate or its complement. Outside the order, a step or a ramp does not hold."""
        vector = 1 - self.vectors[at] if is_flipped else self.vectors[at].copy()
        if self.stretches[at, 2]:
            vector[self.levels.ordered :] = 0
        return vector

    def gate(self, at: int, vector: np.ndarray) -> Gate:
        """The exact form of a candidate, given its values on the fine levels."""
        term, ordered, knots = self.levels.term, self.levels.ordered, self.levels.knots
        if isinstance(term, Categories):
            return Gate(term, tuple(vector.tolist()))
        start, end, direction = self.stretches[at].tolist()
        ends = [vector[0], 1 - vector[0]] if direction else [vector[0]]
        cuts, tops = ((float(knots[k // 2]),) if direction else () for k in (start, end))
        missing = term.missing - ordered + len(ends)
        missing = missing if term.fill is None else int(np.searchsorted(cuts, term.fill))
        coarse = replace(term, cuts=cuts, tops=() if tops == cuts else tops, missing=missing)
        return Gate(coarse, tuple(np.append(ends, vector[ordered:]).tolist()))


def candidates_of(
    levels: Levels, counts: np.ndarray, sums: np.ndarray, fewest: int, ramps: bool
) -> Candidates:
    """A column's candidates, from each level's rows and the sum of its targets.

    The targets are centred, and of spread 1.
    """
    parts = [_along_the_order(levels, counts, ramps)] if levels.ordered > 1 else []
    parts.append(_sets(levels, counts, sums, fewest))
    vectors, stretches, by_chance, is_stated = (
        np.concatenate(own) for own in zip(*parts, strict=True)
    )
    if isinstance(levels.term, Categories) and counts[-1] < fewest:
        vectors[:, -1] = vectors[:, counts.argmax()]
    leaning = _leaning(counts[: levels.ordered], sums[: levels.ordered])
    return Candidates(levels, vectors, stretches, by_chance, is_stated, leaning)


def _leaning(counts: np.ndarray, sums: np.ndarray) -> int:
    """The sign of the target's correlation with the rank, if that is clear."""
    ranks = np.cumsum(counts) - (counts + counts.sum()) / 2
    slope = ranks @ sums
    return int(np.sign(slope)) if slope**2 > _CLEAR**2 * (counts @ ranks**2) else 0


def _along_the_order(levels: Levels, counts: np.ndarray, ramps: bool) -> Sequence[np.ndarray]:
    """Steps and ramps."""
    ordered, is_stated = levels.ordered, bool(levels.spec.cuts)
    has_ramps = ramps and len(levels.positions) > 2 and not is_stated
    starts, ends = _ramp_knots(len(levels.knots) if has_ramps else 0)
    low, high = levels.knots[starts, None], levels.knots[ends, None]
    vectors = np.empty((ordered - 1 + len(starts), len(counts)))
    vectors[: ordered - 1, :ordered] = ~np.tri(ordered - 1, ordered, dtype=bool)
    if has_ramps:
        vectors[ordered - 1 :, :ordered] = ((levels.positions - low) / (high - low)).clip(0, 1)
    shares = counts[:ordered] / max(counts[:ordered].sum(), 1)
    vectors[:, ordered:] = (vectors[:, :ordered] @ shares)[:, None]
    steps = 2 * np.arange(ordered - 1)
    stretches = np.ones((len(vectors), 3), np.int32)
    stretches[:, 0], stretches[:, 1] = np.append(steps, 2 * starts), np.append(steps + 1, 2 * ends)
    return vectors, stretches, np.zeros(len(vectors)), np.full(len(vectors), is_stated)


@cache
def _ramp_knots(knots: int) -> tuple[np.ndarray, np.ndarray]:
    """The knots at which each ramp starts and ends."""
    few = np.unique(np.rint(np.linspace(0, knots - 1, min(knots, _RAMP_KNOTS))).astype(int))
    starts, ends = np.nonzero(few[:, None] + 1 < few)
    return few[starts], few[ends]


def _sets(
    levels: Levels, counts: np.ndarray, sums: np.ndarray, fewest: int
) -> Sequence[np.ndarray]:
    """Each code, gap, stated group or category alone, and the best so many of the categories."""
    stated, each = len(levels.spec.groups), np.arange(len(counts))
    free = each[(each >= max(levels.ordered, stated)) & (counts >= fewest)]
    ranked = free[np.argsort(sums[free] / (counts[free] + _PRIOR_ROWS), kind="stable")]
    alone = np.append(each[:stated], free if len(free) <= _MOST_SETS else ranked[[0, -1]])
    vectors, by_chance = 1.0 * (alone[:, None] == each), np.zeros(len(alone))
    if not levels.ordered and len(free) > 2:
        by_chance[stated:] = 2 * np.log(len(free) / 2)
        sizes = np.unique(np.linspace(2, len(free) - 2, min(len(free) - 3, _MOST_SETS)).astype(int))
        rank = np.full(len(counts), -1)
        rank[ranked] = np.arange(len(ranked))
        vectors = np.vstack([vectors, rank >= sizes[:, None]])
        by_chance = np.append(by_chance, np.full(len(sizes), _GAIN_BY_CHANCE * (len(free) - 2)))
    stretches = np.zeros((len(vectors), 3), np.int32)
    return vectors, stretches, by_chance, np.arange(len(vectors)) < stated
