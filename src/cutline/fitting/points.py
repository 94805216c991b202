"""Put a card on its scale: whole points for classes, and the target's own unit for amounts."""

import numpy as np

from cutline.families.card.assembly import assembled
from cutline.families.card.spec import CardSpec
from cutline.fitting.fallbacks import Weights
from cutline.selection.select import Model
from cutline.tables.chunk import Chunk
from cutline.terms.pairs import Pair

_POINTS_OF_WIDEST_COLUMN = 100


def card_lines(
    model: Model, spec: CardSpec, sample: Chunk, in_points: bool, slope: float | None
) -> tuple[list[Weights], float]:
    """The card's terms, and what must be added to their sum to give the model's scaled score.

    `slope` is the log-odds per point, if the model's scores are log-odds.
    """
    pieces, w = [term for term in model.terms if isinstance(term, Pair)], np.ravel(model.w)
    if in_points and slope:
        w = w / slope
    elif in_points:
        spans = (np.abs(own).max() for _, own in assembled(pieces, w[:-1], spec, np.asarray))
        w = w * (_POINTS_OF_WIDEST_COLUMN / (max(spans, default=0) or 1))
    lines = assembled(pieces, w[:-1], spec, np.round if in_points else np.asarray)
    # Measured on the rows, this also makes up for the mean of the rounding errors.
    few = sample.only([name for piece in pieces for name in piece.columns])
    few = few.take(np.arange(0, len(few), len(few) // 1000 + 1))
    exact = sum(own * piece.values(few).mean() for piece, own in zip(pieces, w, strict=False))
    shown = sum(term.lowered(own).evaluate(few).mean() for term, own in lines)
    return [(term, own[None]) for term, own in lines], float(w[-1] + exact - shown)
