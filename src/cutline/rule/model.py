"""The rule itself. It has one meaning, which Python, its file and its SQL all share."""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from cutline.rule.guarantee import Guarantee, Measure, Share
from cutline.rule.target import Target
from cutline.rule.training import Training
from cutline.tables.chunk import Chunk
from cutline.tables.columns import Column
from cutline.terms.kinds import Categories, Coded, Stored, Term

Cost = Annotated[float, msgspec.Meta(gt=0)]


class Weighted(Stored, frozen=True):
    term: Term
    weights: tuple[tuple[float, ...], ...]
    """One list per score, holding the weight of a dense term or of each level."""
    spread: float = 0.0
    """How much the term moves the score among training rows. It orders what is shown."""
    reference: float = 0.0
    """What the term gives a strong case. Reasons are measured from it."""

    def contributions(self, chunk: Chunk, out: np.ndarray | None = None) -> np.ndarray:
        """What the term adds to each score (first axis) of each row (second axis)."""
        weights = np.array(self.weights)
        if isinstance(self.term, Coded):
            return weights.take(self.term.levels(chunk), axis=1, out=out, mode="clip")
        return np.multiply(weights, self.term.values(chunk), out=out)


class Formula(Stored, frozen=True):
    """Scores are the intercept plus the terms, added from left to right in float64."""

    intercepts: tuple[float, ...]
    terms: tuple[Weighted, ...]
    threshold: float
    """With two classes, accept strictly above this."""
    whole_points: bool = False

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.terms for name in part.term.columns))

    def scores(self, chunk: Chunk) -> np.ndarray:
        """One row per score. Column by column, because BLAS would add in another order."""
        scores = np.repeat(np.array(self.intercepts)[:, None], len(chunk), axis=1)
        product = np.empty_like(scores)
        for part in self.terms:
            scores += part.contributions(chunk, product)
        return scores

    def classes(self, scores: np.ndarray) -> np.ndarray:
        if len(scores) > 1:
            return scores.argmax(axis=0)
        return (scores[0] > self.threshold).view(np.int8)


class Goal(Stored, frozen=True):
    """What the rule was trained for, and so what its guarantee is about."""

    cost_false_accept: Cost = 1.0
    cost_false_reject: Cost = 1.0
    max_false_accept: Share | None = None
    coverage: Share | None = None
    trivial: float = 0.0
    """The best single answer on the training rows: a label's index, or the mean."""

    def measure(self, labels: int) -> Measure:
        if not labels:
            return "band"
        if self.max_false_accept is not None:
            return "false_accept"
        return "error" if self.cost_false_accept == self.cost_false_reject == 1 else "cost"


class Rule(Stored, frozen=True, kw_only=True):
    """A fitted rule with its guarantee. Get one from `cutline.fit` or `cutline.load`.

    Methods that take a `table` accept a path or a pandas, Polars or Arrow frame, and the keywords
    that say how a file is read (`encoding`, `separator` and so on).
    """

    format: Literal["cutline-rule"]
    version: Literal[1]
    target: Target
    goal: Goal
    guarantee: Guarantee
    columns: tuple[Column, ...]
    formula: Formula
    training: Training

    def __post_init__(self) -> None:
        if fault := next(self._faults(), None):
            raise ValueError(fault)

    def _faults(self) -> Iterator[str]:
        labels, scores = len(self.target.labels), len(self.formula.intercepts)
        if labels == 1 or scores != (labels if labels > 2 else 1):
            yield "the intercepts do not match the labels"
        if self.guarantee.measure != self.goal.measure(labels):
            yield "the guarantee does not match the goal"
        if [len(row) for row in self.guarantee.counts] != [labels] * labels:
            yield "the counts do not match the labels"
        kinds = {column.name: column.kind for column in self.columns}
        for part in self.formula.terms:
            width = part.term.width if isinstance(part.term, Coded) else 1
            if [len(weights) for weights in part.weights] != [width] * scores:
                yield f"the weights of {part.term.columns[0]!r} do not match its levels"
            fitting = ("category",) if isinstance(part.term, Categories) else ("number", "date")
            if any(kinds.get(name) not in fitting for name in part.term.columns):
                yield f"a term does not match the type of {part.term.columns[0]!r}"

    @property
    def task(self) -> str:
        return "classify" if self.target.labels else "regress"

    @property
    def threshold(self) -> float:
        """With two classes, the rule accepts when `score` is strictly above this."""
        return self.formula.threshold

    def score(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's score, or with three or more classes one column per class."""
        from cutline.rule.applying import all_scores

        return all_scores(self, table, reading)

    def predict(self, table: Any, **reading: Any) -> np.ndarray:
        """Each row's label, as the training table gave it, or in regression its value."""
        from cutline.rule.applying import all_labels, all_scores

        return (all_labels if self.target.labels else all_scores)(self, table, reading)

    def reasons(self, table: Any, k: int = 3, **reading: Any) -> list[list[str]]:
        """For each row, up to k columns that lost it the most, in words, the worst first."""
        from cutline.rule.applying import all_reasons

        return all_reasons(self, table, k, reading)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rule as JSON. An existing file is replaced only once all is written."""
        from cutline.rule.file import save

        save(self, path)

    def to_sql(self, dialect: str, table: str, keep: Sequence[str] = ()) -> str:
        """One SELECT on `table`, for `sqlite`, `duckdb` or `postgres`: `prediction`, `score`.

        Columns under `keep`, such as an ID, follow them.
        """
        from cutline.rule.sql.query import to_sql

        return to_sql(self, dialect, table, [keep] if isinstance(keep, str) else keep)

    def __str__(self) -> str:
        from cutline.rule.words.screen import screen

        return screen(self, whole=False)

    __repr__ = __str__
