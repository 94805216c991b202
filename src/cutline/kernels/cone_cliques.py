"""A lower bound from open rows that exclude each other.

Of a clique of rows, no two of which can both be right anywhere in the cone, all but one must be
wrong. Cliques are packed greedily: rows that are right in most of the cone found them, and the
others join the first that they fit.
"""

from typing import Any, NamedTuple

import numpy as np

from cutline.kernels.cone_bounds import OpenRows
from cutline.kernels.jit import step
from cutline.kernels.simd import (
    LANES,
    bits_disjoint,
    count_bits,
    lane_max,
    larger,
    load,
    lowest_bit,
    splat,
    where_positive,
)

BITS = 64


class Cliques(NamedTuple):
    order: np.ndarray
    """The open rows, from those right at the most corners to those right at the fewest."""
    starts: np.ndarray
    """starts[k] is where rows, and later cliques, that are right at k corners or fewer begin."""
    right: np.ndarray
    """Bits: the corners at which some member is right."""
    wrong: np.ndarray
    """Bits: the corners at which every member is wrong."""
    stake: np.ndarray
    """The founder's cost. No member stakes more, so all stakes but this one are surely lost."""
    newest: np.ndarray
    """The clique's last entry in `members`."""
    members: np.ndarray
    """A row, and the clique's entry before it or -1."""


@step
def clique_cost(
    known: OpenRows, count: int, padded: int, tolerance: float, cliques: Cliques, needed: float
) -> float:
    """What the first `count` open rows must cost. Stops once it is `needed`, or cannot be."""
    unplaced = _rank(known, count, cliques)
    total, founded, entries, size = 0.0, 0, 0, BITS + 1
    for row in cliques.order[:count]:
        while size > count_bits(known.right[row]):
            size -= 1
            cliques.starts[size] = founded
        room = count_bits(known.wrong[row])
        left, at = known.costs[row], cliques.starts[room] if room >= size else founded
        while left > 0 and entries + count < len(cliques.members):
            at = _next_fit(known, row, padded, splat(tolerance), cliques, at, founded)
            if at == founded:
                break
            staked = min(left, cliques.stake[at])
            total, left = total + staked, left - staked
            _join(known, row, cliques, at, entries)
            entries, at = entries + 1, at + 1
        if left > 0:
            cliques.right[founded], cliques.wrong[founded] = 0, -1
            cliques.stake[founded], cliques.newest[founded] = left, -1
            _join(known, row, cliques, founded, entries)
            entries, founded = entries + 1, founded + 1
        unplaced -= known.costs[row]
        if total >= needed or total + unplaced < needed:
            break
    return total


@step
def _rank(known: OpenRows, count: int, cliques: Cliques) -> float:
    """Fill in `order` by a counting sort, and return the rows' total cost."""
    starts, total, placed = cliques.starts, 0.0, 0
    for size in range(BITS + 1):
        starts[size] = 0
    for row in range(count):
        starts[count_bits(known.right[row])] += 1
        total += known.costs[row]
    for size in range(BITS, -1, -1):
        placed, starts[size] = placed + starts[size], placed
    for row in range(count):
        size = count_bits(known.right[row])
        cliques.order[starts[size]] = row
        starts[size] += 1
    return total


@step
def _join(known: OpenRows, row: int, cliques: Cliques, clique: int, entry: int) -> None:
    cliques.right[clique] |= known.right[row]
    cliques.wrong[clique] &= known.wrong[row]
    cliques.members[entry, 0], cliques.members[entry, 1] = row, cliques.newest[clique]
    cliques.newest[clique] = entry


@step
def _next_fit(
    known: OpenRows,
    row: int,
    padded: int,
    tolerance: Any,
    cliques: Cliques,
    start: int,
    founded: int,
) -> int:
    """The first clique from `start` whose members all exclude the row, or else `founded`."""
    for first in range(start, founded, LANES):
        # Members may be right only at corners where the row is wrong, and the reverse.
        candidates = bits_disjoint(cliques.right, first, ~known.wrong[row])
        while candidates:
            clique = first + lowest_bit(candidates)
            candidates &= candidates - 1
            if clique < founded and known.right[row] & ~cliques.wrong[clique] == 0:
                entry = cliques.newest[clique]
                while entry >= 0 and _exclusive(
                    known.values, row, cliques.members[entry, 0], padded, tolerance
                ):
                    entry = cliques.members[entry, 1]
                if entry < 0:
                    return clique
    return founded


@step
def _exclusive(values: np.ndarray, a: int, b: int, padded: int, tolerance: Any) -> bool:
    """Whether rows a and b cannot both be right: a + t b <= 0 at every corner for some t > 0."""
    zero, tiny = splat(0.0), splat(1e-300)
    least_t = least_inverse = zero
    for first in range(0, padded, LANES):
        u, v = load(values, a * padded + first), load(values, b * padded + first)
        least_t = larger(where_positive(u - tolerance, u / larger(zero - v, tiny), zero), least_t)
        inverse = where_positive(v - tolerance, v / larger(zero - u, tiny), zero)
        least_inverse = larger(inverse, least_inverse)
    return lane_max(least_t) * lane_max(least_inverse) <= 1 + 1e-12
