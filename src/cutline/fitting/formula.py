"""From a solver's weights to the formula that is certified and shipped."""

import math
from collections.abc import Iterator

import numpy as np

from cutline.errors import CutlineError
from cutline.fitting.fallbacks import (
    Weights,
    held_within,
    with_least_for_gaps,
    with_other_categories,
)
from cutline.fitting.options import FitOptions
from cutline.fitting.survey import Survey
from cutline.rule.formula import Formula, Weighted
from cutline.selection.select import Model
from cutline.tables.chunk import Chunk
from cutline.terms.categories import Categories
from cutline.terms.kinds import Term
from cutline.terms.ranges import Ranges

_POINTS_TO_DOUBLE_THE_ODDS = 20
_POINTS_OF_WIDEST_COLUMN = 100
_STRONG_SHARE = 0.1
_FEWEST_RARE_ROWS = 10


def build_formula(model: Model, survey: Survey, options: FitOptions) -> Formula:
    sample, labels = survey.sample, survey.roles.target.objective.n_labels
    W = np.atleast_2d(model.w)
    if not np.isfinite(W).all():
        raise CutlineError("Some values are too large or too small to fit. Rescale their column.")
    terms, intercepts, threshold = list(_by_term(model, W)), W[:, -1], 0.0
    # A named learner's decisions on training rows must stay exactly as it left them.
    fewest_rare = _FEWEST_RARE_ROWS if model.compared else 1
    # With --accept a high score grants something, so a gap or a typo must not earn one.
    cautious = options.accept is not None
    terms = [with_other_categories(term, w, sample, fewest_rare, cautious) for term, w in terms]
    if options.features == options.learner == "auto":
        terms = held_within(terms, survey.ranges)
    if cautious:
        terms = with_least_for_gaps(terms, sample, survey.ranges, fewest_rare)
    is_card = model.features == "bins"
    if is_card and labels:
        terms, threshold = _in_whole_points(terms, intercepts[0], is_log_odds=bool(model.compared))
        intercepts = np.zeros(1)
    elif is_card:
        intercepts = intercepts + sum(w.min() for _, w in terms)
        terms = [(term, w - w.min()) for term, w in terms]
    parts = tuple(
        Weighted(term, tuple(map(tuple, (w + 0.0).tolist()))) for term, w in terms if w.any()
    )
    formula = Formula(
        tuple((intercepts + 0.0).tolist()), parts, threshold, whole_points=is_card and labels > 0
    )
    return _with_statistics(formula, sample)


def _by_term(model: Model, W: np.ndarray) -> Iterator[Weights]:
    """A weight vector holds the dense terms first; a formula keeps the order of the columns."""
    dense, coded = 0, sum(not term.has_levels for term in model.terms)
    for term in model.terms:
        if term.has_levels:
            yield term, W[:, coded : coded + term.width]
            coded += term.width
        else:
            yield term, W[:, dense : dense + 1]
            dense += 1


def _in_whole_points(
    terms: list[Weights], intercept: float, is_log_odds: bool
) -> tuple[list[Weights], float]:
    """Points from 0 up in each column, and the cut-off."""
    scale = _POINTS_TO_DOUBLE_THE_ODDS / math.log(2)
    if not is_log_odds:
        scale = _POINTS_OF_WIDEST_COLUMN / (max((np.ptp(w) for _, w in terms), default=0) or 1)
    card, cut_off = [], -intercept * scale
    for term, w in terms:
        # Rounded about the mean, so that swapping the two labels changes no decision.
        points = np.round((w - w.mean()) * scale)
        cut_off -= w.mean() * scale + points.min()
        card.append(_without_needless_lines(term, points[0] - points.min()))
    return card, float(math.floor(cut_off))


def _without_needless_lines(term: Term, points: np.ndarray) -> Weights:
    """Join neighbouring levels that rounding has made equal, and list categories best first."""
    if isinstance(term, Categories):
        losses, groups = np.unique(-points, return_inverse=True)
        return term.merged(groups.tolist()), -losses[None]
    assert isinstance(term, Ranges)
    is_new = np.append(True, np.diff(points) != 0)
    is_new[len(term.cuts) + 1 :] = True
    return term.merged((np.cumsum(is_new) - 1).tolist()), points[is_new][None]


def _with_statistics(formula: Formula, sample: Chunk) -> Formula:
    """Note each term's spread, and what it gives the best-scoring training rows."""
    scores = formula.scores(sample)[0]
    strong = scores >= np.quantile(scores, 1 - _STRONG_SHARE)
    parts = []
    for part in formula.terms:
        given = part.contributions(sample)
        spread = np.abs(given - given.mean(axis=1, keepdims=True)).mean()
        reference = max(part.weights[0]) if formula.whole_points else given[0, strong].mean()
        parts.append(Weighted(part.term, part.weights, float(spread), float(reference)))
    return Formula(formula.intercepts, tuple(parts), formula.threshold, formula.whole_points)
