"""What reasons are measured against: the average row that just escapes the adverse decision.

That is one of the two methods in the official commentary to US Regulation B.
"""

import numpy as np
from msgspec.structs import replace

from cutline.rule.formula import Formula, Weighted
from cutline.tables.chunk import Chunk

_SHARE, _FEWEST_ROWS = 0.05, 30


def with_references(formula: Formula, sample: Chunk, weights: np.ndarray, flags: bool) -> Formula:
    """The formula with each term's `reference`.

    That is its mean on the twentieth of the rows that pass most narrowly, or if none passes, on the
    best.
    """
    margins = formula.scores(sample)[0] - formula.cut_offs(sample)
    escapes = (margins > 0) != flags
    margins = -margins if flags else margins
    wanted = max(round(_SHARE * len(margins)), _FEWEST_ROWS)
    if escapes.any():
        ordered = np.sort(margins[escapes])
        near = escapes & (margins <= ordered[min(wanted, len(ordered)) - 1])
    else:
        near = margins >= np.sort(margins)[-min(wanted, len(margins))]
    rows, weights = sample.only(formula.columns).take(np.flatnonzero(near)), weights[near]

    def measured(part: Weighted) -> Weighted:
        given = part.contributions(rows)[0]
        # The mean of equal numbers can differ from them in its last bit, and so look like a loss.
        mean = np.clip(given @ weights / weights.sum(), given.min(), given.max())
        return replace(part, reference=float(mean))

    terms, moves = (tuple(map(measured, own)) for own in (formula.terms, formula.cut_off_terms))
    return replace(formula, terms=terms, cut_off_terms=moves)
