"""The families of models that are worth trying on a table."""

from collections.abc import Iterator

import numpy as np

from cutline import limits
from cutline.families.by_shape import linear_family
from cutline.families.card.family import CardFamily
from cutline.fitting.encoding import TrainingRows, term_size
from cutline.selection.select import Family
from cutline.solvers.scaling import Scaling
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Term
from cutline.terms.learning import fine_terms, learn_terms

_MOST_COLUMNS_FOR_QUADRATIC = 6
_MOST_LINES_TO_TRY = 600
"""No one can read a longer rule, and trying one takes most of the time."""


def families(rows: TrainingRows, features: str) -> Iterator[Family]:
    sample, inputs = rows.survey.sample, rows.roles.inputs
    can_bin, numeric = rows.objective.n_scores == 1, len(rows.roles.numeric_inputs)
    if features == "auto":
        linear = learn_terms(sample, inputs, "linear")
        if not can_bin or term_size(linear) <= max(_MOST_LINES_TO_TRY, 2 * numeric):
            yield _linear(rows, "linear", _within_limit(linear, "linear"))
            if 0 < numeric <= _MOST_COLUMNS_FOR_QUADRATIC and _can_square(sample):
                yield _linear(rows, "poly2", checked_terms(rows, "poly2"))
    elif features != "bins":
        yield _linear(rows, features, checked_terms(rows, features))
    if can_bin and features in ("auto", "bins"):
        fine = fine_terms(sample, inputs)
        yield CardFamily(fine, rows.sample, rows.sampled(fine))


def _linear(rows: TrainingRows, name: str, terms: list[Term]) -> Family:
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
