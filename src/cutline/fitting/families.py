"""The families of models that are worth trying on a table."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from cutline import limits
from cutline.families.by_shape import linear_family
from cutline.families.card.family import CardFamily
from cutline.families.card.levels import levels_of
from cutline.families.card.spec import CardSpec
from cutline.families.linear import LinearFamily
from cutline.fitting.encoding import TrainingRows, term_size
from cutline.objectives import TwoClasses
from cutline.selection.select import Family
from cutline.solvers.scaling import Scaling
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Term
from cutline.terms.learning import CARDS, learn_terms

_RARE = 0.05
_MOST_READABLE_LINES, _FAR_BETTER = 65, 1.05
_MOST_COLUMNS_FOR_QUADRATIC = 6
_MOST_LINES_TO_TRY = 600
"""No one can read a longer rule, and trying one takes most of the time."""


def families(rows: TrainingRows, features: str, spec: CardSpec) -> Sequence[Family]:
    """The families for `select` to choose among."""
    if features in CARDS or spec.is_shaped:
        return [card_family(rows, spec)]
    if features != "auto":
        return [_linear(rows, features, checked_terms(rows, features))]
    if rows.objective.n_scores > 1:
        return list(_fixed_families(rows, most_lines=math.inf))
    most_lines = max(_MOST_LINES_TO_TRY, 2 * len(rows.roles.numeric_inputs))
    rivals = list(_fixed_families(rows, most_lines))
    return _contenders(card_family(rows, spec), rivals)


def _fixed_families(rows: TrainingRows, most_lines: float) -> Iterator[LinearFamily]:
    sample, numeric = rows.survey.sample, len(rows.roles.numeric_inputs)
    linear = learn_terms(sample, rows.roles.inputs, "linear")
    if term_size(linear) <= most_lines:
        yield _linear(rows, "linear", _within_limit(linear, "linear"))
        if 0 < numeric <= _MOST_COLUMNS_FOR_QUADRATIC and _can_square(sample):
            yield _linear(rows, "poly2", checked_terms(rows, "poly2"))


def _contenders(card: CardFamily, rivals: list[LinearFamily]) -> list[Family]:
    """The families whose training losses leave them a chance, as validation takes most time.

    Fixed terms take codes for amounts and ignore the order of categories. Where such columns
    matter, or the terms are too many to read, they must promise far better.
    """
    own, needs_a_card = card.training_fit(), card.uses_codes_or_orders
    kept, is_outdone = list[Family](), False
    for rival in rivals:
        # The level for rare categories mostly shares another's line.
        is_long = sum(term.width - term.has_levels for term in rival.terms) > _MOST_READABLE_LINES
        fit = rival.training_fit()
        hoped = (fit.loss + min(fit.expected, 2 * fit.loss)) / 2
        if hoped * (_FAR_BETTER if is_long or needs_a_card else 1) < own.expected:
            kept.append(rival)
            is_outdone |= fit.lines <= own.lines and fit.expected < own.loss
    return kept if is_outdone and card.only_choice else [card, *kept]


def card_family(rows: TrainingRows, spec: CardSpec) -> CardFamily:
    """The family of scorecards, with each input cut into its fine levels."""
    sample, y = rows.survey.sample, rows.sample.y
    rare = np.arange(0)
    if isinstance(rows.objective, TwoClasses) and abs(y.mean()) > 1 - 2 * _RARE:
        rare = np.flatnonzero(y * y.mean() < 0)
    levels = [levels_of(sample, name, spec.of(name), rare) for name in rows.roles.inputs]
    return CardFamily(levels, rows.sample, rows.sampled([own.term for own in levels]), spec)


def _linear(rows: TrainingRows, name: str, terms: list[Term]) -> LinearFamily:
    sampled = rows.sampled(terms)
    kind = linear_family(rows.objective, sampled)
    return kind(name, terms, rows.sample, sampled, Scaling.learn(sampled))


def _can_square(sample: Chunk) -> bool:
    return all(not np.fmax.reduce(np.abs(cells)) > 1e100 for cells in sample.numbers.values())


def checked_terms(rows: TrainingRows, features: str) -> list[Term]:
    return _within_limit(learn_terms(rows.survey.sample, rows.roles.inputs, features), features)


def _within_limit(terms: list[Term], features: str) -> list[Term]:
    limits.TERMS.check(term_size(terms), f"--features {features} on this table")
    return terms
