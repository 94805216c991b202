"""From a card's steps, ramps and sets to its lines: one term per column, and the pairs."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from cutline.families.card.ordinal import in_natural_order
from cutline.families.card.spec import CardSpec, ColumnSpec
from cutline.tables.cells.text import fold
from cutline.tables.chunk import Chunk
from cutline.terms.categories import Categories
from cutline.terms.kinds import Term
from cutline.terms.pairs import Gate, Pair
from cutline.terms.ranges import Ranges

Rounding = Callable[[np.ndarray], np.ndarray]
Lines = tuple[Term, np.ndarray]


def assembled(
    pieces: Sequence[Pair], w: np.ndarray, spec: CardSpec, rounded: Rounding
) -> list[Lines]:
    """The card's lines: a term per column, and then the pairs.

    Each column's points start at 0. Rounding keeps order, so it breaks no trend.
    """
    by_column, pairs = dict[str, list[tuple[Gate, float]]](), list[Lines]()
    for piece, weight in zip(pieces, w.tolist(), strict=True):
        if len(piece.gates) == 1:
            by_column.setdefault(piece.columns[0], []).append((piece.gates[0], weight))
        else:
            pairs.append((Pair(tuple(map(_plain, piece.gates))), rounded(np.array([weight]))))
    columns = []
    for name, gates in by_column.items():
        term = gates[0][0].term
        if isinstance(term, Ranges):
            columns.append(_of_ranges(term, gates, spec.of(name), rounded))
        else:
            points = _from_zero(np.sum([w * np.array(g.holds) for g, w in gates], axis=0), rounded)
            columns.append(_of_categories(term, points, len(spec.of(name).groups)))
    return columns + pairs


def _from_zero(points: np.ndarray, rounded: Rounding) -> np.ndarray:
    """The points, rounded and shifted so that the least is 0.

    They are rounded about their mean, so that swapping the two labels changes no decision.
    """
    points = rounded(points - points.mean())
    return points - points.min()


def _plain(gate: Gate) -> Gate:
    """A gate with its categories in two groups."""
    if isinstance(gate.term, Ranges):
        return gate
    holds, groups = np.unique(gate.holds, return_inverse=True)
    return Gate(gate.term.merged(groups.tolist()), tuple(holds.tolist()))


def _of_categories(term: Categories, points: np.ndarray, stated: int) -> Lines:
    """One term for a column of categories, in which those with equal points share a line.

    Lines follow the order of the levels if that is natural. Otherwise the best come first.
    """
    keys = [(own, min(level, stated)) for level, own in enumerate(points.tolist())]
    lines = list(dict.fromkeys(keys))
    if not in_natural_order([fold(group[0]) for group in term.groups if group], False):
        lines.sort(key=lambda line: -line[0])
    return term.merged(list(map(lines.index, keys))), np.array([own for own, _ in lines])


def _of_ranges(
    like: Ranges, gates: list[tuple[Gate, float]], spec: ColumnSpec, rounded: Rounding
) -> Lines:
    """One term for all the steps and ramps of a numeric column."""
    changes = _changes([gate.term for gate, _ in gates], spec.cuts)  # type: ignore[misc]
    after = [top if top > cut else np.nextafter(cut, np.inf) for cut, top in changes]
    outside = [*(group[0] for group in like.codes), *([np.nan] if like.has_line_for_gaps else [])]
    cells = Chunk({like.column: np.array([-np.inf, *after, *outside])}, {}, np.arange(0))
    points = _from_zero(np.sum([w * g.lowered().evaluate(cells) for g, w in gates], 0), rounded)
    lines, weights = list[tuple[float, float]](), [points[0]]
    for (cut, top), own in zip(changes, points[1:], strict=False):
        if own == weights[-1] and not spec.cuts:
            continue
        if lines and lines[-1][0] < lines[-1][1] < cut < top:  # The level stretch between ramps.
            lines.append((lines[-1][1], lines[-1][1]))
            weights.append(weights[-1])
        lines.append((cut, top))
        weights.append(own)
    return _with_codes(like, lines, weights, points[len(changes) + 1 :].tolist())


def _changes(terms: Sequence[Ranges], stated: Sequence[float]) -> list[tuple[float, float]]:
    """Where the points change: at each step, and between neighbouring ends of ramps."""
    ramps = [(term.cuts[0], term.tops[0]) for term in terms if term.tops]
    steps = {*stated, *(term.cuts[0] for term in terms if term.cuts and not term.tops)}
    between = pairwise(sorted({end for ramp in ramps for end in ramp}))
    sloped = [(a, b) for a, b in between if any(start <= a < top for start, top in ramps)]
    return sorted([*sloped, *((cut, cut) for cut in steps)])


def _with_codes(
    like: Ranges, lines: list[tuple[float, float]], weights: list[float], outside: list[float]
) -> Lines:
    """The term with these changes. Codes and gaps with equal points share a line."""
    cuts, tops = tuple(cut for cut, _ in lines), tuple(top for _, top in lines)
    distinct, codes = list(dict.fromkeys(outside)), dict[float, tuple[float, ...]]()
    for group, own in zip(like.codes, outside, strict=False):
        codes[own] = codes.get(own, ()) + group
    if like.fill is None:
        missing = len(weights) + distinct.index(outside[-1])
    else:
        missing = int(np.searchsorted(cuts, like.fill))
    tops = () if tops == cuts else tops
    term = replace(like, cuts=cuts, tops=tops, codes=tuple(codes.values()), missing=missing)
    return term, np.array(weights + distinct)
