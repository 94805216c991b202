"""Shortlist pairs: a factor of a chosen term, times a candidate of another column."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from cutline.families.card.space import Piece, Space

_MOST_PARENTS, _SHORTLIST = 16, 8


def promising_pairs(
    space: Space, held: Sequence[Piece], slope: np.ndarray, curvature: np.ndarray
) -> list[Piece]:
    """The pairs in which a candidate's effect differs most inside and outside its parent.

    Each comes with both factors flipped and not, since a trend allows only some of the four.
    """
    parents = list(dict.fromkeys(candidate for piece in held for candidate, _ in piece))
    if not (parents := parents[:_MOST_PARENTS]):
        return []
    inside = np.array([space.values(((at, False),), is_gate=True) for at in parents])
    inside -= (inside @ curvature / curvature.sum())[:, None]
    both = np.vstack([inside * slope, inside * inside * curvature])
    sums, (slopes, totals) = space.histograms(both.T.copy()), np.split(both.sum(axis=1) + 1e-9, 2)
    gradients, masses = np.hsplit(space.products(sums), 2)
    squares = space.products(sums[:, len(parents) :], squared=True)
    shares = masses / totals
    gains = (gradients - shares * slopes) ** 2
    gains /= squares - shares * masses + curvature.mean()
    gains[space.factors[:, :1] == space.factors[parents, 0]] = 0
    best = np.array(
        [a + gains[a:b].argmax(axis=0) for a, b in pairwise(space.first_candidates) if a < b]
    )
    order = np.argsort(-np.take_along_axis(gains, best, axis=0), axis=None, kind="stable")
    chosen = [(parents[at % len(parents)], int(best.flat[at])) for at in order[:_SHORTLIST]]
    return [
        tuple(sorted(zip(pair, flips, strict=True)))
        for pair in chosen
        if space.factors[pair[0], 0] != space.factors[pair[1], 0]
        for flips in product((False, True), repeat=2)
    ]
