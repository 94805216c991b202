"""What the training rows say about each term of a formula."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from cutline.fitting.survey import Survey, training_classes
from cutline.objectives import TwoClasses
from cutline.rule.formula import Formula
from cutline.tables.chunk import Chunk
from cutline.terms.kinds import Term


def with_statistics(formula: Formula, survey: Survey) -> Formula:
    """The formula with each term's spread, and the rows on each of its lines."""
    sample, has_bad = survey.sample, isinstance(survey.roles.target.objective, TwoClasses)
    parts = []
    for part, (bad, others) in zip(formula.terms, _line_counts(formula, survey), strict=True):
        given = part.contributions(sample)
        parts.append(
            replace(
                part,
                spread=float(np.abs(given - given.mean(axis=1, keepdims=True)).mean()),
                rows=tuple((bad + others).tolist()),
                bad=tuple(bad.tolist()) if has_bad else (),
            )
        )
    return replace(formula, terms=tuple(parts))


def _line_counts(formula: Formula, survey: Survey) -> list[np.ndarray]:
    """For each term, the training rows of the first label on each line, and the other rows."""
    terms = [part.term for part in formula.terms if not part.term.is_per_unit]
    target, splits = survey.roles.target, survey.splits
    if survey.sample_is_all or not terms:
        counted = _counts(survey.sample, target.classes(survey.sample), terms)
    else:
        names = [target.name, *splits.columns, *(name for t in terms for name in t.columns)]
        classes = partial(training_classes, roles=survey.roles, splits=splits)
        counted = survey.table.chunks(names).total(partial(_chunk_counts, classes, terms))
    by_term = iter(np.split(counted, np.cumsum([term.width for term in terms]), axis=1))
    every = np.array([[survey.class_counts[0]], [survey.class_counts[1:].sum()]])
    return [every if part.term.is_per_unit else next(by_term) for part in formula.terms]


def _chunk_counts(classes: partial[np.ndarray], terms: list[Term], chunk: Chunk) -> np.ndarray:
    return _counts(chunk, classes(chunk), terms)


def _counts(chunk: Chunk, classes: np.ndarray, terms: list[Term]) -> np.ndarray:
    """The rows of the first label (first row) and of the others, on every term's lines.

    Rows of a class below 0 are not counted.
    """
    kind = np.sign(classes) % 3  # 0 for the first label, 1 for the others, 2 for no training row.
    counts = [np.empty((2, 0), int)]
    for term in terms:
        line = term.values(chunk) if term.has_levels else term.values(chunk) == 0
        cells = np.bincount(3 * line + kind, minlength=3 * term.width + 3)
        counts.append(cells.reshape(-1, 3)[: term.width, :2].T)
    return np.hstack(counts)
