"""From a model's weights to the formula that is certified and shipped."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from cutline.certifying.money import at_least_cost
from cutline.errors import CutlineError
from cutline.families.card.levels import fewest_rows
from cutline.families.card.spec import CardSpec
from cutline.fitting.calibrating import calibrate
from cutline.fitting.encoding import TrainingRows
from cutline.fitting.fallbacks import (
    Weights,
    held_within,
    with_least_for_gaps,
    with_other_categories,
)
from cutline.fitting.goals import usual_amounts
from cutline.fitting.options import FitOptions
from cutline.fitting.points import card_lines
from cutline.fitting.statistics import with_statistics
from cutline.fitting.survey import Survey
from cutline.rule.formula import Formula, Weighted
from cutline.rule.score_counts import ScoreCounts
from cutline.rule.widths import Widths
from cutline.selection.select import Model
from cutline.terms.learning import CARDS

_FEWEST_RARE_ROWS = 10
_POINTS_TO_DOUBLE_THE_ODDS = 20


def build_formula(
    model: Model, rows: TrainingRows, options: FitOptions, spec: CardSpec
) -> tuple[Formula, ScoreCounts | None]:
    """The formula, and if it has one score, how the training rows lie along that."""
    survey, slope = rows.survey, _log_odds_per_unit(model, options)
    formula = _from_weights(model, survey, options, spec, slope)
    scores, target = formula.scores(survey.sample), survey.roles.target
    if target.labels:
        formula = replace(formula, calibration=calibrate(scores, rows.sample, slope))
    else:
        errors = np.abs(survey.sample.numbers[target.name] - scores[0])
        formula = replace(formula, widths=Widths.of(scores[0], errors, options.band_coverage))
    if (scale := options.points_scale) and formula.calibration:
        formula = scale.shifted(formula, formula.calibration)
        scores = scores + formula.intercepts[0]
    goal, found = survey.roles.goal, formula.calibration
    if goal.amounts and found and found.slope > 0:
        formula = at_least_cost(formula, goal, usual_amounts(survey), target.flags)
    formula = with_statistics(formula, survey)
    if len(scores) > 1:
        return formula, None
    return formula, ScoreCounts.of(scores[0], target.classes(survey.sample), survey.rates)


def _log_odds_per_unit(model: Model, options: FitOptions) -> float | None:
    """The log-odds per point or unit of score. None unless it was fitted by likelihood."""
    if model.features in CARDS and model.gives_log_odds:
        scale = options.points_scale
        return math.log(2) / (scale.to_double if scale else _POINTS_TO_DOUBLE_THE_ODDS)
    return 1.0 if model.gives_log_odds else None


def _from_weights(
    model: Model, survey: Survey, options: FitOptions, spec: CardSpec, slope: float | None
) -> Formula:
    """The formula of a model's terms and weights, before it is calibrated."""
    W, is_card = np.atleast_2d(model.w), model.features in CARDS
    if not np.isfinite(W).all():
        raise CutlineError("Some values are too large or too small to fit. Rescale their column.")
    in_points, is_auto = is_card and bool(survey.roles.target.labels), options.learner == "auto"
    terms, intercepts, threshold = list(_by_term(model, W)), W[:, -1], 0.0
    if is_card:
        terms, start = card_lines(model, spec, survey.sample, in_points, slope)
        if in_points:  # A card in points has no start: that goes into its cut-off.
            intercepts, threshold = np.zeros(1), math.floor(-start)
        else:
            intercepts = np.array([start])
    fewest = 1  # A named learner's decisions on training rows must stay exactly as it left them.
    if is_auto:
        fewest = max(_FEWEST_RARE_ROWS, fewest_rows(len(survey.sample)) if is_card else 0)
    parts = tuple(
        Weighted(term, tuple(map(tuple, (w + 0.0).tolist())))
        for term, w in _with_fallbacks(terms, survey, options, fewest)
        if w.any()
    )
    return Formula(tuple((intercepts + 0.0).tolist()), parts, float(threshold), in_points)


def _with_fallbacks(
    terms: list[Weights], survey: Survey, options: FitOptions, fewest: int
) -> list[Weights]:
    """The terms, with what they give to gaps, unseen categories and wild numbers.

    With --accept a high score grants something, so a gap or a typo must not earn one.
    """
    cautious, sample = bool(options.sides.named) and not options.sides.flags, survey.sample
    terms = [with_other_categories(term, w, sample, fewest, cautious) for term, w in terms]
    if options.features == options.learner == "auto":
        terms = held_within(terms, survey.ranges)
    return with_least_for_gaps(terms, sample, survey.ranges, fewest) if cautious else terms


def _by_term(model: Model, W: np.ndarray) -> Iterator[Weights]:
    """Each term with its own weights.

    A weight vector holds the terms with levels last; a formula keeps the columns' order.
    """
    numeric, coded = 0, sum(not term.has_levels for term in model.terms)
    for term in model.terms:
        if term.has_levels:
            yield term, W[:, coded : coded + term.width]
            coded += term.width
        else:
            yield term, W[:, numeric : numeric + 1]
            numeric += 1
