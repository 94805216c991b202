"""How a rule scores a row. Python, the rule file and SQL all share this one meaning."""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec.structs import force_setattr

from cutline.rule.calibration import Calibration
from cutline.rule.guarantee import Count
from cutline.rule.widths import Widths
from cutline.tables.chunk import BadRow, Chunk
from cutline.terms.base import Kinds, Stored
from cutline.terms.categories import Categories
from cutline.terms.expressions import Expression
from cutline.terms.kinds import Term


class Weighted(Stored, frozen=True):
    """A term with its weights, and what the training rows say of it."""

    term: Term
    weights: tuple[tuple[float, ...], ...]
    """One list per score, holding the term's weight, or that of each of its levels."""
    spread: float = 0.0
    """How much the term moves the score among training rows. It orders what is shown."""
    reference: float = 0.0
    """What it gives a row that just escapes the adverse decision. Reasons are measured from it."""
    rows: tuple[Count, ...] = ()
    """The training rows on each line."""
    bad: tuple[Count, ...] = ()
    """With two classes, those of them that have the label to reject."""

    def conditions(self, kinds: Kinds) -> list[str]:
        """When each line applies, in words."""
        return self.term.conditions(kinds, self.weights[0])

    def lowered(self, score: int) -> Expression:
        """What the term adds to one score."""
        return self.term.lowered(np.array(self.weights[score]))

    def contributions(self, chunk: Chunk) -> np.ndarray:
        """What the term adds to each score (first axis) of each row (second axis)."""
        return self.term.lowered(np.array(self.weights)).evaluate(chunk)


class Formula(Stored, frozen=True):
    """Scores are the intercept plus the terms, added from left to right in float64."""

    intercepts: tuple[float, ...]
    terms: tuple[Weighted, ...]
    threshold: float
    """With two classes, accept strictly above this."""
    whole_points: bool = False
    calibration: Calibration | None = None
    """None in regression, and in format 1."""
    cut_off_terms: tuple[Weighted, ...] = ()
    """With costs that differ by row, what is added to `threshold` to give a row's own."""
    widths: Widths | None = None
    """In regression, where errors are larger for some predictions than for others."""

    def __post_init__(self) -> None:
        # A weight that was edited to a fraction must not be shown or written as a whole number.
        weights = (weight for part in self.terms for row in part.weights for weight in row)
        if self.whole_points and any(number % 1 for number in (*self.intercepts, *weights)):
            force_setattr(self, "whole_points", False)

    @property
    def columns(self) -> list[str]:
        parts = (*self.terms, *self.cut_off_terms)
        return list(dict.fromkeys(name for part in parts for name in part.term.columns))

    @property
    def categories(self) -> list[Categories]:
        """A term for each column of text that is used, which names the values that are known."""
        terms = (own for part in reversed(self.terms) for own in part.term.simple_terms)
        return list({term.column: term for term in terms if isinstance(term, Categories)}.values())

    @property
    def with_a_line_for_gaps(self) -> set[str]:
        terms = (own for part in self.terms for own in part.term.simple_terms)
        return {name for term in terms if term.has_line_for_gaps for name in term.columns}

    @property
    def has_whole_scores(self) -> bool:
        return self.whole_points and all(part.term.gives_its_weights for part in self.terms)

    def contributions(self, chunk: Chunk) -> Iterator[np.ndarray]:
        return (part.contributions(chunk) for part in self.terms)

    def scores(self, chunk: Chunk, given: Iterable[np.ndarray] | None = None) -> np.ndarray:
        """One row per score, from the terms' contributions if they are `given` already.

        They are added one by one, because BLAS would add in another order.
        """
        scores = np.repeat(np.array(self.intercepts)[:, None], len(chunk), axis=1)
        for own in self.contributions(chunk) if given is None else given:
            scores += own
        return scores

    def by_column(self, per_term: Iterable[np.ndarray]) -> dict[str, np.ndarray]:
        """Each column's sum of these amounts. A term of several columns is shared among them."""
        totals: dict[str, np.ndarray] = {}
        for part, amount in zip(self.terms, per_term, strict=True):
            for name in (names := part.term.columns):
                totals[name] = totals.get(name, 0.0) + amount / len(names)
        return totals

    def cut_offs(self, chunk: Chunk) -> np.ndarray | float:
        """The score that each row must pass."""
        cut_offs: np.ndarray | float = self.threshold
        for part in self.cut_off_terms:
            cut_offs = cut_offs + part.contributions(chunk)[0]
        return cut_offs

    def finite_scores(self, chunk: Chunk, given: Iterable[np.ndarray] | None = None) -> np.ndarray:
        """The scores. A row whose score overflows is a `BadRow`."""
        with np.errstate(over="ignore", invalid="ignore"):
            scores = self.scores(chunk, given)
        if not (finite := np.isfinite(scores)).all():
            row = int(chunk.row_numbers[finite.all(axis=0).argmin()])
            raise BadRow(row, "the values are too large to score.")
        return scores
