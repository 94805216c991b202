"""Each column's fine levels, of which a card's lines are made. They are learnt without labels."""

from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from cutline.errors import CutlineError
from cutline.families.card.codes import find_codes
from cutline.families.card.ordinal import in_natural_order
from cutline.families.card.spec import ColumnSpec
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk, Text
from cutline.terms.categories import Categories
from cutline.terms.learning import tally_categories
from cutline.terms.ranges import Ranges
from cutline.terms.round_numbers import in_order, roundest

_QUANTILES = np.array([0, 0.001, 0.003, 0.01, *np.arange(1, 32) / 32, 0.99, 0.997, 0.999, 1])
_OF_DISTINCT_VALUES = np.arange(13) / 12
"""Quantiles of the rows alone would leave no cuts in the tail of a column that is mostly zero."""
_MOST_CATEGORIES = 1000


@dataclass(frozen=True)
class Levels:
    """A column cut into fine levels, of which a card's lines are made."""

    term: Ranges | Categories
    spec: ColumnSpec
    ordered: int
    """So many levels are in order. The rest are codes, gaps or plain categories."""
    positions: np.ndarray
    """For a numeric column, the mean amount in each ordered level."""
    knots: np.ndarray
    """Where a ramp may start or end: the cuts, and a last place after them."""

    @property
    def needs_a_card(self) -> bool:
        """Whether it has codes, or categories in an order."""
        return bool(self.term.codes if isinstance(self.term, Ranges) else self.ordered)


def fewest_rows(rows: int) -> int:
    """The rows that a line must rest on."""
    return min(max(rows // 35, 5), 20)


def levels_of(sample: Chunk, name: str, spec: ColumnSpec, rare: np.ndarray) -> Levels:
    """One column's levels. `rare` are the rows of a rare label, which also get cuts."""
    if name in sample.texts:
        return _category_levels(name, sample.texts[name], spec, fewest_rows(len(sample)))
    return _numeric_levels(name, sample.numbers[name], spec, fewest_rows(len(sample)), rare)


def _numeric_levels(
    name: str, cells: np.ndarray, spec: ColumnSpec, fewest: int, rare: np.ndarray
) -> Levels:
    present = in_order(cells)
    starts = np.flatnonzero(np.diff(present, prepend=-np.inf))
    values, counts = present[starts], np.diff(starts, append=len(present))
    is_code = np.isin(values, spec.special) if spec.special else np.zeros(len(values), bool)
    is_shaped = spec.trend in ("up", "down") or bool(spec.cuts)
    found = find_codes(values[~is_code], counts[~is_code], fewest, is_shaped)
    is_code[np.searchsorted(values, found)] = True
    codes = values[is_code & (counts >= fewest)].tolist()
    blanks = sorted({*spec.special, *found}.difference(codes))
    gaps = len(cells) - len(present) + counts[is_code & (counts < fewest)].sum()
    values, counts = values[~is_code], counts[~is_code]
    below = np.cumsum(counts)
    cuts = np.array(spec.cuts) if spec.cuts else _round_cuts(values, below, cells[rare], fewest)
    fill = None if gaps >= fewest or not len(values) else values[np.argmax(2 * below >= below[-1])]
    missing = len(cuts) + len(codes) + 1 if fill is None else np.searchsorted(cuts, fill)
    term = Ranges(
        name,
        tuple(cuts.tolist()),
        int(missing),
        codes=tuple((code,) for code in codes),
        blanks=tuple(blanks),
        fill=None if fill is None else float(fill),
    )
    return Levels(term, spec, len(cuts) + 1, *_positions(values, counts, cuts))


def _round_cuts(values: np.ndarray, below: np.ndarray, rare: np.ndarray, fewest: int) -> np.ndarray:
    """Round numbers near the quantiles, with at least `fewest` rows between any two."""
    if len(values) < 2:
        return np.empty(0)
    places = [
        np.searchsorted(below, _QUANTILES * below[-1]),
        np.rint(_OF_DISTINCT_VALUES * (len(values) - 1)).astype(int),
        np.searchsorted(values, np.sort(rare)[:: len(rare) // 8 + 1]) - 1,
    ]
    edges = values[np.unique(np.concatenate(places).clip(0, len(values) - 1))]
    cuts = roundest(edges[:-1], edges[1:])
    return cuts[_spaced(below[np.searchsorted(values, cuts, "right") - 1], below[-1], fewest)]


def _spaced(below: np.ndarray, rows: int, fewest: int) -> list[int]:
    """Which cuts to keep, given the rows below each, so that each level has enough."""
    kept, last = [], 0
    for at, count in enumerate(below.tolist()):
        if count - last >= fewest and rows - count >= fewest:
            kept.append(at)
            last = count
    return kept


def _positions(
    values: np.ndarray, counts: np.ndarray, cuts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each level's mean amount, and the knots. The last is a round number in the last level."""
    if not len(cuts) or values[-1] <= cuts[-1]:
        return np.empty(0), cuts
    level = np.searchsorted(cuts, values)
    rows = np.bincount(level, counts)
    positions = np.bincount(level, counts / rows[level] * values)
    last = values[level == len(cuts)]
    top = roundest(last[[len(last) // 2]], last[[3 * len(last) // 4]])
    return positions, np.append(cuts, top)


def _category_levels(name: str, cells: Text, spec: ColumnSpec, fewest: int) -> Levels:
    """The stated groups or the ordered values, then other common values, then all the rest."""
    counts, spelling = tally_categories(cells)
    order = [] if spec.groups else in_natural_order(counts, spec.trend in ("up", "down"))
    if spec.trend in ("up", "down") and not order:
        raise CutlineError(
            f"Column {name!r} is to go {spec.trend}, but its categories have no order. "
            "Give it as numbers, or state no trend."
        )
    groups = [tuple(group) for group in spec.groups]
    if order:
        below = np.cumsum([counts[key] for key in order])
        stops = [0, *(at + 1 for at in _spaced(below, below[-1], fewest)), None]
        groups = [tuple(map(spelling.__getitem__, order[a:b])) for a, b in pairwise(stops)]
    taken, ordered = set(map(fold, chain(*groups))), len(groups) if order else 0
    rest = [key for key in counts if counts[key] >= fewest and key not in taken]
    groups += [(spelling[key],) for key in rest[:_MOST_CATEGORIES]]
    return Levels(Categories(name, (*groups, ()), len(groups)), spec, ordered, *np.empty((2, 0)))
